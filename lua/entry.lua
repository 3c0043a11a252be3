-- Reads, makes, changes or withdraws a batch of a raffle's entries. A change waits in a list until a worker has stored
-- it, and no buyer may be told of it before. A failed script is not rolled back, so everything is decided before the
-- first write.
--
-- KEYS     the sale's state, and its raffle's state, entries and changes
-- ARGV[1]  the channel on which workers hear that something waits to be stored
-- ARGV[2]  the sale's id
-- ARGV[3]  the most entries that a raffle takes
-- ARGV[4]  when the caller stops waiting, in Unix milliseconds
-- ARGV[5…] one request each: "order_prefix quantity chances variant buyer". A quantity of 0 withdraws, and - reads.
--
-- Returns nothing but {0} unless Redis is known to have all of the raffle. Otherwise {its generation, the revision up
-- to which it is stored, its phase}, and for each request one of the codes below or the entry's record:
-- "revision number order quantity chances variant buyer".

local NO_ENTRY, NOT_OPEN, CLOSED, FULL, BUYER_LIMIT, BUSY = 0, 1, 2, 3, 4, 5
local FIRST_REQUEST = 5
-- Changes pile up only while the database is away, and then none is answered.
local MAX_CHANGES = 10000

local sale_key, raffle_key, entries_key, changes_key = unpack(KEYS)
local arrivals_channel, sale_id, max_entries, deadline_ms = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])

local server_id = server.notice_move(sale_key)
local opens_at_ms, starts_at_ms, per_buyer, stopped, seed_hash =
  unpack(redis.call('HMGET', sale_key, 'entries_open_at', 'starts_at', 'per_buyer', 'stopped', 'seed_hash'))
local generation, whole_on, phase, count, highest, revision, stored, pads = unpack(redis.call('HMGET',
  raffle_key, 'generation', 'server', 'phase', 'count', 'highest', 'revision', 'stored', 'pads'))
count, highest, revision = tonumber(count), tonumber(highest), tonumber(revision)
if not starts_at_ms or stopped or whole_on ~= server_id or redis.call('HLEN', entries_key) ~= count then return {0} end

local clock_s, clock_us = unpack(redis.call('TIME'))
local now_ms = clock_s * 1000 + math.floor(clock_us / 1000)
local waiting = redis.call('LLEN', changes_key)
local refusal = (phase ~= 'entering' or now_ms >= tonumber(starts_at_ms)) and CLOSED
  or now_ms < (tonumber(opens_at_ms) or math.huge) and NOT_OPEN
  -- A change that was held up could undo a later one. And none is taken while the seed's hash is not to be seen.
  or (waiting >= MAX_CHANGES or now_ms > deadline_ms or not seed_hash) and BUSY

local records, writes, changes = {}, {}, {}

-- An entry lies under its buyer's alias, so that it can be found when the buyer is erased.
local function answer(order_prefix, quantity, wish, buyer)
  local alias = erasure.alias(pads, buyer)
  local record = records[alias] or redis.call('HGET', entries_key, alias)
  if quantity == '-' then return record or NO_ENTRY end
  local number, order, old_quantity, rest = string.match(record or '', '^%d+ (%d+) (%S+) (%d+) (.*)$')
  if old_quantity == quantity and (quantity == '0' or rest == wish .. buyer) then return record end
  if not record and quantity == '0' then return NO_ENTRY end
  if refusal then return refusal end
  if tonumber(quantity) > tonumber(per_buyer) then return BUYER_LIMIT end
  if not record then
    if highest >= max_entries then return FULL end
    count, highest = count + 1, highest + 1
    number, order = string.format('%d', highest), order_prefix .. string.format('%08x', highest)
  end
  revision = revision + 1
  record = string.format('%d ', revision) .. number .. ' ' .. order .. ' ' .. quantity .. ' ' .. wish .. buyer
  records[alias], changes[#changes + 1] = record, record
  table.insert(writes, alias)
  table.insert(writes, record)
  return record
end

local results = {generation, stored, phase}
for i = FIRST_REQUEST, #ARGV do
  results[#results + 1] = answer(string.match(ARGV[i], '^(%S*) (%S+) (%S+ %S* )(.+)$'))
end
if #changes > 0 then
  redis.call('HSET', entries_key, unpack(writes))
  redis.call('RPUSH', changes_key, unpack(changes))
  redis.call('HSET', raffle_key, 'count', count, 'highest', highest, 'revision', revision)
  if waiting == 0 then redis.pcall('PUBLISH', arrivals_channel, sale_id) end
end
return results
