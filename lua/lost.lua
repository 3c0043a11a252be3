-- Finds orders that wait to be stored and have no stream entry, because somebody trimmed or deleted it.
-- Entries are in the order of their numbers, so every order before the oldest entry should be stored. "checked" is
-- the number up to which that is known, so each order is looked at once.
--
-- KEYS     state, orders, buyers, winners, stream
-- ARGV[1]  the consumer group
-- ARGV[2]  the most orders to look at
--
-- Returns {epoch, 1 if there are more to look at}, then the number, id and record of each such order.

local state_key, orders_key, _, winners_key, stream_key = unpack(KEYS)
local group, page = ARGV[1], tonumber(ARGV[2])

local revision, epoch, won, checked, stopped =
  unpack(redis.call('HMGET', state_key, 'revision', 'epoch', 'won', 'checked', 'stopped'))
if not revision or revision == '0' or stopped then
  return {0, 0}
end
checked = tonumber(checked) or 0

local last_due, before_oldest = tonumber(won), '+'
local oldest = unpack(redis.call('XRANGE', stream_key, '-', '+', 'COUNT', 1))
if oldest then
  local entry_id, fields = unpack(oldest)
  local _, entry = unpack(fields)
  -- An entry without a number is about to be set aside, and then the next one tells.
  last_due, before_oldest = (tonumber(string.match(entry, '^%d+ (%d+) ')) or 0) - 1, '(' .. entry_id
end
local ids = last_due > checked and redis.call('LRANGE', winners_key, checked, math.min(last_due, checked + page) - 1)
if not ids or #ids == 0 then
  return {tonumber(epoch), 0}
end

-- A record that is missing or garbled proves nothing, so it is returned too, and the caller cannot read it.
local STORED_STATES = {queued = true, confirmed = true, paid = true, failed = true, expired = true, cancelled = true}
local lost, stored_up_to = {}, checked
for i, record in ipairs(redis.call('HMGET', orders_key, unpack(ids))) do
  if not STORED_STATES[string.match(record or '', '^(%l+) ') or ''] then
    table.insert(lost, checked + i)
    table.insert(lost, ids[i])
    table.insert(lost, record or '')
  elseif #lost == 0 then
    stored_up_to = checked + i
  end
end

write_even_when_full(state_key)
redis.call('HSET', state_key, 'checked', stored_up_to)
if #lost > 0 then
  -- Redis 6.2 goes on offering a deleted entry that a worker had taken. The call fails if there is no group yet.
  for _, taken in ipairs(redis.pcall('XPENDING', stream_key, group, '-', before_oldest, page)) do
    redis.call('XACK', stream_key, group, (unpack(taken)))
  end
end
return {tonumber(epoch), checked + #ids < last_due and 1 or 0, unpack(lost)}
