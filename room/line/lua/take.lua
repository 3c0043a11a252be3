-- Gives each of a batch of visitors a pass if there is space and nobody waits, and else the next number. A buyer who has
-- a place or a pass gets that again.
--
-- ARGV[13…15] as addresses.lua says
-- ARGV[16]    how long a pass lasts whose ticket has not come back, in milliseconds
-- ARGV[17…]   one visitor each: "may_pass may_wait address holder quantity variant buyer". The first two are 0 or 1;
--             holder is a digest of the buyer, or - for none.
--
-- Each result is a new place's number, one of the refusals below, "pass RECORD", or "place number revision quantity variant".

local MUST_WAIT, RATE_LIMITED, FULL, BUYER_LIMIT = -1, -2, -3, -4
-- The last to join a draw get this long to show that they are present.
local SHOW_UP_MS = 2000

local format = string.format
local s, keys, now_ms, first = room.state, room.keys, room.now_ms, room.FIRST_ARGUMENT
local unconfirmed_ms = tonumber(ARGV[first + 3])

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
local addresses, places = room.read_hash(keys.addresses, all_addresses), room.read_hash(keys.places, all_holders)
local has_pass = room.read_hash(keys.holders, all_holders).values
local bought = room.read_hash(keys.sale_buyers, all_buyers).values

local function earlier_place(holder)
  local pass = has_pass[holder] and room.pass_of_holder(holder)
  if pass then return 'pass ' .. room.describe(pass) end
  if not places.values[holder] then return nil end
  local number, quantity, variant = string.match(places.values[holder], '^(%d+) (%d+) (%S*)$')
  number = tonumber(number)
  if not room.is_in_line(number) then return nil end
  local revision, new_quantity, new_variant = room.changed_want(number)
  return format('place %d %d %d %s', number, revision or 0, new_quantity or quantity, new_variant or variant)
end

local someone_waits
local function has_space(quantity, variant, address)
  if room.slots() == 0 or quantity > room.units(variant) or room.bars(address) then return false end
  if someone_waits == nil then someone_waits = room.someone_waits() end
  return not someone_waits
end

local function take(may_pass, may_wait, address, holder, quantity, variant, buyer)
  local earlier = holder ~= '-' and earlier_place(holder)
  if earlier then return earlier end
  if not room.allows(bought[buyer], quantity) then return BUYER_LIMIT end
  if may_pass == '1' and has_space(quantity, variant, address) then
    local pass = room.reserve({number = 0, quantity = quantity, variant = variant, address = address})
    room.hand_over(pass, holder, unconfirmed_ms)
    has_pass[holder] = true
    return 'pass ' .. room.describe(pass)
  end
  if may_wait == '0' then return MUST_WAIT end
  if s.taken - s.base >= MAX_PLACES then return FULL end
  local counted, put_back = room.count_address(addresses, address, s.taken + 1, true)
  if put_back or not counted then room.blame(counted and 'put_back' or 'refused', address, 1) end
  if not counted then return RATE_LIMITED end

  s.taken, s.waited_at = s.taken + 1, now_ms
  if s.pending == 1 and s.early == 0 then s.opens_at = now_ms + SHOW_UP_MS end
  if holder ~= '-' then places.set(holder, format('%d %d %s', s.taken, quantity, variant)) end
  return s.taken
end

local results = {}
for i, visitor in ipairs(visitors) do results[i] = take(unpack(visitor)) end
addresses.write()
places.write()
return room.reply(results)
