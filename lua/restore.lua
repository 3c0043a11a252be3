-- Copies orders from the database into an epoch that is still being built.
-- Their units are subtracted from the stock now, but terms.lua adds the totals only afterwards, so "remaining" is
-- negative until then.
--
-- KEYS     state, orders, buyers, winners
-- ARGV[1]  the epoch
-- ARGV[2…] pairs of an order's id and its record, oldest first
--
-- Returns "ok", or "fenced" when Redis is not building that epoch.

local KEPT_CHARACTERS = (MAX_LISTED_ORDERS - 1) * 33 -- see purchase.lua
local FIRST_ORDER_ARGUMENT = 2
local LIVE = {queued = true, confirmed = true, paid = true}

local state_key, orders_key, buyers_key, winners_key = unpack(KEYS)
local epoch = ARGV[1]

local current_epoch, revision = unpack(redis.call('HMGET', state_key, 'epoch', 'revision'))
if current_epoch ~= epoch or revision ~= '0' then
  return 'fenced'
end
-- A page is written whole or not at all, so its first order tells whether this call is a repeat.
if redis.call('HEXISTS', orders_key, ARGV[FIRST_ORDER_ARGUMENT]) == 1 then
  return 'ok'
end

local ids, buyers, units, taken, queued = {}, {}, {}, {}, 0
for i = 1, (#ARGV - 1) / 2 do
  local order_state, quantity, variant, buyer =
    string.match(ARGV[2 * i + 1], '^(%S+) (%d+) %S+ (%S*) %d+ %d+ %S* (.+)$')
  ids[i], buyers[i], units[i] = ARGV[2 * i], buyer, LIVE[order_state] and tonumber(quantity) or 0
  taken[variant] = (taken[variant] or 0) + units[i]
  queued = queued + (order_state == 'queued' and 1 or 0)
end

local holdings, buyer_writes = {}, {}
for i, old_holding in ipairs(redis.call('HMGET', buyers_key, unpack(buyers))) do
  local buyer = buyers[i]
  local held, listed = string.match(holdings[buyer] or old_holding or '0 0', '^(%d+) %d+(.*)$')
  holdings[buyer] = string.format('%d 0', held + units[i]) .. string.sub(listed, -KEPT_CHARACTERS) .. ' ' .. ids[i]
  buyer_writes[2 * i - 1], buyer_writes[2 * i] = buyer, holdings[buyer]
end

redis.call('HSET', orders_key, unpack(ARGV, FIRST_ORDER_ARGUMENT))
redis.call('HSET', buyers_key, unpack(buyer_writes))
redis.call('HSET', state_key, 'won', redis.call('RPUSH', winners_key, unpack(ids)))
redis.call('HINCRBY', state_key, 'queued', queued)
for variant, count in pairs(taken) do
  redis.call('HINCRBY', state_key, 'remaining:' .. variant, string.format('%d', -count))
end
return 'ok'
