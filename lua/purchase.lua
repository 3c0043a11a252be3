-- Makes the orders for a batch of tokens, in the order given. This is the only implementation of a purchase.
-- A failed script is not rolled back, so everything is decided before the first write.
--
-- KEYS     state, orders, buyers, winners, stream, unreadable, and the state, holders, deadlines and offers of its room
-- ARGV[1]  the channel on which gateways hear of changes
-- ARGV[2]  the sale's id
-- ARGV[3]  the latest epoch in which the caller has seen an order accepted
-- ARGV[4]  the number of orders that it saw then
-- ARGV[5]  the channel on which workers hear that a sale's backlog has begun
-- ARGV[6]  how long a caller waits for a purchase at the least, in milliseconds
-- ARGV[7…] one purchase each: "order epoch round expires_ms began_ms quantity holder variant buyer", where holder
--          is the digest by which a room knows the buyer, or * for a raffle's winner, whose purchase a worker makes
--
-- Returns nothing but {0} when Redis lacks the sale, and {0, what the sale needs} when that is more than FEATURES.
-- Otherwise {epoch, orders made so far, base price, currency, the time}, then for each purchase one of the codes
-- below, or the record of the order that its token made before. Last come pairs of a variant and its price, for those
-- that were sold at another than the base price.

local ACCEPTED, STOPPED, ENDED, PAUSED, NOT_STARTED, SOLD_OUT = 0, 1, 2, 3, 4, 5
local TOKEN_EXPIRED, BUYER_LIMIT, NOT_ENOUGH, BUSY, LATE, ENTRANTS_ONLY = 6, 7, 8, 9, 10, 11
local ARGUMENTS_BEFORE_PURCHASES = 6
-- A buyer's record ends with the ids of the buyer's newest orders. Each id is a space and 32 characters. Before an id
-- is added, the list is cut to leave room for it. lua.Source defines MAX_LISTED_ORDERS.
local KEPT_CHARACTERS = (MAX_LISTED_ORDERS - 1) * 33

local state_key, orders_key, buyers_key, winners_key, stream_key = unpack(KEYS)
local room_key, holders_key, deadlines_key, offers_key = unpack(KEYS, 7)
local channel, sale_id, seen_epoch, seen_won = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
local arrivals_channel, patience_ms = ARGV[5], tonumber(ARGV[6])

server.notice_move(state_key)
local revision, epoch_text, won, returns, queued, max_queued, per_buyer, erasure_pads, entries_open_at_ms,
  starts_at_ms, ends_at_ms, ended, paused, stopped, price, currency, has_room, needs = unpack(redis.call('HMGET',
  state_key, 'revision', 'epoch', 'won', 'returns', 'queued', 'max_queued', 'per_buyer', 'erasure_pads',
  'entries_open_at', 'starts_at', 'ends_at', 'ended', 'paused', 'stopped', 'price', 'currency', 'room', 'needs'))
if not revision or revision == '0' then
  return {0}
end
for need in string.gmatch(needs or '', '%S+') do
  if not string.find(FEATURES, ' ' .. need .. ' ', 1, true) then return {0, needs} end
end
local epoch = tonumber(epoch_text)
won, returns, queued = tonumber(won), tonumber(returns), tonumber(queued)
max_queued, per_buyer = tonumber(max_queued), tonumber(per_buyer)
local clock_s, clock_us = unpack(redis.call('TIME'))
local now_ms = clock_s * 1000 + math.floor(clock_us / 1000)

if not stopped or stopped == 'moved' then
  local cause = (seen_epoch > epoch or (seen_epoch == epoch and seen_won > won)) and 'forgot'
    or won > 0 and redis.call('EXISTS', orders_key, buyers_key, winners_key) < 3 and 'damaged'
  if cause then
    stopped = cause
    redis.call('HSET', state_key, 'stopped', cause, 'seen_epoch', ARGV[3])
    redis.pcall('PUBLISH', channel, sale_id)
  end
