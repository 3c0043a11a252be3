-- Takes from a journal the orders that Redis lacks, for a worker to store. Unless they all belong to epochs that a
-- recovery has ended, Redis is behind, and the sale stops.
--
-- KEYS     state, found
-- ARGV[1]  the channel on which gateways hear of changes
-- ARGV[2]  the sale's id
-- ARGV[3]  the latest epoch among the orders
-- ARGV[4]  how long Redis keeps them, in milliseconds; the journal hands them in again after that
-- ARGV[5…] pairs of an order's id and its entry
--
-- Returns "ok".

local FIRST_ORDER_ARGUMENT = 5

local state_key, found_key = unpack(KEYS)
local channel, sale_id, latest_epoch, keep_ms = unpack(ARGV, 1, FIRST_ORDER_ARGUMENT - 1)

write_even_when_full(found_key)
redis.call('HSET', found_key, unpack(ARGV, FIRST_ORDER_ARGUMENT))
redis.call('PEXPIRE', found_key, keep_ms)

local epoch, stopped = unpack(redis.call('HMGET', state_key, 'epoch', 'stopped'))
if epoch and tonumber(epoch) <= tonumber(latest_epoch) and (not stopped or stopped == 'moved') then
  redis.call('HSET', state_key, 'stopped', 'forgot')
  redis.pcall('PUBLISH', channel, sale_id)
end
return 'ok'
