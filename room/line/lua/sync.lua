-- A gateway's regular call. It takes the gateway's news of passes and its offer, ends the passes that are overdue, and
-- keeps each free slot for the lowest present rank that any gateway offers.
--
-- ARGV[13]  the gateway's id
-- ARGV[14]  "epoch era base seed" of the line in which the gateway has worked out its offer
-- ARGV[15]  its entries, as offers.lua reads them; empty if nobody is present there
-- ARGV[16]  how long others should wait for this gateway's visitors if it falls silent, in milliseconds
-- ARGV[17]  1 if the gateway is stopping, and so is silent from now on; 2 if it has said so, and its offer stands
-- ARGV[18]  its count of those present, for steer.lua; empty if that has not changed
-- ARGV[19]  news of passes: ";id lasts_until_ms ends_at_ms" each, where either time may be 0
-- ARGV[20]  places that it refused or skipped by itself: ";count_name address count" each
-- ARGV[21]  the first index for which it wants the chances
-- ARGV[22…] variants
--
-- The result is {what to do next, 1 if anybody is present, a page of chances, the free units of each variant…}.

local NOTHING, MORE_AT_ONCE, YIELDED = 0, 1, 2
local FORGET_LINE_MS, SETTLE_MS = 3600 * 1000, 2000
local KEPT_AT_ONCE = 128

local call, format, max, min = redis.call, string.format, math.max, math.min
local s, keys, now_ms, first = room.state, room.keys, room.now_ms, room.FIRST_ARGUMENT
local gateway, its_line, own_offer, patience_ms, stopping, census, news, blames, unread = unpack(ARGV, first, first + 8)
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
  -- A place that one gateway lists comes before the same rank where it is awaited.
  table.sort(entries, function(a, b)
    if a.rank ~= b.rank then return a.rank < b.rank end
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

-- Returns whether it kept a slot, the lowest rank that is still waiting, and whether a later band had to yield. A place
-- whose address is barred is passed over only by those of its own band.
local function keep_slots(entries)
  local kept, lowest, barred_band = 0, math.huge, math.huge
  for _, entry in ipairs(entries) do
    if room.is_open(entry) then
      if room.band_of(entry) > barred_band then return kept > 0, lowest, true end
      if not entry.awaited then correct_want(entry) end
      local can_serve = room.can_serve(entry)
      if can_serve and (entry.awaited or room.slots() == 0 or kept == KEPT_AT_ONCE) then
        return kept > 0, min(lowest, entry.rank)
      elseif can_serve then
        local pass = room.reserve(entry)
        room.save(pass)
        room.set_deadline(pass, entry.until_ms)
        kept, s.reached = kept + 1, max(s.reached, entry.rank)
      else
        lowest = min(lowest, entry.rank)
        if room.has_units(entry) then barred_band = room.band_of(entry) end
      end
    end
  end
  return kept > 0, lowest
end

-- Each band has a front of its own, since latecomers join a band that the line has already got through.
local function move_fronts(passed_rank)
  local last = s.taken - s.base
  s.front_first = max(s.front_first, min(last, passed_rank + BAND_SPAN))
  s.front = max(s.front, min(last, passed_rank))
  s.front_last = max(s.front_last, min(last, passed_rank - BAND_SPAN))
end

local function tidy_empty_line()
  local quiet_ms = now_ms - s.waited_at
  if s.pending == 1 or s.taken == s.base or quiet_ms <= room.grace_ms or room.is_settling() then return end
  move_fronts(math.huge)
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
local next_step = room.expire() and MORE_AT_ONCE or NOTHING
store_offer()
local offers = read_offers()
if #offers == 0 then
  tidy_empty_line()
else
  s.waited_at = now_ms
  if room.slots() > 0 then
    local moved, lowest, yielded = keep_slots(in_order(offers))
    next_step = moved and MORE_AT_ONCE or yielded and next_step == NOTHING and YIELDED or next_step
    move_fronts(min(s.reached, lowest - 1))
  end
end
-- A place is called abandoned only once it has had time to show that it is present.
if now_ms - s.sampled_at > SETTLE_MS and s.settled < s.taken then
  s.settled, s.sampled, s.sampled_at = s.sampled, s.taken, now_ms
end

local has_chances = s.pending == 0 and s.taken - s.base >= tonumber(unread)
local chances = has_chances and call('GETRANGE', keys.chances, unread, format('%d', unread + CHANCES_PAGE - 1)) or ''
local result = {next_step, #offers > 0 and 1 or 0, chances}
for i = first + 9, #ARGV do
  result[#result + 1] = room.units(ARGV[i])
end
return room.reply(result)