end

local closed = (stopped and STOPPED)
  or ((ended == '1' or now_ms >= tonumber(ends_at_ms)) and ENDED)
  or (paused == '1' and PAUSED)
  or (now_ms < tonumber(starts_at_ms) and NOT_STARTED)

local purchases, ids, buyers = {}, {}, {}
for i = 1, #ARGV - ARGUMENTS_BEFORE_PURCHASES do
  local id, token_epoch, round, expires_ms, began_ms, quantity_text, holder, variant, buyer =
    string.match(ARGV[ARGUMENTS_BEFORE_PURCHASES + i], '^(%S+) (%d+) (%d+) (%d+) (%d+) (%d+) (%S+) (%S*) (.+)$')
  purchases[i] = {id, token_epoch, round, expires_ms, began_ms, quantity_text, holder, variant, buyer}
  ids[i], buyers[i] = id, buyer
end
local old_orders = redis.call('HMGET', orders_key, unpack(ids))
local old_buyers = closed or redis.call('HMGET', buyers_key, unpack(buyers))

local now_ms_text = string.format('%d', now_ms)
local stocks, made, holdings = {}, {}, {}
local winners, order_writes, buyer_writes = {}, {}, {}

local function stock_of(variant)
  if not stocks[variant] then
    local remaining, round, refilled_ms, own_price = unpack(redis.call('HMGET', state_key,
      'remaining:' .. variant, 'round:' .. variant, 'refilled:' .. variant, 'price:' .. variant))
    own_price = own_price ~= '' and own_price
    stocks[variant] = {
      remaining = tonumber(remaining) or 0, round = round, refilled_ms = tonumber(refilled_ms) or 0, released = 0,
      for_entrants = tonumber(entries_open_at_ms) and not redis.call('HGET', state_key, 'released:' .. variant),
      own_price = own_price, created = own_price and now_ms_text .. '@' .. own_price or now_ms_text,
    }
  end
  return stocks[variant]
end

-- A try may have been held up on its way, while its caller gave up or its repeat was refused. Closed rounds keep most
-- refusals true. The other two, of too few units and of the buyer's limit, end when units come back, so a try from
-- before that moment makes no order.
local function is_late(began_ms, quantity, stock, buyer, holding)
  return now_ms > began_ms + patience_ms
    or (quantity > 1 and began_ms < stock.refilled_ms)
    or (holding and began_ms < (tonumber(redis.call('HGET', buyers_key, 'freed\n' .. buyer)) or 0))
end

local spent = {}

-- A token expires exactly when the pass ends for which it was issued, so it cannot use the buyer's next pass.
local function pass_of(holder, variant, expires_ms)
  local id, ends_ms, quantity, its_variant = string.match(
    not spent[holder] and redis.call('HGET', holders_key, holder) or '', '^(%d+) %d+ 1 (%d+) (%d+) %S+ (%S*)$')
  return ends_ms == expires_ms and its_variant == variant
    and {id = id, quantity = tonumber(quantity), variant = variant}
end

-- Beyond its own units, a pass can have only those that no other pass holds, and only while nobody waits.
local function pass_covers(pass, quantity, stock)
  if quantity <= pass.quantity then return true end
  local held = (tonumber(redis.call('HGET', room_key, 'held:' .. pass.variant)) or 0) - stock.released
  return quantity - pass.quantity <= stock.remaining - held and redis.call('EXISTS', offers_key) == 0
end

