-- What every script of a room starts with: it reads the room, notices a loss, and holds the draw when that is due.
-- passes.lua and offers.lua follow it. A script ends with `return room.reply(result)`.
--
-- KEYS      state, passes, deadlines, holders, places, addresses, closed, late, missed, returned, shares, offers,
--           census, log, chances, and the state and buyers of the sale with the same id. internal/redisconn/keys.go says
--           what each holds.
-- ARGV[1]   "sale" or "shop"
-- ARGV[2]   the capacity in the file, or 0 for none
-- ARGV[3,4] admissions per period, or 0 for any number; the period in milliseconds
-- ARGV[5,6] stay (0 for off) and grace, in milliseconds
-- ARGV[7]   draw_at in Unix milliseconds, or 0; a sale's room takes the sale's start instead
-- ARGV[8]   random text, which is the seed if this call holds the draw
-- ARGV[9…11] the era, the highest number and the count of events that the caller saw last, or zeros
-- ARGV[12]  how many events the caller has applied, or -1 if it wants none
-- ARGV[13…] the operation's own
--
-- Returns {} when Redis lacks the room's sale. Otherwise {figures, seed, message, losses, events, result}, where events
-- are those that the caller lacks, or none if the log no longer has them all. If the caller saw another era than the
-- figures name, the operation has not run: the caller must first give back what it knows, with recall.lua.

