-- Gives each of a batch of visitors a pass if there is space and nobody waits, and else the next number. A buyer who has
-- a place or a pass gets that again.
--
-- ARGV[13,14] new places that one address may take per period, or 0 for any number; the period in milliseconds
-- ARGV[15]    how many of one address's places take part in the draw, or 0 for all
-- ARGV[16]    how long a pass lasts whose ticket has not come back, in milliseconds
-- ARGV[17…]   one visitor each: "may_pass may_wait address holder quantity variant buyer". The first two are 0 or 1;
--             holder is a digest of the buyer, or - for none.
--
-- Each result is a new place's number, one of the refusals below, "pass RECORD", or "place number revision quantity variant".

local MUST_WAIT, RATE_LIMITED, FULL, BUYER_LIMIT = -1, -2, -3, -4
-- The last to join a draw get this long to show that they are present.
local SHOW_UP_MS = 2000

local call, format = redis.call, string.format
local s, keys, now_ms, first = room.state, room.keys, room.now_ms, room.FIRST_ARGUMENT
local per_address, period_ms = tonumber(ARGV[first]), tonumber(ARGV[first + 1])
local draw_per_address, unconfirmed_ms = tonumber(ARGV[first + 2]), tonumber(ARGV[first + 3])

-- Addresses are counted in fixed windows, so that one small field each is enough, and all go when the window does.
local window = per_address > 0 and math.floor(now_ms / period_ms) - math.floor(s.epoch / period_ms) or 0
if window ~= s.window and s.pending == 0 then
  call('UNLINK', keys.addresses)
  s.window = window
end

-- A call costs more than the command that it runs, so each hash is read once and written once for the whole batch.
local function read_hash(key, fields)
  local values, found, writes = {}, #fields > 0 and call('HMGET', key, unpack(fields)), {}
  for i = 1, #fields do values[fields[i]] = found[i] end
  local function set(field, value)
    values[field], writes[#writes + 1] = value, field
    writes[#writes + 1] = value
  end
  return values, set, function() return #writes > 0 and call('HSET', key, unpack(writes)) end
end

room.expire()
local visitors, all_addresses, all_holders, all_buyers = {}, {}, {}, {}
for i = first + 4, #ARGV do
  local may_pass, may_wait, address, holder, quantity, variant, buyer =
    string.match(ARGV[i], '^(%d) (%d) (%S+) (%S+) (%d+) (%S*) (.*)$')
  visitors[#visitors + 1] = {may_pass, may_wait, address, holder, tonumber(quantity), variant, buyer}
  all_addresses[#all_addresses + 1] = address
  if holder ~= '-' then all_holders[#all_holders + 1] = holder end
  if room.of_sale then all_buyers[#all_buyers + 1] = buyer end
end
local addresses, set_address, write_addresses = read_hash(keys.addresses, all_addresses)
local places, set_place, write_places = read_hash(keys.places, all_holders)
local has_pass, bought = read_hash(keys.holders, all_holders), read_hash(keys.sale_buyers, all_buyers)

local function earlier_place(holder)
  local pass = has_pass[holder] and room.pass_of_holder(holder)
  if pass then return 'pass ' .. room.describe(pass) end
  if not places[holder] then return nil end
  local number, quantity, variant = string.match(places[holder], '^(%d+) (%d+) (%S*)$')
  number = tonumber(number)
  if room.is_closed(number) then
    pass = room.pass_of_number(number)
    if not pass or pass.collected then return nil end
  end
  local revision, new_quantity, new_variant = room.changed_want(number)
  return format('place %d %d %d %s', number, revision or 0, new_quantity or quantity, new_variant or variant)
end

-- Counts a new place against its address. Returns nothing if that has too many, and else whether it misses the draw.
local function count_address(address)
  local counts_draw = s.pending == 1 and draw_per_address > 0
  if per_address == 0 and not counts_draw then return false end
  local early, old_window, count = 0, 0, 0
  if addresses[address] then early, old_window, count = string.match(addresses[address], '^(%d+) (%S+) (%d+)$') end
  early, count = early + s.pending, tonumber(old_window) == window and count + 1 or 1
  if per_address > 0 and count > per_address then return nil end
  set_address(address, format('%d %d %d', early, window, count))
  return counts_draw and early > draw_per_address
end

local someone_waits
local function has_space(quantity, variant)
  if room.slots() == 0 or quantity > room.units(variant) then return false end
  if someone_waits == nil then someone_waits = room.someone_waits() end
  return not someone_waits
end

local function take(may_pass, may_wait, address, holder, quantity, variant, buyer)
  local earlier = holder ~= '-' and earlier_place(holder)
  if earlier then return earlier end
  if not room.allows(bought[buyer], quantity) then return BUYER_LIMIT end
  if may_pass == '1' and has_space(quantity, variant) then
    local pass = room.reserve(0, quantity, variant)
    room.hand_over(pass, holder, unconfirmed_ms)
    has_pass[holder] = true
    return 'pass ' .. room.describe(pass)
  end
  if may_wait == '0' then return MUST_WAIT end
  if s.taken - s.base >= MAX_PLACES then return FULL end
  local misses_draw = count_address(address)
  if misses_draw == nil then return RATE_LIMITED end

  s.taken, s.waited_at = s.taken + 1, now_ms
  if s.pending == 1 then s.opens_at = now_ms + SHOW_UP_MS end
  if misses_draw then call('SETBIT', keys.late, format('%d', s.taken - s.base), '1') end
  if holder ~= '-' then set_place(holder, format('%d %d %s', s.taken, quantity, variant)) end
  return s.taken
end

local results = {}
for i, visitor in ipairs(visitors) do results[i] = take(unpack(visitor)) end
write_addresses()
write_places()
return room.reply(results)
