-- Counts places against their addresses, for take.lua and hand_back.lua.
--
-- ARGV[13,14] new places that one address may take per period, or 0 for any number; the period in milliseconds
-- ARGV[15]    how many of one address's places take part in the draw, or 0 for all
do
  local call, format, floor = redis.call, string.format, math.floor
  local s, keys, first = room.state, room.keys, room.FIRST_ARGUMENT
  local per_address, period_ms, chances = tonumber(ARGV[first]), tonumber(ARGV[first + 1]), tonumber(ARGV[first + 2])

  -- Addresses are counted in fixed windows, so that one small field each is enough, and all go when the window does.
  local window = per_address > 0 and floor(room.now_ms / period_ms) - floor(s.epoch / period_ms) or 0
  if window ~= s.window then
    if s.pending == 0 then call('UNLINK', keys.addresses) end
    s.window, s.window_from = window, s.taken
  end

  -- A call costs more than the command that it runs, so a hash is read once and written once for a whole batch.
  function room.read_hash(key, fields)
    local values, found, writes, written = {}, #fields > 0 and call('HMGET', key, unpack(fields)), {}, 0
    for i = 1, #fields do values[fields[i]] = found[i] end
    local hash = {values = values}
    function hash.set(field, value)
      values[field], writes[written + 1], writes[written + 2] = value, field, value
      written = written + 2
    end
    function hash.write() return written > 0 and call('HSET', key, unpack(writes)) end
    return hash
  end

  -- An address has one seat in the draw for each of its chances. Past them, its nth place takes a random seat with a
  -- probability of chances/n, which leaves all its places equally likely to have one. The field "ADDRESS SEAT" has the
  -- place in a seat. That of the first seat is in the address's own field, and is returned.
  local function seat(addresses, address, nth, number, in_first)
    local chosen = nth
    if nth > chances then
      chosen = tonumber(string.sub(redis.sha1hex(room.random_text .. format('%d', number)), 1, 12), 16) % nth + 1
    end
    local field = format('%s %d', address, chosen)
    if nth > chances then
      local unseated = chosen <= chances
        and tonumber(chosen == 1 and in_first or addresses.values[field] or call('HGET', keys.addresses, field) or '')
      call('SETBIT', keys.late, format('%d', (unseated or number) - s.base), '1')
      if not unseated then return in_first end
    end
    if chosen == 1 then return format('%d', number) end
    addresses.set(field, format('%d', number))
    return in_first
  end

  local first_of_window = format('1 %d:', window)

  -- Seats the place of an address whose own field counts another band. Its field is "early_places first_seat".
  local function seat_apart(addresses, field, number)
    local early, in_first = string.match(addresses.values[field] or call('HGET', keys.addresses, field) or '0 ', '^(%d+) (%d*)$')
    addresses.set(field, format('%d %s', early + 1, seat(addresses, field, early + 1, number, in_first)))
    return early + 1
  end

  local BAND_LETTERS = {[FIRST] = 'f', [LAST] = 'l'}

  -- An address's field is "early_places window:first_seat places_in_that_window", and then the letter of the band whose
  -- early places it counts. Each band has its own seats, so a place that is last unseats no neighbour who is not.
  --
  -- With may_refuse, this returns false for an address that has too many. Its second result says that one of the
  -- address's places now misses the draw.
  function room.count_address(addresses, address, number, number_text, its_chances, may_refuse)
    local is_early = chances > 0 and s.pending == 1 and (s.early == 0 or number - s.base <= s.early)
    local in_window = per_address > 0 and number > s.window_from
    if not is_early and not in_window then return true, false end
    local band = is_early and BAND_LETTERS[its_chances] or ''
    if is_early and in_window and not addresses.values[address] then -- as most of a crowd before its draw
      addresses.set(address, first_of_window .. number_text .. ' 1' .. band)
      return true, false
    end
    local early, its_window, count, in_first, its_band = 0, window, 0, '', band
    if addresses.values[address] then
      early, its_window, in_first, count, its_band =
        string.match(addresses.values[address], '^(%d+) ([^: ]+):?(%d*) (%d+)(%a?)$')
    end
    count = (tonumber(its_window) == window and count or 0) + (in_window and 1 or 0)
    if may_refuse and in_window and count > per_address then return false, false end
    local nth = 0
    if is_early and band == its_band then
      nth = early + 1
      early, in_first = nth, seat(addresses, address, nth, number, in_first)
    elseif is_early then
      nth = seat_apart(addresses, address .. '/' .. band, number)
    end
    local layout = in_first == '' and '%d %d%s %d%s' or '%d %d:%s %d%s'
    addresses.set(address, format(layout, early + 0, window, in_first, count, its_band))
    return true, nth > chances
  end
end
