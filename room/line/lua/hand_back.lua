-- Takes back a batch of places whose numbers Redis has lost: it counts each against its address, and notes its buyer.
-- Several gateways may know a place, and only the first counts.
--
-- ARGV[13…15] as addresses.lua says
-- ARGV[16…]   one place each: "number address holder revision quantity variant", with " chances" unless that is
--             one. With - for the address, only its changed want is news.
--
-- The result is {1}, or {0} if the places must be sent again because a gateway is still giving the room back.

local MORE_TO_COME_MS = 1000

local call, format = redis.call, string.format
local s, keys, now_ms = room.state, room.keys, room.now_ms
if now_ms < s.lease_until then return room.reply({0}) end

local returned, all_addresses, all_holders = {}, {}, {}
for i = room.FIRST_ARGUMENT + 3, #ARGV do
  local number, address, holder, revision, quantity, variant, chances =
    string.match(ARGV[i], '^(%d+) (%S+) (%S+) (%d+) (%d+) (%S*) ?(%d*)$')
  number, revision, quantity = tonumber(number), tonumber(revision), tonumber(quantity)
  if number > s.base and revision > 0 and revision > (room.changed_want(number) or 0) then
    room.change_want(number, revision, quantity, variant)
  end
  if number > s.base and address ~= '-' and call('SETBIT', keys.returned, format('%d', number - s.base), '1') == 0 then
    returned[#returned + 1] = {number, address, holder, quantity, variant, tonumber(chances) or 0}
    all_addresses[#all_addresses + 1] = address
    if holder ~= '-' then all_holders[#all_holders + 1] = holder end
  end
end
local addresses, places = room.read_hash(keys.addresses, all_addresses), room.read_hash(keys.places, all_holders)

-- A buyer who joined again before this place came back has two, and keeps the earlier. If the later one has had its turn
-- already, that was the buyer's only one. Returns whether this place is the buyer's latest that counts.
local function settle_with(other, number)
  local earlier, later = math.min(other, number), math.max(other, number)
  if room.is_marked(later, room.DUPLICATE) then return number == earlier end
  if not room.is_in_line(earlier) then return number == later end
  local ended = room.is_in_line(later) and later or earlier
  room.end_place(ended)
  if ended == later then room.mark(later, room.DUPLICATE) end
  return number ~= ended
end

local function take_back(number, address, holder, quantity, variant, chances)
  local number_text = format('%d', number)
  room.count_address(addresses, address, number, number_text, chances, false)
  -- Gateways work a draw out from the weights at different times, so none may change once it is held.
  if chances == FIRST or chances == LAST or chances > 0 and s.pending == 1 then
    call('SETRANGE', keys.chances, format('%d', number - s.base), string.char(chances))
  end
  if holder == '-' then return end
  local other = places.values[holder] and tonumber(string.match(places.values[holder], '^%d+'))
  if other and (other == number or not settle_with(other, number)) then return end
  places.set(holder, format('%d %d %s', number, quantity, variant) .. (chances > 0 and format(' %d', chances) or ''))
end

for _, place in ipairs(returned) do take_back(unpack(place)) end
addresses.write()
places.write()
-- A draw waits for a line that takes longer to come back than its visitors do.
if #returned > 100 and s.pending == 1 and now_ms < s.resumes_at then
  s.resumes_at = math.max(s.resumes_at, now_ms + MORE_TO_COME_MS)
end
return room.reply({1})
