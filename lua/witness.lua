-- Notes the latest version that the database has committed for a sale, unless Redis has not heard of the one before.
--
-- KEYS     state
-- ARGV[1]  the version that Redis must have
-- ARGV[2]  the version to note
--
-- Returns the version that Redis had, or ARGV[1] when it lacks the sale.

local state_key = KEYS[1]
local after, version = unpack(ARGV)

local epoch, seen = unpack(redis.call('HMGET', state_key, 'epoch', 'version'))
if not epoch then return after end
seen = seen or '0'
if seen == after and seen ~= version then
  write_even_when_full(state_key)
  redis.call('HSET', state_key, 'version', version)
end
return seen
