-- Starts an epoch of a sale. The sale is then empty, and stays closed to buyers until terms.lua has run.
-- An epoch that has begun is never begun again, so a repeated call cannot refill a sale.
--
-- KEYS     state, orders, buyers, winners, stream, unreadable, found
-- ARGV[1]  the epoch
--
-- Returns the epoch that Redis now has.

local state_key = KEYS[1]
local epoch_text = ARGV[1]
local epoch = tonumber(epoch_text)

local current_epoch = tonumber(redis.call('HGET', state_key, 'epoch')) or 0
if current_epoch >= epoch then
  return current_epoch
end
redis.call('UNLINK', unpack(KEYS))
redis.call('HSET', state_key, 'epoch', epoch_text, 'server', server.id(),
  'revision', 0, 'won', 0, 'returns', 0, 'queued', 0, 'stored', 0)
return epoch
