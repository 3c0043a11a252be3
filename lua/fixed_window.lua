-- Takes turns from fixed windows. A key's window starts with its first request. Turns past the count belong
-- to requests that wait for a later window.
--
-- KEYS     one state each: the window's start, turns taken since, 0, when the key expires
-- ARGV[1]  turns wanted of each key, two bytes each, big-endian
-- ARGV[2]  microseconds that a request may wait for its turn
-- ARGV[3]  turns per period
-- ARGV[4]  the period, in microseconds
--
-- Returns one string: the time in microseconds, then each key's state as it was found (zeros for none), all as
-- little-endian doubles. From these the gateway works out each request's turn, by the same arithmetic.

local wants, max_wait, count, period = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local call, pack, read, floor = redis.call, struct.pack, struct.unpack, math.floor

local found = call('MGET', unpack(KEYS))
local none, lifetimes = pack('<dddd', 0, 0, 0, 0), {}
for i = 1, #found do
  found[i] = found[i] or none
  local start, taken, _, expires = read('<dddd', found[i])
  local age = now > start and now - start or 0
  local passed = floor(age / period)
  start, taken, age = start + passed * period, taken - passed * count, age - passed * period
  if taken <= 0 then
    start, taken, age = now, 0, 0
  end
  local room = (floor((age + max_wait) / period) + 1) * count - taken

  local wanted = read('>H', wants, 2 * i - 1)
  if room > 0 then
    taken = taken + (wanted < room and wanted or room)
    local needed = start + math.ceil(taken / count) * period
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
