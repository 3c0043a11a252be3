-- Takes turns from sliding windows: the window before counts for the share of it that lies within one period
-- of now. Turns past the count belong to requests that wait for a later window.
--
-- KEYS     one state each: the window's start, turns taken since, turns of the window before, when the key expires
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
  local start, taken, before, expires = read('<dddd', found[i])
  local age = now > start and now - start or 0
  local passed = floor(age / period)
  if passed > 0 then
    before = math.max(0, math.min(count, taken - (passed - 1) * count))
    start, taken, age = start + passed * period, math.max(0, taken - passed * count), age - passed * period
  end
  if taken == 0 and before == 0 then
    start, age = now, 0
  end
  local ahead = floor((age + max_wait) / period)
  local left = (ahead + 1) * period - age - max_wait
  local room = (ahead + 1) * count - floor((ahead > 0 and count or before) * left / period) - taken

  local wanted = read('>H', wants, 2 * i - 1)
  if room > 0 then
    taken = taken + (wanted < room and wanted or room)
    local needed = start + (math.ceil(taken / count) + 1) * period
    -- Setting an expiry costs more than the write, so each is set with seconds to spare and kept while it will do.
    if needed + 1000000 <= expires then
      call('SETRANGE', KEYS[i], '0', pack('<ddd', start, taken, before))
    else
      local seconds = floor((needed - now) / 1000000) + 6
      lifetimes[seconds] = lifetimes[seconds] or string.format('%d', seconds)
      call('SET', KEYS[i], pack('<dddd', start, taken, before, now + seconds * 1000000), 'EX', lifetimes[seconds])
    end
  end
end
return pack('<d', now) .. table.concat(found)
