-- Stops a sale about which Redis and the database disagree.
--
-- KEYS     state
-- ARGV[1]  the channel on which gateways hear of changes
-- ARGV[2]  the sale's id
-- ARGV[3]  the epoch to stop; a later one is left alone
-- ARGV[4]  the cause
-- ARGV[5]  "1" if it replaces any other cause, and not only "moved" and "deposed"
--
-- Returns "ok", or "missing" when there is nothing to stop.

local state_key = KEYS[1]
local channel, sale_id, epoch_to_stop, cause, replaces = unpack(ARGV)

local epoch, stopped = unpack(redis.call('HMGET', state_key, 'epoch', 'stopped'))
if not epoch then return 'missing' end
local gives_way = not stopped or stopped == 'moved' or stopped == 'deposed' or replaces == '1'
if tonumber(epoch) <= tonumber(epoch_to_stop) and gives_way then
  write_even_when_full(state_key)
  redis.call('HSET', state_key, 'stopped', cause)
  redis.pcall('PUBLISH', channel, sale_id)
end
return 'ok'