local function decide(i, id, token_epoch, round, expires_ms, began_ms, quantity_text, holder, variant, buyer)
  local earlier = old_orders[i] or made[id]
  if earlier then return earlier end
  if token_epoch ~= epoch_text and tonumber(token_epoch) > epoch then return STOPPED end
  if closed then return closed end

  local stock = stock_of(variant)
  if stock.remaining <= 0 then return SOLD_OUT end
  if token_epoch ~= epoch_text or round ~= stock.round or now_ms >= tonumber(expires_ms) then return TOKEN_EXPIRED end
  if stock.for_entrants and holder ~= '*' then return ENTRANTS_ONLY end
  local pass = has_room == '1' and pass_of(holder, variant, expires_ms)
  if has_room == '1' and not pass then return TOKEN_EXPIRED end

  local quantity, held, listed = tonumber(quantity_text), 0, ''
  local holding = holdings[buyer] or old_buyers[i]
  if holding then
    held, listed = string.match(holding, '^(%d+) %d+(.*)$')
    listed = string.sub(listed, -KEPT_CHARACTERS)
  end
  local erased_held, erased_freed_ms = 0, 0
  if erasure_pads then erased_held, erased_freed_ms = erasure.holding(erasure_pads, buyers_key, buyer) end
  if held + erased_held + quantity > per_buyer then return BUYER_LIMIT end
  if quantity > stock.remaining or (pass and not pass_covers(pass, quantity, stock)) then return NOT_ENOUGH end
  if queued >= max_queued then return BUSY end
  began_ms = tonumber(began_ms)
  local late = is_late(began_ms, quantity, stock, buyer, holding) or began_ms < erased_freed_ms
  if late and holder ~= '*' then return LATE end

  if pass then spent[holder], stock.released = pass, stock.released + pass.quantity end
  won, queued = won + 1, queued + 1
  stock.remaining, stock.taken = stock.remaining - quantity, true
  made[id] = 'new ' .. quantity_text .. ' ' .. stock.created .. ' ' .. variant .. ' 0 0  ' .. buyer
  holdings[buyer] = string.format('%d %d', held + quantity, won + returns) .. listed .. ' ' .. id
  local count = #winners + 1
  winners[count] = id
  order_writes[2 * count - 1], order_writes[2 * count] = id, made[id]
  buyer_writes[2 * count - 1], buyer_writes[2 * count] = buyer, holdings[buyer]
  return ACCEPTED
end

local outcomes = {}
for i, purchase in ipairs(purchases) do
  outcomes[i] = decide(i, unpack(purchase))
end
local results = {epoch, won, price, currency, now_ms_text, unpack(outcomes)}
if #winners == 0 then
  return results
end

-- When Redis is out of memory, it refuses a script only at the script's first write, and only if that write can use
-- more memory. This write can, so either all the writes below happen or none does.
redis.call('HSET', orders_key, unpack(order_writes))
redis.call('HSET', buyers_key, unpack(buyer_writes))
redis.call('RPUSH', winners_key, unpack(winners))
local first, backlog_was_empty = won - #winners, redis.call('XLEN', stream_key) == 0
for i, id in ipairs(winners) do
  redis.call('XADD', stream_key, '*', 'v1', string.format('%d %d ', epoch, first + i) .. id .. ' ' .. made[id])
end
-- The room's next script finds these passes overdue, and frees their slots.
for holder, pass in pairs(spent) do
  redis.call('HDEL', holders_key, holder)
  redis.call('HINCRBY', room_key, 'held:' .. pass.variant, string.format('%d', -pass.quantity))
  redis.call('ZADD', deadlines_key, '0', pass.id)
end
local state_writes, sold_out = {'won', won, 'queued', queued}, false
for variant, stock in pairs(stocks) do
  if stock.taken then
    table.insert(state_writes, 'remaining:' .. variant)
    table.insert(state_writes, stock.remaining)
    sold_out = sold_out or stock.remaining == 0
    if stock.own_price then
      table.insert(results, variant)
      table.insert(results, stock.own_price)
    end
  end
end
redis.call('HSET', state_key, unpack(state_writes))
-- The Redis user may lack the right to publish. That must not fail the purchase, and gateways and workers also poll.
if sold_out then
  redis.pcall('PUBLISH', channel, sale_id)
end
if backlog_was_empty then
  redis.pcall('PUBLISH', arrivals_channel, sale_id)
end
return results
