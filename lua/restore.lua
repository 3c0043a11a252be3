-- Copies orders from the database into an epoch that is still being built.
-- Their units are subtracted from the stock now, but terms.lua adds the totals only afterwards, so "remaining" is
-- negative until then.
--
-- KEYS     state, orders, buyers, winners
-- ARGV[1]  the epoch
-- ARGV[2…] pairs of an order's id and its record, oldest first
--
-- Returns "ok", or "fenced" when Redis is not building that epoch.

-- A buyer's record ends with the ids of the buyer's newest orders. Each id is a space and 32 characters. Before an id
-- is added, the list is cut to leave room for it. lua.Source defines MAX_LISTED_ORDERS.
local KEPT_CHARACTERS = (MAX_LISTED_ORDERS - 1) * 33
local FIRST_ORDER_ARGUMENT = 2

local state_key, orders_key, buyers_key, winners_key = unpack(KEYS)
local epoch = ARGV[1]

local current_epoch, revision = unpack(redis.call('HMGET', state_key, 'epoch', 'revision'))
if current_epoch ~= epoch or revision ~= '0' then
  return 'fenced'
end

for i = FIRST_ORDER_ARGUMENT, #ARGV, 2 do
  local id, record = ARGV[i], ARGV[i + 1]
  if redis.call('HSETNX', orders_key, id, record) == 1 then
    local order_state, quantity, variant, buyer = string.match(record, '^(%S+) (%d+) %d+ (%S*) %d+ %d+ %S* (.+)$')
    local live = order_state == 'queued' or order_state == 'confirmed' or order_state == 'paid'
    local units = live and tonumber(quantity) or 0
    local held, listed = string.match(redis.call('HGET', buyers_key, buyer) or '0 0', '^(%d+) %d+(.*)$')
    listed = string.sub(listed, -KEPT_CHARACTERS)
    redis.call('HSET', buyers_key, buyer, string.format('%d 0', held + units) .. listed .. ' ' .. id)
    redis.call('HSET', state_key, 'won', redis.call('RPUSH', winners_key, id))
    if live then
      redis.call('HINCRBY', state_key, 'remaining:' .. variant, '-' .. quantity)
    end
    if order_state == 'queued' then
      redis.call('HINCRBY', state_key, 'queued', 1)
    end
  end
end
return 'ok'
