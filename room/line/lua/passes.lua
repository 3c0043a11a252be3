-- The steps that the scripts share for slots, units, places and passes.
do
  local call, format, floor, max, min = redis.call, string.format, math.floor, math.max, math.min
  local s, keys, now_ms, of_sale = room.state, room.keys, room.now_ms, room.of_sale
  local rate_count, rate_ms, stay_ms = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
  local EXPIRED_AT_ONCE = 128
  -- A gateway that is running calls at least twice in this time.
  local FILE_IN_USE_MS = 2000

  -- The rate is a token bucket, counted in thousandths of an admission.
  local function tokens()
    return min(rate_count * 1000, s.tokens + max(0, now_ms - s.tokens_at) * rate_count * 1000 / rate_ms)
  end

  function room.capacity() return s.capacity > 0 and s.capacity or room.file_capacity end

  function room.mark_file(capacity) call('HSET', keys.state, format('file:%d', capacity), format('%d', now_ms)) end

  -- Notes the capacity in the caller's file, and reports whether no file has had it since the operator set another.
  function room.note_file()
    if s.file_capacity == room.file_capacity then return false end
    room.mark_file(s.file_capacity)
    s.file_capacity = room.file_capacity
    return (tonumber(call('HGET', keys.state, format('file:%d', s.file_capacity))) or 0) < s.capacity_at - FILE_IN_USE_MS
  end

  function room.note_steering() s.steered_at = max(now_ms, s.steered_at + 1) end

  function room.free_slots() return (room.capacity() > 0 and room.capacity() or MAX_PASSES) - s.inside end

  -- How many more can be let in now.
  function room.slots()
    if s.pending == 1 or s.paused == 1 or room.sale_closed or now_ms < s.opens_at or room.is_restoring() then return 0 end
    return max(0, rate_count > 0 and min(room.free_slots(), floor(tokens() / 1000)) or room.free_slots())
  end

  -- The last quarter of the capacity is for addresses with few passes. share.go has the same rule.
  function room.bars(address)
    local capacity = room.capacity()
    if capacity < 4 or s.inside < capacity - floor(capacity / 4) then return false end
    return (tonumber(call('HGET', keys.shares, '@' .. address)) or 0) >= max(2, capacity / 32)
  end

  local function address_of(pass) return pass.address or call('HGET', keys.shares, format('%d', pass.id)) or '-' end

  local function add_share(pass)
    if pass.address == '-' then return end
    call('HSET', keys.shares, format('%d', pass.id), pass.address)
    call('HINCRBY', keys.shares, '@' .. pass.address, '1')
  end

  local function remove_share(pass)
    local address = address_of(pass)
    if address == '-' then return end
    call('HDEL', keys.shares, format('%d', pass.id))
    if call('HINCRBY', keys.shares, '@' .. address, '-1') <= 0 then call('HDEL', keys.shares, '@' .. address) end
  end

  -- Counts places that an address rule has refused or put back. A majority vote finds the address that most come from.
  function room.blame(count_name, address, count)
    s[count_name] = s[count_name] + count
    if address ~= s.crowded and s.crowd_lead >= count then
      s.crowd_lead = s.crowd_lead - count
    elseif address ~= s.crowded then
      s.crowded, s.crowd_lead, s.crowd_count = address, count - s.crowd_lead, count
    else
      s.crowd_lead, s.crowd_count = s.crowd_lead + count, s.crowd_count + count
    end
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
  function room.allows(buyer, bought, quantity)
    local erased_held = room.erasure_pads and erasure.holding(room.erasure_pads, keys.sale_buyers, buyer) or 0
    return not of_sale or (bought and string.match(bought, '^%d+') or 0) + erased_held + quantity <= room.per_buyer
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

  -- A place has these four bits in keys.missed.
  local MISSED_ONCE, MISSED_TWICE, MISSED_TOO_OFTEN = 0, 1, 2
  room.DUPLICATE = 3

  local function mark_offset(number, bit) return format('%d', 4 * (number - s.base) + bit) end

  function room.is_marked(number, bit) return call('GETBIT', keys.missed, mark_offset(number, bit)) == 1 end

  -- Returns whether the bit was clear.
  function room.mark(number, bit)
    local was_clear = call('SETBIT', keys.missed, mark_offset(number, bit), '1') == 0
    if was_clear then room.log(format('mark %d %d', number, bit)) end
    return was_clear
  end

  -- Counts a missed turn, and reports whether the place keeps its position.
  local function note_miss(number)
    if number <= s.base or room.mark(number, MISSED_ONCE) or room.mark(number, MISSED_TWICE) then return true end
    room.mark(number, MISSED_TOO_OFTEN)
    s.called = s.called - 1
    return false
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

  function room.parse_pass(record)
    local id, number, collected, ends_ms, quantity, holder, variant =
      string.match(record, '^(%d+) (%d+) (%d) (%d+) (%d+) (%S+) (%S*)$')
    return id and {id = tonumber(id), number = tonumber(number), collected = collected == '1', ends_ms = tonumber(ends_ms),
      quantity = tonumber(quantity), holder = holder, variant = variant}
  end

  function room.pass(id) return room.parse_pass(id and call('HGET', keys.passes, id) or '') end

  function room.pass_of_number(number) return room.pass(call('HGET', keys.holders, number_field(number))) end

  function room.pass_of_holder(holder)
    return room.pass(string.match(call('HGET', keys.holders, holder) or '', '^%d+'))
  end

  -- Whether a place has yet to be let in.
  function room.is_in_line(number)
    if not room.is_closed(number) then return true end
    local pass = room.pass_of_number(number)
    return pass and not pass.collected
  end

  -- purchase.lua takes a pass from its holder, and its units with it.
  function room.is_spent(pass)
    return pass.holder ~= '-' and call('HGET', keys.holders, pass.holder) ~= room.describe(pass)
  end

  function room.save(pass)
    local description = room.describe(pass)
    call('HSET', keys.passes, format('%d', pass.id), description)
    if pass.holder ~= '-' then
      call('HSET', keys.holders, pass.holder, description)
    end
    room.log('pass ' .. description .. ' ' .. address_of(pass))
  end

  function room.swap_units(pass, variant, quantity)
    room.set_aside(pass.variant, -pass.quantity)
    room.set_aside(variant, quantity)
    pass.variant, pass.quantity = variant, quantity
    room.save(pass)
  end

  function room.set_deadline(pass, deadline_ms)
    deadline_ms = pass.ends_ms > 0 and min(deadline_ms, pass.ends_ms) or deadline_ms
    call('ZADD', keys.deadlines, format('%d', deadline_ms), format('%d', pass.id))
  end

  -- Lets a pass last until until_ms if that is later, and end at ends_ms if that is sooner. Either may be 0.
  function room.move_deadline(pass, until_ms, ends_ms)
    if room.is_spent(pass) then return end
    if ends_ms > 0 and (pass.ends_ms == 0 or ends_ms < pass.ends_ms) then
      pass.ends_ms = ends_ms
      room.save(pass)
    end
    room.set_deadline(pass, max(tonumber(call('ZSCORE', keys.deadlines, format('%d', pass.id))) or 0, until_ms))
  end

  -- Takes a slot and units for a pass, which the caller then saves.
  function room.occupy(pass)
    s.inside = s.inside + 1
    room.set_aside(pass.variant, pass.quantity)
    add_share(pass)
    if pass.number > 0 then
      room.set_closed(pass.number, true)
      call('HSET', keys.holders, number_field(pass.number), format('%d', pass.id))
    end
  end

  -- Makes a new pass for a wish, which has a number, a quantity, a variant and an address.
  function room.reserve(wish)
    if rate_count > 0 then s.tokens, s.tokens_at = floor(tokens()) - 1000, now_ms end
    s.last_pass, s.called = s.last_pass + 1, s.called + min(1, wish.number)
    local pass = {id = s.last_pass, number = wish.number, ends_ms = 0, quantity = wish.quantity, holder = '-',
      variant = wish.variant, address = wish.address}
    room.occupy(pass)
    return pass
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
    remove_share(pass)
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

  -- Ends a place, with its slot or its pass. Returns whether it had not been let in.
  function room.end_place(number, pass)
    pass = pass or room.pass_of_number(number)
    if pass then room.end_pass(pass, not pass.collected) end
    if room.is_closed(number) then return false end
    room.set_closed(number, true)
    return true
  end

  -- A slot that ran out is a missed turn. Neither that nor a sale's pass counts against a visitor who could not use it
  -- because the sale was closed or Redis was away.
  local function keeps_place(pass, deadline_ms)
    local excused = room.sale_closed or deadline_ms <= s.hold_until
    if pass.collected then return excused and of_sale end
    return excused or note_miss(pass.number)
  end

  -- Ends the passes that are overdue, and reports whether more may be.
  function room.expire()
    local until_ms = now_ms < s.hold_until and 0 or now_ms
    local due = call('ZRANGEBYSCORE', keys.deadlines, '-inf', format('%d', until_ms), 'WITHSCORES',
      'LIMIT', '0', EXPIRED_AT_ONCE)
    for i = 1, #due, 2 do
      local pass = room.pass(due[i])
      if pass then
        room.end_pass(pass, keeps_place(pass, tonumber(due[i + 1])))
      else
        call('ZREM', keys.deadlines, due[i])
      end
    end
    return #due == 2 * EXPIRED_AT_ONCE
  end
end
