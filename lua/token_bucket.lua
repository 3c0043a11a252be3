-- Takes turns from token buckets. A bucket is stored as the time at which it was last full and the number of turns
-- taken since. Both are whole numbers, so rounding errors cannot add up from one call to the next.
--
-- KEYS       one state each: when it was last full, turns taken since, 0, when the key expires
-- ARGV[1]    turns wanted of each key, two bytes each, big-endian
-- ARGV[2]    microseconds that a request may wait for its turn
-- ARGV[3]    turns per period
-- ARGV[4]    the period, in microseconds
-- ARGV[5]    turns that a full bucket holds
-- ARGV[6…8]  optional: the turns per period, the period and the full bucket of a further limit. That limit's key is
--            the last in KEYS, and it is asked for as many turns as all the other keys gave together.
--
-- Returns one string: the time in microseconds, then each key's state as it was found (zeros for none), all as
-- little-endian doubles. From these the gateway works out each request's turn, by the same arithmetic.

local wants, max_wait_us, count, period_us = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local burst = tonumber(ARGV[5])
local further_count, further_period_us, further_burst = ARGV[6], ARGV[7], ARGV[8]
local clock_s, clock_us = unpack(redis.call('TIME'))
local now_us = clock_s * 1000000 + clock_us
local call, pack, read, floor = redis.call, struct.pack, struct.unpack, math.floor

local found = call('MGET', unpack(KEYS))
local none, lifetimes = pack('<dddd', 0, 0, 0, 0), {}
local further_index, given = further_count and #found, 0
for i = 1, #found do
  local wanted = i == further_index and given or read('>H', wants, 2 * i - 1)
  if i == further_index then
    count, period_us, burst = tonumber(further_count), tonumber(further_period_us), tonumber(further_burst)
  end
  local key = KEYS[i]
  found[i] = found[i] or none
  local start_us, taken, _, expires_us = read('<dddd', found[i])
  local age_us = now_us > start_us and now_us - start_us or 0
  if age_us * count / period_us >= taken then
    start_us, taken, age_us = now_us, 0, 0
  end
  local room = burst + floor((age_us + max_wait_us) * count / period_us) - taken

  local turns = wanted < room and wanted or room
  if turns > 0 then
    taken, given = taken + turns, given + turns
    local needed_us = start_us + taken * period_us / count
    -- Setting an expiry costs more than the write itself. So an expiry is set a few seconds later than needed, and
    -- SETRANGE leaves it in place for as long as it is at least a second later than needed.
    if needed_us + 1000000 <= expires_us then
      call('SETRANGE', key, '0', pack('<ddd', start_us, taken, 0))
    else
      local seconds = floor((needed_us - now_us) / 1000000) + 6
      lifetimes[seconds] = lifetimes[seconds] or string.format('%d', seconds)
      call('SET', key, pack('<dddd', start_us, taken, 0, now_us + seconds * 1000000), 'EX', lifetimes[seconds])
    end
  end
end
return pack('<d', now_us) .. table.concat(found)
