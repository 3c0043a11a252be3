-- Makes the orders for a batch of tokens, in the order given. This is the only implementation of a purchase.
-- A failed script is not rolled back, so everything is decided before the first write.
--
-- KEYS     state, orders, buyers, winners, stream
-- ARGV[1]  the channel on which gateways hear of changes
-- ARGV[2]  the sale's id
-- ARGV[3]  the latest epoch in which the caller has seen an order accepted
-- ARGV[4]  the number of orders that it saw then
-- ARGV[5…] one purchase each: "order epoch round expires_ms quantity variant buyer"
--
-- Returns nothing but {0} when Redis lacks the sale. Otherwise {epoch, orders made so far, price,
-- currency}, then for each purchase one of the codes below, or the record of the order that its token made before.

local ACCEPTED, STOPPED, ENDED, PAUSED, NOT_STARTED, SOLD_OUT = 0, 1, 2, 3, 4, 5
local TOKEN_EXPIRED, BUYER_LIMIT, NOT_ENOUGH, BUSY = 6, 7, 8, 9
-- A buyer's record lists the newest 100 order ids, each 32 characters after a space.
local LISTED_CHARACTERS = 100 * 33

local state_key, orders_key, buyers_key, winners_key, stream_key = unpack(KEYS)
local state = redis.call('HMGET', state_key, 'revision', 'epoch', 'won', 'returns', 'queued', 'max_queued',
  'per_buyer', 'starts_at', 'ends_at', 'ended', 'paused', 'stopped', 'price', 'currency')
if not state[1] or state[1] == '0' then
  return {0}
end
local epoch, won, returns, queued = tonumber(state[2]), tonumber(state[3]), tonumber(state[4]), tonumber(state[5])
local max_queued, per_buyer = tonumber(state[6]), tonumber(state[7])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local stopped = state[12]
if not stopped then
  local seen_epoch = tonumber(ARGV[3])
  if seen_epoch > epoch or (seen_epoch == epoch and tonumber(ARGV[4]) > won) then
    stopped = 'Redis has forgotten orders that it had accepted'
  elseif won > 0 and redis.call('EXISTS', orders_key, buyers_key, winners_key) < 3 then
    stopped = 'Redis has lost some of the keys of this sale'
  end
  if stopped then
    redis.call('HSET', state_key, 'stopped', stopped)
    redis.pcall('PUBLISH', ARGV[1], ARGV[2])
  end
end

local closed = (stopped and STOPPED)
  or ((state[10] == '1' or now >= tonumber(state[9])) and ENDED)
  or (state[11] == '1' and PAUSED)
  or (now < tonumber(state[8]) and NOT_STARTED)

local purchases, ids, buyers = {}, {}, {}
for i = 1, #ARGV - 4 do
  local purchase = {string.match(ARGV[i + 4], '^(%S+) (%d+) (%d+) (%d+) (%d+) (%S*) (.+)$')}
  purchases[i], ids[i], buyers[i] = purchase, purchase[1], purchase[7]
end
local old_orders = redis.call('HMGET', orders_key, unpack(ids))
local old_buyers = closed or redis.call('HMGET', buyers_key, unpack(buyers))

local now_text = string.format('%d', now)
local stocks, made, holdings = {}, {}, {}
local winners, order_writes, buyer_writes = {}, {}, {}

local function stock_of(variant)
  if not stocks[variant] then
    local fields = redis.call('HMGET', state_key, 'remaining:' .. variant, 'round:' .. variant)
    stocks[variant] = {remaining = tonumber(fields[1]) or 0, round = fields[2]}
  end
  return stocks[variant]
end

local function decide(i, id, token_epoch, round, expires, quantity_text, variant, buyer)
  local earlier = old_orders[i] or made[id]
  if earlier then return earlier end
  if token_epoch ~= state[2] and tonumber(token_epoch) > epoch then return STOPPED end
  if closed then return closed end

  local stock = stock_of(variant)
  if stock.remaining <= 0 then return SOLD_OUT end
  if token_epoch ~= state[2] or round ~= stock.round or now >= tonumber(expires) then return TOKEN_EXPIRED end

  local quantity, held, listed = tonumber(quantity_text), 0, ''
  local holding = holdings[buyer] or old_buyers[i]
  if holding then
    held, listed = string.match(holding, '^(%d+) %d+(.*)$')
    listed = string.sub(listed, 33 - LISTED_CHARACTERS)
  end
  if held + quantity > per_buyer then return BUYER_LIMIT end
  if quantity > stock.remaining then return NOT_ENOUGH end
  if queued >= max_queued then return BUSY end

  won, queued = won + 1, queued + 1
  stock.remaining, stock.taken = stock.remaining - quantity, true
  made[id] = 'new ' .. quantity_text .. ' ' .. now_text .. ' ' .. variant .. ' 0 0  ' .. buyer
  holdings[buyer] = string.format('%d %d', held + quantity, won + returns) .. listed .. ' ' .. id
  local count = #winners + 1
  winners[count] = id
  order_writes[2 * count - 1], order_writes[2 * count] = id, made[id]
  buyer_writes[2 * count - 1], buyer_writes[2 * count] = buyer, holdings[buyer]
  return ACCEPTED
end

local results = {epoch, won, state[13], state[14]}
for i, purchase in ipairs(purchases) do
  results[i + 4] = decide(i, unpack(purchase))
end
if #winners == 0 then
  return results
end

-- Out of memory, Redis refuses a script only at its first write, and only if that write can grow memory.
redis.call('HSET', orders_key, unpack(order_writes))
redis.call('HSET', buyers_key, unpack(buyer_writes))
redis.call('RPUSH', winners_key, unpack(winners))
local first = won - #winners
for i, id in ipairs(winners) do
  redis.call('XADD', stream_key, '*', 'v1', string.format('%d %d ', epoch, first + i) .. id .. ' ' .. made[id])
end
local state_writes, sold_out = {'won', won, 'queued', queued}, false
for variant, stock in pairs(stocks) do
  if stock.taken then
    table.insert(state_writes, 'remaining:' .. variant)
    table.insert(state_writes, stock.remaining)
    sold_out = sold_out or stock.remaining == 0
  end
end
redis.call('HSET', state_key, unpack(state_writes))
if sold_out then
  -- Gateways also poll, so a user who may not publish must not fail the purchase.
  redis.pcall('PUBLISH', ARGV[1], ARGV[2])
end
results[2] = won
return results
