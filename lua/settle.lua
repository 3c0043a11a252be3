-- Copies the states of orders from the database, and removes the stream entries that are now stored.
-- An order's state only ever moves up in rank. A repeated or late copy therefore changes nothing, and an order gives
-- its units back only once.
--
-- KEYS     state, orders, buyers, winners, stream
-- ARGV[1]  the channel on which gateways hear of changes
-- ARGV[2]  the sale's id
-- ARGV[3]  the epoch of the entries, or 0 when there are none
-- ARGV[4]  the highest order number among them
-- ARGV[5]  the consumer group
-- ARGV[6]  N, the number of entries
-- ARGV[7…] N entry ids, then one order each: "id state overbooked pay_by_ms payment_url"
--
-- Returns "ok", "missing" or "fenced" (another epoch).

local RANK = {new = 0, queued = 1, confirmed = 2, paid = 3, failed = 4, expired = 4, cancelled = 4}
local QUEUED, CLOSED = 1, 4
local FIRST_ENTRY_ARGUMENT = 7

local state_key, orders_key, buyers_key, _, stream_key = unpack(KEYS)
local channel, sale_id, entries_epoch, highest_order_number, group = unpack(ARGV, 1, 5)
local entry_count = tonumber(ARGV[6])
local last_entry_argument = FIRST_ENTRY_ARGUMENT + entry_count - 1

local revision, epoch, won, returns, queued, stored =
  unpack(redis.call('HMGET', state_key, 'revision', 'epoch', 'won', 'returns', 'queued', 'stored'))
if not revision or revision == '0' then return 'missing' end
if entries_epoch ~= '0' and entries_epoch ~= epoch then return 'fenced' end
won, returns, queued = tonumber(won), tonumber(returns), tonumber(queued)

-- When Redis is out of memory, it refuses a script only at the script's first write. This write comes first and is
-- made even if the value stays the same, so that a refusal leaves nothing half done.
redis.call('HSET', state_key, 'stored', math.max(tonumber(stored), tonumber(highest_order_number)))

local changed = false
local function give_back(quantity, variant, buyer)
  returns, changed = returns + 1, true
  if redis.call('HINCRBY', state_key, 'remaining:' .. variant, quantity) == quantity then
    redis.call('HINCRBY', state_key, 'round:' .. variant, 1)
  end
  local held, listed = string.match(redis.call('HGET', buyers_key, buyer) or '0 0', '^(%d+) %d+(.*)$')
  redis.call('HSET', buyers_key, buyer, string.format('%d %d', math.max(0, held - quantity), won + returns) .. listed)
  return string.format('%d', returns)
end

local changes, ids = {}, {}
for i = last_entry_argument + 1, #ARGV do
  local id, new_state, overbooked, pay_by_ms, payment_url = string.match(ARGV[i], '^(%S+) (%S+) (%d) (%d+) (%S*)$')
  table.insert(changes, {id, new_state, overbooked, pay_by_ms, payment_url})
  table.insert(ids, id)
end

local records, writes = #ids > 0 and redis.call('HMGET', orders_key, unpack(ids)) or {}, {}
for i, change in ipairs(changes) do
  local id, new_state, overbooked, pay_by_ms, payment_url = unpack(change)
  local old_state, quantity, created_ms, variant, buyer =
    string.match(records[i] or '', '^(%S+) (%d+) (%d+) (%S*) %d+ %d+ %S* (.+)$')
  local old_rank, new_rank = RANK[old_state or ''], RANK[new_state]
  if old_rank and new_rank > old_rank then
    local returned = '0'
    if old_rank <= QUEUED and new_rank > QUEUED then
      queued = queued - 1
    end
    if overbooked == '1' then
      redis.call('HSETNX', state_key, 'stopped', 'the database had to refuse an order that Redis accepted')
      changed = true
    elseif new_rank == CLOSED then
      returned = give_back(tonumber(quantity), variant, buyer)
    end
    local record = {new_state, quantity, created_ms, variant, pay_by_ms, returned, payment_url, buyer}
    table.insert(writes, id)
    table.insert(writes, table.concat(record, ' '))
  end
end
if #writes > 0 then
  redis.call('HSET', orders_key, unpack(writes))
  redis.call('HSET', state_key, 'returns', returns, 'queued', queued)
end
if entry_count > 0 then
  -- Entries are deleted by id, because trimming the stream would also remove those that are not yet acknowledged.
  redis.call('XACK', stream_key, group, unpack(ARGV, FIRST_ENTRY_ARGUMENT, last_entry_argument))
  redis.call('XDEL', stream_key, unpack(ARGV, FIRST_ENTRY_ARGUMENT, last_entry_argument))
end
if changed then
  redis.pcall('PUBLISH', channel, sale_id)
end
return 'ok'
