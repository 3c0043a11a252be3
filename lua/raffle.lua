-- The steps of the worker that runs a raffle. Each takes or renews the lease that keeps other workers away.
--
-- KEYS     the sale's state, and its raffle's state, entries, changes and draw
-- ARGV[1]  the channel on which gateways hear of changes
-- ARGV[2]  the sale's id
-- ARGV[3]  the worker
-- ARGV[4]  how long its lease lasts, in milliseconds
-- ARGV[5]  the generation that it takes Redis to have, or nothing for the steps that need none
-- ARGV[6]  the step, which is one of the functions below
-- ARGV[7…] the step's own
--
-- Returns "missing" when Redis lacks the sale, or "fenced" when another worker has the lease or Redis has another
-- generation. Otherwise the step's result, or "ok".

local sale_key, raffle_key, entries_key, changes_key, draw_key = unpack(KEYS)
local channel, sale_id, worker, lease_ms, its_generation, step = unpack(ARGV, 1, 6)

local server_id = server.notice_move(sale_key)
if (redis.call('HGET', sale_key, 'revision') or '0') == '0' then return 'missing' end
local clock_s, clock_us = unpack(redis.call('TIME'))
local now_ms = clock_s * 1000 + math.floor(clock_us / 1000)
local holder, leased_ms, generation, begun_on =
  unpack(redis.call('HMGET', raffle_key, 'holder', 'leased_at', 'generation', 'begun_on'))
if holder and holder ~= worker and math.abs(now_ms - leased_ms) < tonumber(lease_ms) then return 'fenced' end
if its_generation ~= '' and (its_generation ~= generation or begun_on ~= server_id) then return 'fenced' end
write_even_when_full(raffle_key)
redis.call('HSET', raffle_key, 'holder', worker, 'leased_at', string.format('%d', now_ms))

local steps = {}

-- Returns {1 if the raffle is whole on this server, 1 if the worker had the lease already, the time, generation, seed,
-- phase, revision, the revision up to which it is stored, and the first changes that are not}.
function steps.look(most)
  local whole_on, count, seed, phase, revision, stored =
    unpack(redis.call('HMGET', raffle_key, 'server', 'count', 'seed', 'phase', 'revision', 'stored'))
  local whole = whole_on == server_id and redis.call('HLEN', entries_key) == tonumber(count)
    and redis.call('LLEN', changes_key) == revision - stored
    and (phase == 'entering' or redis.call('EXISTS', draw_key) == 1)
  return {whole and 1 or 0, holder == worker and 1 or 0, now_ms, generation or '', seed or '', phase or '',
    revision or '', stored or '', redis.call('LRANGE', changes_key, 0, most - 1)}
end

-- Lets the buyers be answered whose changes are in the database.
function steps.acknowledge(revision)
  local stored = tonumber(redis.call('HGET', raffle_key, 'stored'))
  if tonumber(revision) <= stored then return end
  redis.call('LTRIM', changes_key, string.format('%d', revision - stored), -1)
  redis.call('HSET', raffle_key, 'stored', revision)
end

-- Keeps buyers away until the raffle has been filled anew.
function steps.freeze() redis.call('HDEL', raffle_key, 'server') end

function steps.begin(next_generation, seed, pads)
  redis.call('UNLINK', entries_key, changes_key, draw_key)
  redis.call('HDEL', raffle_key, 'server', 'revision', 'stored')
  redis.call('HSET', raffle_key, 'generation', next_generation, 'begun_on', server_id, 'seed', seed, 'pads', pads)
end

-- Takes pairs of an alias and a record.
function steps.fill(...) redis.call('HSET', entries_key, ...) end

function steps.open(revision, highest, phase)
  redis.call('HSET', raffle_key, 'server', server_id, 'phase', phase, 'revision', revision, 'stored', revision,
    'highest', highest, 'count', redis.call('HLEN', entries_key))
end

function steps.publish(draw) redis.call('SET', draw_key, draw) end

-- Tells gateways the phase, and opens the named variants to everybody. A recovery of the sale empties its state,
-- and so keeps all units for the list until this step has run again.
function steps.show(epoch, phase, seed_hash, ...)
  if redis.call('HGET', sale_key, 'epoch') ~= epoch then return 'fenced' end
  redis.call('HSET', raffle_key, 'phase', phase)
  redis.call('HSET', sale_key, 'phase', phase, 'seed_hash', seed_hash)
  for _, variant in ipairs({...}) do
    redis.call('HINCRBY', sale_key, 'releases', redis.call('HSETNX', sale_key, 'released:' .. variant, 1))
  end
  redis.pcall('PUBLISH', channel, sale_id)
end

function steps.renew() end

function steps.resign() redis.call('HDEL', raffle_key, 'holder') end

return steps[step](unpack(ARGV, 7)) or 'ok'
