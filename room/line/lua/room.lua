-- What every script of a room starts with: it reads the room, holds the draw when that is due, and has the steps that
-- several operations share. A script ends with `return room.reply(result)`.
--
-- KEYS      state, passes, deadlines, holders, places, addresses, closed, late, offers, census, log, and the state
--           and buyers of the sale with the same id. internal/redisconn/keys.go says what each holds.
-- ARGV[1]   "sale" or "shop"
-- ARGV[2]   the capacity in the file, or 0 for none
-- ARGV[3,4] admissions per period, or 0 for any number; the period in milliseconds
-- ARGV[5,6] stay (0 for off) and grace, in milliseconds
-- ARGV[7]   draw_at in Unix milliseconds, or 0; a sale's room takes the sale's start instead
-- ARGV[8]   a random seed, which is used if this call holds the draw
-- ARGV[9…11] the epoch and the version that the caller saw last, and when that was, in Unix milliseconds
-- ARGV[12]  how many events of that epoch the caller has applied, or -1 if it wants none
-- ARGV[13…] the operation's own
--
-- Returns {} when Redis lacks the room's sale. Otherwise {figures, seed, message, gaps, events, result}, where
-- events are those that the caller lacks, or none if the log no longer has them all.

-- WAIT_FOR_ME is the offer of a gateway that has places present, and has not said which.
local room = {FIRST_ARGUMENT = 13, WAIT_FOR_ME = ';0 0 0 0 *', keys = {}}
do
  local call, format, floor, max, min = redis.call, string.format, math.floor, math.max, math.min
  local KEY_NAMES = {'state', 'passes', 'deadlines', 'holders', 'places', 'addresses', 'closed', 'late', 'offers',
    'census', 'log', 'sale_state', 'sale_buyers'}
  local OWN_KEYS = 11
  -- The reply's figures are the first PUBLIC_FIGURES of these, as view.go reads them.
  local FIGURES = {'epoch', 'taken', 'base', 'logged', 'last_pass', 'inside', 'front', 'pending', 'draw_at', 'drawn_at',
    'early', 'paused', 'lost_at',
    'gap_at', 'active_at', 'hold_until', 'wanted_at', 'opens_at', 'waited_at', 'reached', 'admitted',
    'called', 'gave_up', 'settled', 'sampled', 'sampled_at', 'tokens', 'tokens_at', 'window', 'capacity',
    'file_capacity', 'kept_at'}
  local PUBLIC_FIGURES, TEXTS = 13, 3
  local KEPT_EVENTS, KEPT_MS = 5000, 72 * 3600 * 1000
  -- Gateways call more often than GAP_MS, and no failover is quicker. After OUTAGE_MS they have news of passes to give.
  local GAP_MS, OUTAGE_MS, CATCH_UP_MS = 750, 3000, 1000
  local KEPT_GAPS = 16
  local DRAW_DISOWNED_MS, DRAW_OVER_MS = 3000, 120000
  local EXPIRED_AT_ONCE = 128

  local keys = room.keys
  for i, name in ipairs(KEY_NAMES) do keys[name] = KEYS[i] end
  local of_sale, seed = ARGV[1] == 'sale', ARGV[8]
  local file_capacity, rate_count, rate_ms = tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
  local stay_ms, grace_ms, draw_at_ms = tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7])
  local seen_epoch, seen_version, seen_at_ms = tonumber(ARGV[9]), tonumber(ARGV[10]), tonumber(ARGV[11])
  local seen_logged = tonumber(ARGV[12])
  local clock_s, clock_us = unpack(call('TIME'))
  local now_ms = clock_s * 1000 + floor(clock_us / 1000)

  local sale_closed = false
  if of_sale then
    local revision, starts_at, ends_at, ended, paused, stopped, per_buyer = unpack(call('HMGET', keys.sale_state,
      'revision', 'starts_at', 'ends_at', 'ended', 'paused', 'stopped', 'per_buyer'))
    if not revision or revision == '0' then return {} end
    draw_at_ms, room.per_buyer = tonumber(starts_at), tonumber(per_buyer)
    sale_closed = stopped or paused == '1' or ended == '1' or now_ms >= tonumber(ends_at)
  end

  local stored, s, events = call('HMGET', keys.state, 'seed', 'message', 'gaps', unpack(FIGURES)), {}, {}
  for i, name in ipairs(FIGURES) do
    stored[i + TEXTS] = tonumber(stored[i + TEXTS]) or 0
    s[name] = stored[i + TEXTS]
  end
  local drawn_seed, gaps = stored[1] or '', stored[3] or ''
  room.state, room.now_ms, room.grace_ms, room.of_sale = s, now_ms, grace_ms, of_sale
  room.message = stored[2] or ''

  -- A Redis that is out of memory refuses a script only at its first write, and only if that can use more memory.
  call('HSET', keys.state, 'active_at', format('%d', now_ms))

  function room.log(event)
    events[#events + 1], s.logged = event, s.logged + 1
  end

  local function keep_seed(text)
    drawn_seed = text
    call('HSET', keys.state, 'seed', text)
  end

  function room.seed() return drawn_seed end

  -- Numbers are never used twice in an epoch. Those up to base belong to lines that are over.
  function room.end_line()
    call('UNLINK', keys.places, keys.addresses, keys.closed, keys.late)
    s.base, s.front, s.reached, s.early, s.drawn_at = s.taken, 0, 0, 0, 0
    keep_seed('')
  end

  local function begin_epoch()
    local kept = {epoch = max(now_ms, s.epoch + 1, seen_epoch + 1), paused = s.paused, capacity = s.capacity,
      file_capacity = s.file_capacity}
    call('UNLINK', unpack(KEYS, 1, OWN_KEYS))
    call('HSET', keys.state, 'message', room.message)
    for i, name in ipairs(FIGURES) do
      s[name], stored[i + TEXTS] = kept[name] or 0, 0
    end
    drawn_seed, gaps = '', ''
  end

  -- Gaps are "end_ms taken last_pass version " each, oldest first. A ticket from before one, with a higher number or
  -- pass than it has, is one that Redis forgot. No gap may end in the future, as it would after Redis's clock went back.
  local function note_gap()
    local counts, kept = format(' %d %d %d ', s.taken, s.last_pass, s.taken + s.logged), {}
    for end_ms, its_counts in string.gmatch(gaps, '(%d+)( %d+ %d+ %d+ )') do
      if its_counts ~= counts then kept[#kept + 1] = format('%d', min(tonumber(end_ms), now_ms)) .. its_counts end
    end
    kept[#kept + 1] = format('%d', now_ms) .. counts
    gaps = table.concat(kept, '', max(1, #kept - KEPT_GAPS + 1))
    call('HSET', keys.state, 'gaps', gaps)
  end

  -- A Redis that went back may have caught up again by the time this caller comes. But it went back during a gap.
  local function was_behind_at_a_gap()
    for end_ms, version in string.gmatch(seen_at_ms < s.gap_at and gaps or '', '(%d+) %d+ %d+ (%d+) ') do
      if seen_at_ms < tonumber(end_ms) and seen_version > tonumber(version) then return true end
    end
    return false
  end

  local function check_memory()
    local version, gap_ms = s.taken + s.logged, now_ms - s.active_at
    if gap_ms > GAP_MS or s.gap_at > now_ms then note_gap() end
    s.gap_at, s.hold_until = min(s.gap_at, now_ms), min(s.hold_until, now_ms + CATCH_UP_MS)
    if gap_ms > GAP_MS then s.gap_at = now_ms end
    if gap_ms > OUTAGE_MS then s.hold_until = now_ms + CATCH_UP_MS end
    local went_back = seen_epoch > s.epoch or seen_epoch == s.epoch and (seen_version > version or was_behind_at_a_gap())
    if s.epoch == 0 or went_back then begin_epoch() end
    if seen_epoch > 0 and seen_epoch < s.epoch then s.lost_at = s.epoch end
    s.active_at = now_ms
  end

  -- While a file is rolled out, gateways disagree. A draw that any of them still wants is not held early.
  local function follow_draw()
    local is_another = draw_at_ms ~= s.drawn_at and now_ms - s.waited_at > DRAW_OVER_MS
    if s.drawn_at > 0 and draw_at_ms > now_ms and is_another then room.end_line() end
    if s.drawn_at > 0 then return end
    if draw_at_ms > now_ms then
      if s.pending == 0 then keep_seed('') end
      s.pending, s.early, s.draw_at, s.wanted_at = 1, 0, draw_at_ms, now_ms
    elseif s.pending == 0 then
      s.drawn_at = draw_at_ms
    elseif of_sale or now_ms >= s.draw_at or now_ms - s.wanted_at > DRAW_DISOWNED_MS then
      s.pending, s.early, s.front, s.reached = 0, s.taken - s.base, 0, 0
      s.drawn_at = draw_at_ms
      keep_seed(seed)
    end
  end

  check_memory()
  follow_draw()
  if s.file_capacity ~= file_capacity then s.capacity, s.file_capacity = 0, file_capacity end

  -- The rate is a token bucket, counted in thousandths of an admission.
  local function tokens()
    return min(rate_count * 1000, s.tokens + max(0, now_ms - s.tokens_at) * rate_count * 1000 / rate_ms)
  end

  function room.capacity() return s.capacity > 0 and s.capacity or file_capacity end

  -- How many more can be let in now.
  function room.slots()
    if s.pending == 1 or s.paused == 1 or sale_closed or now_ms < s.opens_at then return 0 end
    local slots = (room.capacity() > 0 and room.capacity() or MAX_PASSES) - s.inside
    return max(0, rate_count > 0 and min(slots, floor(tokens() / 1000)) or slots)
  end

  local free = {}

  -- The units of a variant that are neither sold nor set aside. In front of a shop, a place wants none.
  function room.units(variant)
    if of_sale and not free[variant] then
      free[variant] = (tonumber(call('HGET', keys.sale_state, 'remaining:' .. variant)) or 0)
        - (tonumber(call('HGET', keys.state, 'held:' .. variant)) or 0)
    end
    return max(0, free[variant] or 0)
  end

  function room.set_aside(variant, quantity)
    if quantity ~= 0 then
      call('HINCRBY', keys.state, 'held:' .. variant, format('%d', quantity))
      free[variant] = free[variant] and free[variant] - quantity
    end
  end

  -- Whether a buyer may have that many more units, given the buyer's field in keys.sale_buyers, if there is one.
  function room.allows(bought, quantity)
    return not of_sale or (bought and string.match(bought, '^%d+') or 0) + quantity <= room.per_buyer
  end

  -- A place is closed once a slot was kept for it, or it was given up.
  function room.is_closed(number)
    return number <= s.base or number > s.taken or call('GETBIT', keys.closed, format('%d', number - s.base)) == 1
  end

  function room.set_closed(number, closed)
    if number > s.base then
      call('SETBIT', keys.closed, format('%d', number - s.base), closed and '1' or '0')
      room.log(format(closed and 'close %d' or 'reopen %d', number))
    end
  end

  local function number_field(number) return format('#%d', number) end

  -- The want of a place that has changed it: revision, quantity and variant.
  function room.changed_want(number)
    local want = of_sale and call('HGET', keys.places, number_field(number))
    local revision, quantity, variant = string.match(want or '', '^(%d+) (%d+) (%S*)$')
    return tonumber(revision), tonumber(quantity), variant
  end

  function room.change_want(number, revision, quantity, variant)
    local want = format('%d %d %s', revision, quantity, variant)
    call('HSET', keys.places, number_field(number), want)
    room.log(format('want %d %s', number, want))
  end

  -- A pass that is not collected yet is a slot that is kept for a place. One that was given at once has number 0.
  function room.describe(pass)
    return format('%d %d %d %d %d %s %s', pass.id, pass.number, pass.collected and 1 or 0, pass.ends_ms, pass.quantity,
      pass.holder, pass.variant)
  end

  function room.pass(id)
    local _, number, collected, ends_ms, quantity, holder, variant = string.match(
      id and call('HGET', keys.passes, id) or '', '^(%d+) (%d+) (%d) (%d+) (%d+) (%S+) (%S*)$')
    return number and {id = tonumber(id), number = tonumber(number), collected = collected == '1',
      ends_ms = tonumber(ends_ms), quantity = tonumber(quantity), holder = holder, variant = variant}
  end

  function room.pass_of_number(number) return room.pass(call('HGET', keys.holders, number_field(number))) end

  function room.pass_of_holder(holder)
    return room.pass(string.match(call('HGET', keys.holders, holder) or '', '^%d+'))
  end

  -- purchase.lua takes a pass from its holder, and its units with it.
  function room.is_spent(pass)
    return pass.holder ~= '-' and call('HGET', keys.holders, pass.holder) ~= room.describe(pass)
  end

  function room.save(pass)
    local record = room.describe(pass)
    call('HSET', keys.passes, format('%d', pass.id), record)
    if pass.holder ~= '-' then
      call('HSET', keys.holders, pass.holder, record)
    end
    room.log('pass ' .. record)
  end

  function room.set_deadline(pass, deadline_ms)
    deadline_ms = pass.ends_ms > 0 and min(deadline_ms, pass.ends_ms) or deadline_ms
    call('ZADD', keys.deadlines, format('%d', deadline_ms), format('%d', pass.id))
  end

  -- Takes a slot and units for a pass, which the caller then saves.
  function room.reserve(number, quantity, variant)
    if rate_count > 0 then s.tokens, s.tokens_at = floor(tokens()) - 1000, now_ms end
    s.last_pass, s.inside = s.last_pass + 1, s.inside + 1
    room.set_aside(variant, quantity)
    if number > 0 then
      s.called = s.called + 1
      room.set_closed(number, true)
      call('HSET', keys.holders, number_field(number), format('%d', s.last_pass))
    end
    return {id = s.last_pass, number = number, ends_ms = 0, quantity = quantity, holder = '-', variant = variant}
  end

  -- Hands a pass to its visitor. It lasts for lasts_ms unless a gateway reports its use.
  function room.hand_over(pass, holder, lasts_ms)
    pass.collected, pass.holder, s.admitted = true, holder, s.admitted + 1
    pass.ends_ms = stay_ms > 0 and now_ms + stay_ms or 0
    room.save(pass)
    room.set_deadline(pass, now_ms + lasts_ms)
  end

  -- With back_in_line, the pass's place waits again at its old position.
  function room.end_pass(pass, back_in_line)
    local id = format('%d', pass.id)
    if room.is_spent(pass) then
      back_in_line = false
    else
      room.set_aside(pass.variant, -pass.quantity)
      call('HDEL', keys.holders, pass.holder)
    end
    call('HDEL', keys.holders, number_field(pass.number))
    call('HDEL', keys.passes, id)
    call('ZREM', keys.deadlines, id)
    s.inside = s.inside - 1
    room.log('end ' .. id)
    if back_in_line and pass.number > s.base then
      s.called = s.called - 1
      room.set_closed(pass.number, false)
    end
  end

  -- Ends the passes that are overdue, and reports whether more may be. A visitor who never saw the pass, or could not
  -- buy with it because the sale was closed or Redis was away, keeps the place.
  function room.expire()
    local until_ms = now_ms < s.hold_until and 0 or now_ms
    local due = call('ZRANGEBYSCORE', keys.deadlines, '-inf', format('%d', until_ms), 'WITHSCORES',
      'LIMIT', '0', EXPIRED_AT_ONCE)
    for i = 1, #due, 2 do
      local pass, ran_out_in_outage = room.pass(due[i]), tonumber(due[i + 1]) <= s.hold_until
      if pass then
        room.end_pass(pass, not pass.collected or sale_closed or of_sale and ran_out_in_outage)
      else
        call('ZREM', keys.deadlines, due[i])
      end
    end
    return #due == 2 * EXPIRED_AT_ONCE
  end

  -- Calls visit with each entry of a gateway's offer. One with number 0 stands for places that the gateway did not list:
  -- the first of their positions, and the least that one of them wants. Its variant is * if they may want anything.
  function room.each_entry(offer, visit)
    for position, number, until_ms, quantity, variant in string.gmatch(offer, ';(%d+) (%d+) (%d+) (%d+) ([^;]*)') do
      if number == '0' or tonumber(until_ms) > now_ms then
        visit({position = tonumber(position), number = tonumber(number), until_ms = tonumber(until_ms),
          quantity = tonumber(quantity), variant = variant})
      end
    end
  end

  function room.can_serve(entry) return entry.variant == '*' or entry.quantity <= room.units(entry.variant) end

  -- An offer from before an outage says nothing of who went on asking at its gateway.
  function room.predates_outage(called_ms) return called_ms + CATCH_UP_MS < s.hold_until end

  -- Whether a place is present that could use what is free.
  function room.someone_waits()
    local waits = false
    for _, offer in ipairs(call('HVALS', keys.offers)) do
      room.each_entry(room.predates_outage(string.match(offer, '^%d+')) and room.WAIT_FOR_ME or offer, function(entry)
        waits = waits or room.can_serve(entry) and (entry.number == 0 or not room.is_closed(entry.number))
      end)
    end
    return waits
  end

  local function unseen_events()
    local count = s.logged - (seen_epoch == s.epoch and seen_logged or 0)
    if seen_logged < 0 or count <= 0 or count > KEPT_EVENTS then return {} end
    if count == #events then return events end
    return call('LRANGE', keys.log, format('%d', -count), '-1')
  end

  function room.reply(result)
    for first = 1, #events, 1000 do
      call('RPUSH', keys.log, unpack(events, first, min(first + 999, #events)))
    end
    if #events > 0 then call('LTRIM', keys.log, format('%d', -KEPT_EVENTS), '-1') end
    -- A room that no gateway follows any more leaves Redis by itself.
    local renews = now_ms - s.kept_at > 5000
    s.kept_at = renews and now_ms or s.kept_at
    local writes, figures = {}, {now_ms, room.slots()}
    for i, name in ipairs(FIGURES) do
      if s[name] ~= stored[i + TEXTS] then
        writes[#writes + 1] = name
        writes[#writes + 1] = format('%d', s[name])
      end
      figures[i + 2] = i <= PUBLIC_FIGURES and s[name] or nil
    end
    if #writes > 0 then call('HSET', keys.state, unpack(writes)) end
    for i = 1, renews and OWN_KEYS or 0 do
      call('PEXPIRE', KEYS[i], format('%d', max(0, draw_at_ms - now_ms) + KEPT_MS))
    end
    return {figures, drawn_seed, room.message, gaps, unseen_events(), result}
  end
end
