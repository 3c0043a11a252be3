-- Takes turns from token buckets. A bucket is the time at which it was last full and the turns taken since,
-- so no fraction is ever stored and no rounding adds up.
--
-- KEYS       one state each: when it was last full, turns taken since, 0, when the key expires
-- ARGV[1]    turns wanted of each key, two bytes each, big-endian
-- ARGV[2]    microseconds that a request may wait for its turn
-- ARGV[3]    turns per period
-- ARGV[4]    the period, in microseconds
-- ARGV[5]    turns that a full bucket holds
-- ARGV[6…8]  optional: the last three again, for a further limit. Its key comes last, and is asked for as many
--            turns as the others gave.
--
-- Returns one string: the time in microseconds, then each key's state as it was found (zeros for none), all as
-- little-endian doubles. From these the gateway works out each request's turn, by the same arithmetic.

local wants, max_wait, count, period = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local burst = tonumber(ARGV[5])
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local call, pack, read, floor = redis.call, struct.pack, struct.unpack, math.floor

local found = call('MGET', unpack(KEYS))
local none, lifetimes = pack('<dddd', 0, 0, 0, 0), {}
local further, given = ARGV[6] and #found, 0
for i = 1, #found do
  local wanted = i == further and given or read('>H', wants, 2 * i - 1)
  if i == further then
    count, period, burst = tonumber(ARGV[6]), tonumber(ARGV[7]), tonumber(ARGV[8])
  end
  found[i] = found[i] or none
  local start, taken, _, expires = read('<dddd', found[i])
  local age = now > start and now - start or 0
  if age * count / period >= taken then
    start, taken, age = now, 0, 0
  end
  local room = burst + floor((age + max_wait) * count / period) - taken

  local turns = wanted < room and wanted or room
  if turns > 0 then
    taken, given = taken + turns, given + turns
    local needed = start + taken * period / count
    -- Setting an expiry costs more than the write, so each is set with seconds to spare and kept while it will do.
    if needed + 1000000 <= expires then
      call('SETRANGE', KEYS[i], '0', pack('<ddd', start, taken, 0))
    else
      local seconds = floor((needed - now) / 1000000) + 6
      lifetimes[seconds] = lifetimes[seconds] or string.format('%d', seconds)
      call('SET', KEYS[i], pack('<dddd', start, taken, 0, now + seconds * 1000000), 'EX', lifetimes[seconds])
    end
  end
end
return pack('<d', now) .. table.concat(found)
