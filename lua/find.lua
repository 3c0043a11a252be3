-- Looks up orders, by their id or by their buyer.
--
-- KEYS     state, orders, buyers
-- ARGV[1…] one query each: "o" and an order's id, or "b" and a buyer's id
--
-- Returns nothing but {0} when Redis lacks the sale. Otherwise {epoch, orders made so far, why the sale is stopped,
-- base price, currency, what it needs}, then for each query a flat list of ids and records.

local state_key, orders_key, buyers_key = unpack(KEYS)

server.notice_move(state_key)
local revision, epoch, won, stopped, price, currency, needs =
  unpack(redis.call('HMGET', state_key, 'revision', 'epoch', 'won', 'stopped', 'price', 'currency', 'needs'))
if not revision or revision == '0' then
  return {0}
end

local results = {tonumber(epoch), tonumber(won), stopped or '', price, currency, needs or ''}
for _, query in ipairs(ARGV) do
  local kind, subject = string.sub(query, 1, 1), string.sub(query, 2)
  local ids, found = subject, {}
  if kind == 'b' then
    ids = string.match(redis.call('HGET', buyers_key, subject) or '', '^%d+ %d+(.*)$') or ''
  end
  for id in string.gmatch(ids, '%S+') do
    local record = redis.call('HGET', orders_key, id)
    if record then
      table.insert(found, id)
      table.insert(found, record)
    end
  end
  table.insert(results, found)
end
return results
