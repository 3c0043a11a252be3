-- Lets a sale that has moved to this server sell again, after a roll call in which no journal found an order missing.
--
-- KEYS     state, found
-- ARGV[1]  the channel on which gateways hear of changes
-- ARGV[2]  the sale's id
-- ARGV[3]  the roll call's name
--
-- Returns "ok", or "fenced" when that call is over or the sale has another reason to be stopped.

local state_key, found_key = unpack(KEYS)
local channel, sale_id, call = unpack(ARGV)

local id = server.id()
if call ~= (redis.call('HGET', found_key, 'call') or '') .. ' ' .. id
  or redis.call('HGET', state_key, 'stopped') ~= 'moved' then
  return 'fenced'
end
redis.call('HDEL', found_key, 'call')
redis.call('HDEL', state_key, 'stopped', 'moved')
redis.call('HSET', state_key, 'server', id)
redis.pcall('PUBLISH', channel, sale_id)
return 'ok'
