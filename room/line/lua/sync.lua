-- A gateway's regular call. It takes the gateway's news of passes and its offer, ends the passes that are overdue, and
-- keeps each free slot for the lowest present position that any gateway offers.
--
-- ARGV[13]  the gateway's id
-- ARGV[14]  "epoch era base seed" of the line in which the gateway has worked out its offer
-- ARGV[15]  its entries, as offers.lua reads them; empty if nobody is present there
-- ARGV[16]  how long others should wait for this gateway's visitors if it falls silent, in milliseconds
-- ARGV[17]  1 if the gateway is stopping, and so is silent from now on; 2 if it has said so, and its offer stands
-- ARGV[18]  its count of those present, for steer.lua; empty if that has not changed
-- ARGV[19]  news of passes: ";id lasts_until_ms ends_at_ms" each, where either time may be 0
-- ARGV[20]  places that it refused or skipped by itself: ";count_name address count" each
-- ARGV[21…] variants
--
-- The result is {1 if more is to be done at once, 1 if anybody is present, the free units of each variant…}.

local FORGET_LINE_MS, SETTLE_MS = 3600 * 1000, 2000
local KEPT_AT_ONCE = 128

local call, format, max, min = redis.call, string.format, math.max, math.min
local s, keys, now_ms, first = room.state, room.keys, room.now_ms, room.FIRST_ARGUMENT
local gateway, its_line, own_offer, patience_ms, stopping, census, news, blames = unpack(ARGV, first, first + 7)
local its_epoch = tonumber(string.match(its_line, '^%d+'))

local function apply_news()
  for id, until_ms, ends_ms in string.gmatch(its_epoch == s.epoch and news or '', ';(%d+) (%d+) (%d+)') do
    local pass = room.pass(id)
    if pass then room.move_deadline(pass, tonumber(until_ms), tonumber(ends_ms)) end
  end
end

local function store_offer()
  if stopping == '2' then return end
  if own_offer == '' then
    call('HDEL', keys.offers, gateway)
    call('HDEL', keys.census, gateway)
    return
  end
  call('HSET', keys.offers, gateway, format('%d %s %s %s', now_ms, stopping, patience_ms, its_line) .. own_offer)
  if census ~= '' then call('HSET', keys.census, gateway, census) end
end

-- The visitors of a silent gateway need time to ask at another. It counts from when a gateway that works first misses
-- the silent one, so that after an outage of Redis the first to return does not drop the others.
local function read_offers()
  local offers, records = {}, call('HGETALL', keys.offers)
  for i = 1, #records, 2 do
    local called_ms, missed_ms, its_patience_ms, rest = string.match(records[i + 1], '^(%d+) (%d+) (%d+) (.*)$')
    local is_missed = tonumber(missed_ms) > 1
    if is_missed and now_ms > missed_ms + its_patience_ms then
      call('HDEL', keys.offers, records[i])
      call('HDEL', keys.census, records[i])
    else
      if not is_missed and room.is_silent(called_ms, missed_ms) and records[i] ~= gateway then
        call('HSET', keys.offers, records[i], format('%s %d %s %s', called_ms, now_ms, its_patience_ms, rest))
      end
      offers[#offers + 1] = records[i + 1]
    end
  end
  return offers
end

local function in_order(offers)
  local entries = {}
  for _, offer in ipairs(offers) do
    room.each_entry(offer, function(entry) entries[#entries + 1] = entry end)
  end
  -- A place that one gateway lists comes before the same position where it is awaited.
  table.sort(entries, function(a, b)
    if a.position ~= b.position then return a.position < b.position end
    return a.until_ms > b.until_ms
  end)
  return entries
end

-- A gateway may know only an old ticket of a place, and so an old want.
local function correct_want(entry)
  local revision, quantity, variant = room.changed_want(entry.number)
  if revision and (quantity ~= entry.quantity or variant ~= entry.variant) then
    entry.quantity, entry.variant = quantity, variant
    room.change_want(entry.number, revision, quantity, variant)
  end
end

-- Returns whether it kept a slot, and the lowest position that is still waiting.
local function keep_slots(entries)
  local kept, lowest = 0, math.huge
  for _, entry in ipairs(entries) do
    if room.is_open(entry) then
      if not entry.awaited then correct_want(entry) end
      local can_serve = room.can_serve(entry)
      if can_serve and (entry.awaited or room.slots() == 0 or kept == KEPT_AT_ONCE) then
        return kept > 0, min(lowest, entry.position)
      elseif can_serve then
        local pass = room.reserve(entry)
        room.save(pass)
        room.set_deadline(pass, entry.until_ms)
        kept, s.reached = kept + 1, max(s.reached, entry.position)
      else
        lowest = min(lowest, entry.position)
      end
    end
  end
  return kept > 0, lowest
end

local function tidy_empty_line()
  local quiet_ms = now_ms - s.waited_at
  if s.pending == 1 or s.taken == s.base or quiet_ms <= room.grace_ms or room.is_settling() then return end
  s.front = s.taken - s.base
  if quiet_ms > FORGET_LINE_MS or s.taken - s.base >= MAX_PLACES then room.end_line(s.taken) end
end

if room.note_file() and s.capacity > 0 then
  s.capacity = 0
  room.note_steering()
end
for count_name, address, count in string.gmatch(blames, ';(%S+) (%S+) (%d+)') do
  room.blame(count_name, address, tonumber(count))
end
apply_news()
local more = room.expire()
store_offer()
local offers = read_offers()
if #offers == 0 then
  tidy_empty_line()
else
  s.waited_at = now_ms
  if room.slots() > 0 then
    local moved, lowest = keep_slots(in_order(offers))
    more, s.front = more or moved, max(s.front, min(s.reached, lowest - 1))
  end
end
-- A place is called abandoned only once it has had time to show that it is present.
if now_ms - s.sampled_at > SETTLE_MS and s.settled < s.taken then
  s.settled, s.sampled, s.sampled_at = s.sampled, s.taken, now_ms
end

local result = {more and 1 or 0, #offers > 0 and 1 or 0}
for i = first + 8, #ARGV do
  result[#result + 1] = room.units(ARGV[i])
end
return room.reply(result)
