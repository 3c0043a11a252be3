-- Takes or renews the right to rebuild a sale, so that two workers do not undo each other's work.
--
-- KEYS[1]  the lease
-- ARGV[1]  who asks
-- ARGV[2]  for how long, in milliseconds; 0 gives the lease up
--
-- Returns "ok", or "fenced" while another has it.

local lease_key = KEYS[1]
local asker, for_ms = unpack(ARGV)

if (redis.call('GET', lease_key) or asker) ~= asker then return 'fenced' end
redis.call('DEL', lease_key)
if for_ms ~= '0' then
  redis.call('SET', lease_key, asker, 'PX', for_ms)
end
return 'ok'
