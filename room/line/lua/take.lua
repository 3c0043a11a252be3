-- Gives each of a batch of visitors a pass if there is space and nobody waits, and else the next number. A buyer who has
-- a place or a pass gets that again.
--
-- ARGV[13…15] as addresses.lua says
-- ARGV[16]    how long a pass lasts whose ticket has not come back, in milliseconds
-- ARGV[17]    1 if anybody may pass at once
-- ARGV[18]    one character for each visitor: 1 for one who may wait, or 0
-- ARGV[19…]   the visitors' addresses; then a digest of each one's buyer, or - for none; then each one's "quantity variant",
--             with " chances" unless that is one; and in a sale's room, then the buyers. In this form a visitor costs no parsing.
--
-- Each result is a new place's number, one of the refusals below, "pass RECORD", or "place number revision quantity variant".
-- What the buyer had already begins with "earlier chances ".

local MUST_WAIT, RATE_LIMITED, FULL, BUYER_LIMIT = -1, -2, -3, -4
-- The last to join a draw get this long to show that they are present.
local SHOW_UP_MS = 2000

local format = string.format
local s, keys, now_ms, first = room.state, room.keys, room.now_ms, room.FIRST_ARGUMENT
local unconfirmed_ms, may_pass, may_wait = tonumber(ARGV[first + 3]), ARGV[first + 4] == '1', ARGV[first + 5]
local count = #may_wait

local function column(number) return {unpack(ARGV, first + 6 + number * count, first + 5 + (number + 1) * count)} end

local function named(holders)
  local fields = {}
  for _, holder in ipairs(holders) do fields[#fields + 1] = holder ~= '-' and holder or nil end
  return fields
end

room.expire()
local all_addresses, holders, wants, buyers = column(0), column(1), column(2), column(3)
local known = room.of_sale and holders or named(holders)
local addresses, places = room.read_hash(keys.addresses, all_addresses), room.read_hash(keys.places, known)
local has_pass = s.inside > 0 and room.read_hash(keys.holders, known).values or {}
-- Nobody has bought before the draw, nor can anybody pass.
local bought = room.of_sale and s.pending == 0 and room.read_hash(keys.sale_buyers, buyers).values or {}
may_pass = may_pass and room.slots() > 0

-- After a loss, a pass is back before the record of its place. Its chances are then the buyer's present ones.
local function earlier_place(holder, present_chances)
  local number, quantity, variant, chances = string.match(places.values[holder] or '', '^(%d+) (%d+) (%S*) ?(%d*)$')
  local earlier = format('earlier %d ', not number and present_chances or tonumber(chances or '') or 0)
  local pass = has_pass[holder] and room.pass_of_holder(holder)
  if pass then return earlier .. 'pass ' .. room.describe(pass) end
  number = number and tonumber(number)
  if not number or not room.is_in_line(number) then return nil end
  local revision, new_quantity, new_variant = room.changed_want(number)
  return earlier .. format('place %d %d %d %s', number, revision or 0, new_quantity or quantity, new_variant or variant)
end

local waits_before = {}
local function has_space(wish, chances)
  if room.slots() == 0 or wish.quantity > room.units(wish.variant) or room.bars(wish.address) then return false end
  local band = chances == FIRST and -1 or chances == LAST and 1 or 0
  if waits_before[band] == nil then waits_before[band] = room.someone_waits(band) end
  return not waits_before[band]
end

local parsed_wants = {}

local function parse_want(want)
  local quantity, variant, chances = string.match(want, '^(%d+) (%S*) ?(%d*)$')
  parsed_wants[want] = {quantity = tonumber(quantity), variant = variant, chances = tonumber(chances) or 0}
  return parsed_wants[want]
end

-- The chances of the new places, whose numbers follow each other.
local first_number, new_chances, any_chances = s.taken + 1, {}, false

local function take(i)
  local address, holder, want = all_addresses[i], holders[i], wants[i]
  local wanted = parsed_wants[want] or parse_want(want)
  local chances = wanted.chances
  local earlier = (has_pass[holder] or places.values[holder]) and earlier_place(holder, chances)
  if earlier then return earlier end
  if not room.allows(buyers[i], bought[buyers[i] or ''], wanted.quantity) then return BUYER_LIMIT end
  local wish = may_pass and {number = 0, quantity = wanted.quantity, variant = wanted.variant, address = address}
  if wish and has_space(wish, chances) then
    local pass = room.reserve(wish)
    room.hand_over(pass, holder, unconfirmed_ms)
    has_pass[holder] = holder ~= '-'
    return 'pass ' .. room.describe(pass)
  end
  if string.sub(may_wait, i, i) == '0' then return MUST_WAIT end
  if s.taken - s.base >= MAX_PLACES then return FULL end
  local number = format('%d', s.taken + 1)
  local counted, put_back = room.count_address(addresses, address, s.taken + 1, number, chances, true)
  if put_back or not counted then room.blame(counted and 'put_back' or 'refused', address, 1) end
  if not counted then return RATE_LIMITED end

  s.taken, s.waited_at = s.taken + 1, now_ms
  new_chances[s.taken - first_number + 1] = chances
  any_chances = any_chances or chances > 0
  if s.pending == 1 and s.early == 0 then s.opens_at = now_ms + SHOW_UP_MS end
  if holder ~= '-' then places.set(holder, number .. ' ' .. want) end
  return s.taken
end

local results = {}
for i = 1, count do results[i] = take(i) end
addresses.write()
places.write()
if any_chances then
  redis.call('SETRANGE', keys.chances, format('%d', first_number - s.base), string.char(unpack(new_chances)))
end
return room.reply(results)
