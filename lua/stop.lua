-- Stops a sale about which Redis and the database disagree. Only a new epoch starts it again.
--
-- KEYS     state
-- ARGV[1]  the channel on which gateways hear of changes
-- ARGV[2]  the sale's id
-- ARGV[3]  the epoch to stop; a later one is left alone
-- ARGV[4]  the reason
--
-- Returns "ok", or "missing" when there is nothing to stop.

local state_key = KEYS[1]
local channel, sale_id, epoch_to_stop, reason = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]

local epoch = tonumber(redis.call('HGET', state_key, 'epoch'))
if not epoch then return 'missing' end
write_even_when_full(state_key)
if epoch <= epoch_to_stop and redis.call('HSETNX', state_key, 'stopped', reason) == 1 then
  redis.pcall('PUBLISH', channel, sale_id)
end
return 'ok'
