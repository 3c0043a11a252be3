-- Lets the keys of a finished sale expire. If the sale changes again, terms.lua removes the expiry.
--
-- KEYS     state, orders, buyers, winners, stream, unreadable
-- ARGV[1]  the revision at which the database found the sale finished
-- ARGV[2]  when the keys expire, in Unix milliseconds
--
-- Returns "ok", "missing" or "fenced" (another revision).

local state_key = KEYS[1]
local finished_revision, expires_at_ms = unpack(ARGV)

local revision = redis.call('HGET', state_key, 'revision')
if not revision then return 'missing' end
if revision ~= finished_revision then return 'fenced' end
write_even_when_full(state_key)
redis.call('HSET', state_key, 'expires_at', expires_at_ms)
for _, key in ipairs(KEYS) do
  redis.call('PEXPIREAT', key, expires_at_ms)
end
return 'ok'