local room = {FIRST_ARGUMENT = 13, keys = {}}
do
  local call, format, floor, max, min = redis.call, string.format, math.floor, math.max, math.min
  local KEY_NAMES = {'state', 'passes', 'deadlines', 'holders', 'places', 'addresses', 'closed', 'late', 'missed',
    'returned', 'shares', 'offers', 'census', 'log', 'chances', 'sale_state', 'sale_buyers'}
  local OWN_KEYS = 15
  local TEXTS = {'seed', 'message', 'losses', 'server', 'restorer', 'crowded'}
  -- The reply has the first PUBLIC_FIGURES of these. view.go says what they are.
  local FIGURES = {'epoch', 'era', 'taken', 'base', 'logged', 'last_pass', 'inside', 'front', 'pending', 'draw_at',
    'drawn_at', 'early', 'lost_at', 'resumes_at', 'waited_at', 'window', 'window_from', 'tokens', 'tokens_at',
    'steered_at', 'paused', 'capacity', 'capacity_at', 'admitted', 'called', 'gave_up', 'refused', 'put_back', 'skipped',
    'front_first', 'front_last',
    'active_at', 'hold_until', 'wanted_at', 'opens_at', 'reached', 'settled', 'sampled', 'sampled_at', 'file_capacity',
    'kept_at', 'era_at', 'alive_at', 'known', 'known_pass', 'lease_until', 'crowd_lead', 'crowd_count'}
  local PUBLIC_FIGURES = 31
  local KEPT_EVENTS, KEPT_MS, KEPT_LOSSES = 5000, 72 * 3600 * 1000, 16
  -- Gateways call more often than OUTAGE_MS. After a longer silence they have news of passes to give. Each
  -- dials again once a second, so CATCH_UP_MS must be well over that.
  local OUTAGE_MS, CATCH_UP_MS, LEASE_MS = 3000, 2000, 2000
  -- More numbers than Redis gives out in the second between two saves of a gateway.
  local SKIPPED_NUMBERS = 100000
  -- A gateway that knows better may come this long after a loss.
  local SETTLING_MS = 30000
  local DRAW_DISOWNED_MS, DRAW_OVER_MS = 3000, 120000

  local keys = room.keys
  for i, name in ipairs(KEY_NAMES) do keys[name] = KEYS[i] end
  local of_sale, draw_at_ms = ARGV[1] == 'sale', tonumber(ARGV[7])
  local seen_era, seen_taken, seen_logged = tonumber(ARGV[9]), tonumber(ARGV[10]), tonumber(ARGV[11])
  local applied = tonumber(ARGV[12])
  local clock_s, clock_us = unpack(call('TIME'))
  local now_ms = clock_s * 1000 + floor(clock_us / 1000)
  room.now_ms, room.of_sale, room.random_text = now_ms, of_sale, ARGV[8]
  room.file_capacity, room.grace_ms = tonumber(ARGV[2]), tonumber(ARGV[6])

  if of_sale then
    local revision, starts_at, ends_at, ended, paused, stopped, per_buyer, erasure_pads = unpack(call('HMGET', keys.sale_state,
      'revision', 'starts_at', 'ends_at', 'ended', 'paused', 'stopped', 'per_buyer', 'erasure_pads'))
    if not revision or revision == '0' then return {} end
    -- The embedded store's Lua mixes up the values of one assignment to both locals and fields.
    draw_at_ms = tonumber(starts_at)
    room.per_buyer = tonumber(per_buyer)
    room.erasure_pads = erasure_pads
    room.sale_closed = stopped or paused == '1' or ended == '1' or now_ms >= tonumber(ends_at)
  end

  local s, events = {}, {}
  local stored_texts, stored = call('HMGET', keys.state, unpack(TEXTS)), call('HMGET', keys.state, unpack(FIGURES))
  for i, name in ipairs(TEXTS) do
    stored_texts[i] = stored_texts[i] or ''
    s[name] = stored_texts[i]
  end
  for i, name in ipairs(FIGURES) do
    stored[i] = tonumber(stored[i]) or 0
    s[name] = stored[i]
  end
  room.state = s

  -- A Redis that is out of memory refuses a script only at its first write, and only if that can use more memory.
  call('HSET', keys.state, 'active_at', format('%d', now_ms))

  function room.log(event)
    events[#events + 1], s.logged = event, s.logged + 1
  end

  -- Has every gateway read the passes and the closed places anew. Going by the clock puts the count past any that a
  -- Redis has had before, even one of which this one knows nothing.
  function room.break_log(least)
    s.logged, events = max(max(s.logged, least) + 2 * KEPT_EVENTS, now_ms * 1000), {}
  end

  function room.reset_fronts() s.front, s.front_first, s.front_last, s.reached = 0, 0, 0, 0 end

  -- Numbers are never used twice in an epoch. Those up to base belong to lines that are over.
  function room.end_line(base)
    call('UNLINK', keys.places, keys.addresses, keys.closed, keys.late, keys.missed, keys.returned, keys.chances)
    s.base, s.early, s.drawn_at, s.seed = base, 0, 0, ''
    room.reset_fronts()
  end

  -- Empties the room, but for the fields that are named.
  function room.clear(kept)
    call('UNLINK', unpack(KEYS, 1, OWN_KEYS))
    for i, name in ipairs(TEXTS) do s[name], stored_texts[i] = kept[name] and s[name] or '', '' end
    for i, name in ipairs(FIGURES) do s[name], stored[i] = kept[name] and s[name] or 0, 0 end
  end

  -- Losses are "at_ms whole known skipped_to;" each, oldest first. Redis still had the numbers up to whole, gateways
  -- know those up to known, and new ones follow skipped_to. A ticket from before with a higher number is void.
  function room.add_loss(whole, known)
    local kept = {}
    for loss in string.gmatch(s.losses, '[^;]*;') do kept[#kept + 1] = loss end
    -- However often a node crashes, its skips never fill the line.
    s.taken = known + max(0, min(SKIPPED_NUMBERS, floor((s.base + MAX_PLACES - known) / 64)))
    s.skipped = s.skipped + s.taken - known
    kept[#kept + 1] = format('%d %d %d %d;', now_ms, whole, known, s.taken)
    s.losses = table.concat(kept, '', max(1, #kept - KEPT_LOSSES + 1))
  end

  -- Returns the latest loss's whole, known and skipped_to, and the text of those before it.
  function room.last_loss()
    local before, whole, known, skipped_to = string.match(s.losses, '^(.-)%d+ (%d+) (%d+) (%d+);$')
    return tonumber(whole), tonumber(known), tonumber(skipped_to), before
  end

  function room.is_settling() return now_ms < s.era_at + SETTLING_MS end

  -- Nobody is let in while a gateway gives the room back, nor while the first is on its way to do so. lease_until is 0
  -- once one has.
  function room.lease(gateway) s.restorer, s.lease_until = gateway, now_ms + LEASE_MS end

  function room.is_restoring() return now_ms < s.lease_until or now_ms < s.resumes_at end

  function room.begin_era(known_number)
    s.era, s.era_at = max(now_ms, s.era + 1, seen_era + 1), now_ms
    if s.lease_until == 0 then s.known, s.known_pass = s.logged, s.last_pass end
    s.last_pass = max(s.last_pass + MAX_PASSES, now_ms * 1000)
    room.break_log(seen_logged)
    if known_number > s.taken then s.lost_at = now_ms end
    room.add_loss(s.taken, max(s.taken, known_number))
    room.lease('')
  end

  local function check_memory(last_call_ms)
    local server_id = server.id()
    local moved = s.server ~= '' and s.server ~= server_id
    local behind = seen_era > s.era or seen_era == s.era and (seen_taken > s.taken or seen_logged > s.logged)
    if s.epoch == 0 then
      s.epoch, s.era = max(now_ms, seen_era + 1), max(now_ms, seen_era + 1)
      if seen_era > 0 then room.lease('') end
    elseif s.era == 0 and seen_era == 0 then -- the first format of the keys has no era
      s.era, s.steered_at, s.capacity_at = s.epoch, 1, now_ms
    elseif moved or behind then
      s.alive_at = last_call_ms
      room.begin_era(seen_era >= s.era and seen_taken or 0)
    elseif now_ms > s.lease_until and not room.is_settling() then
      s.restorer, s.lease_until = '', 0
    end
    s.server = server_id
  end

  function room.await_news() s.hold_until = now_ms + CATCH_UP_MS end

  -- No wait may outlast its length, and no loss may lie in the future, as they would after Redis's clock went back.
  local function check_clock()
    local passed_ms = now_ms - s.active_at
    if passed_ms < 0 then
      for _, name in ipairs({'hold_until', 'resumes_at', 'lease_until', 'era_at'}) do s[name] = max(0, s[name] + passed_ms) end
      s.losses = string.gsub(s.losses, '(%d+)([^;]*;)', function(at_ms, rest)
        return format('%d', min(tonumber(at_ms), now_ms)) .. rest
      end)
    elseif passed_ms > OUTAGE_MS and s.active_at > 0 then -- a new room has had no outage
      room.await_news()
    end
    s.active_at = now_ms
  end

  -- An offer from before an outage says nothing of who went on asking at its gateway.
  function room.predates_outage(called_ms) return called_ms + CATCH_UP_MS < s.hold_until end

  -- While a file is rolled out, gateways disagree. A draw that any of them still wants is not held early. After a loss
  -- the draw closes on time, but its seed waits until the early places are back: a gateway may still have the real one.
  local function follow_draw()
    if s.restorer ~= '' and now_ms < s.lease_until then return end
    local is_another = draw_at_ms ~= s.drawn_at and now_ms - s.waited_at > DRAW_OVER_MS
    if s.drawn_at > 0 and draw_at_ms > now_ms and is_another then
      -- Numbers that were just skipped may be those of the new line, at a gateway that has yet to say so.
      local _, known, skipped_to = room.last_loss()
      room.end_line(s.taken == skipped_to and max(known, s.base) or s.taken)
    end
    if s.drawn_at > 0 then return end
    if draw_at_ms > now_ms then
      s.pending, s.early, s.seed, s.draw_at, s.wanted_at = 1, 0, '', draw_at_ms, now_ms
    elseif s.pending == 0 then
      s.drawn_at = draw_at_ms
    elseif of_sale or now_ms >= s.draw_at or now_ms - s.wanted_at > DRAW_DISOWNED_MS then
      if s.early == 0 then s.early = s.taken - s.base end
      if room.is_restoring() or s.lease_until > 0 then return end
      s.pending, s.drawn_at, s.seed = 0, draw_at_ms, room.random_text
      room.reset_fronts()
    end
  end

  local function unseen_events()
    local count = s.logged - applied
    if applied < 0 or count <= 0 or count > KEPT_EVENTS then return {} end
    if count == #events then return events end
    return call('LRANGE', keys.log, format('%d', -count), '-1')
  end

  local function write_state()
    local writes = {}
    for i, name in ipairs(TEXTS) do
      if s[name] ~= stored_texts[i] then writes[#writes + 1], writes[#writes + 2] = name, s[name] end
    end
    for i, name in ipairs(FIGURES) do
      if s[name] ~= stored[i] then writes[#writes + 1], writes[#writes + 2] = name, format('%d', s[name]) end
    end
    if #writes > 0 then call('HSET', keys.state, unpack(writes)) end
  end

  function room.reply(result, slots)
    for first = 1, #events, 1000 do
      call('RPUSH', keys.log, unpack(events, first, min(first + 999, #events)))
    end
    if #events > 0 then call('LTRIM', keys.log, format('%d', -KEPT_EVENTS), '-1') end
    -- A room that no gateway follows any more leaves Redis by itself.
    local renews = now_ms - s.kept_at > 5000
    s.kept_at = renews and now_ms or s.kept_at
    write_state()
    for i = 1, renews and OWN_KEYS or 0 do
      call('PEXPIRE', KEYS[i], format('%d', max(0, draw_at_ms - now_ms) + KEPT_MS))
    end
    local figures = {now_ms, slots or room.slots()}
    for i = 1, PUBLIC_FIGURES do figures[i + 2] = s[FIGURES[i]] end
    return {figures, s.seed, s.message, s.losses, unseen_events(), result}
  end

  local last_call_ms = s.active_at
  check_clock()
  check_memory(last_call_ms)
  follow_draw()
  if seen_era > 0 and seen_era ~= s.era then return room.reply({}, 0) end
end
