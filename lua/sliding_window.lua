-- Takes turns from sliding windows. The turns of the previous window still count, in proportion to how much of that
-- window lies within one period of now. When more turns are taken than one window allows, the extra ones belong to
-- requests that wait for a later window.
--
-- KEYS     one state each: the window's start, turns taken since, turns of the window before, when the key expires
-- ARGV[1]  turns wanted of each key, two bytes each, big-endian
-- ARGV[2]  microseconds that a request may wait for its turn
-- ARGV[3]  turns per period
-- ARGV[4]  the period, in microseconds
--
-- Returns one string: the time in microseconds, then each key's state as it was found (zeros for none), all as
-- little-endian doubles. From these the gateway works out each request's turn, by the same arithmetic.

local wants, max_wait_us, count, period_us = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local clock_s, clock_us = unpack(redis.call('TIME'))
local now_us = clock_s * 1000000 + clock_us
local call, pack, read, floor = redis.call, struct.pack, struct.unpack, math.floor

local found = call('MGET', unpack(KEYS))
local none, lifetimes = pack('<dddd', 0, 0, 0, 0), {}
for i = 1, #found do
  local key = KEYS[i]
  found[i] = found[i] or none
  local start_us, taken, before, expires_us = read('<dddd', found[i])
  local age_us = now_us > start_us and now_us - start_us or 0
  local passed = floor(age_us / period_us)
  if passed > 0 then
    before = math.max(0, math.min(count, taken - (passed - 1) * count))
    start_us, age_us = start_us + passed * period_us, age_us - passed * period_us
    taken = math.max(0, taken - passed * count)
  end
  if taken == 0 and before == 0 then
    start_us, age_us = now_us, 0
  end
  local ahead = floor((age_us + max_wait_us) / period_us)
  local left_us = (ahead + 1) * period_us - age_us - max_wait_us
  local room = (ahead + 1) * count - floor((ahead > 0 and count or before) * left_us / period_us) - taken

  local wanted = read('>H', wants, 2 * i - 1)
  if room > 0 then
    taken = taken + (wanted < room and wanted or room)
    local needed_us = start_us + (math.ceil(taken / count) + 1) * period_us
    -- Setting an expiry costs more than the write itself. So an expiry is set a few seconds later than needed, and
    -- SETRANGE leaves it in place for as long as it is at least a second later than needed.
    if needed_us + 1000000 <= expires_us then
      call('SETRANGE', key, '0', pack('<ddd', start_us, taken, before))
    else
      local seconds = floor((needed_us - now_us) / 1000000) + 6
      lifetimes[seconds] = lifetimes[seconds] or string.format('%d', seconds)
      call('SET', key, pack('<dddd', start_us, taken, before, now_us + seconds * 1000000), 'EX', lifetimes[seconds])
    end
  end
end
return pack('<d', now_us) .. table.concat(found)
