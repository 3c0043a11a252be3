-- Replaces the buyers of entries by their aliases. One that has changed since its erasure is the buyer's own again.
--
-- KEYS     the sale's state, and its raffle's state and entries
-- ARGV[1…] pairs of an alias and the revision of its entry
--
-- Returns "ok", or "missing" while the raffle is being filled, perhaps from rows that were read before the erasure.

local raffle_key, entries_key = KEYS[2], KEYS[3]

if redis.call('HGET', raffle_key, 'server') ~= server.id() then return 'missing' end
write_even_when_full(raffle_key)
for i = 1, #ARGV, 2 do
  local alias, record = ARGV[i], redis.call('HGET', entries_key, ARGV[i]) or ''
  local before_buyer, revision = string.match(record, '^((%d+) %d+ %S+ %d+ %S+ %S* )')
  if revision == ARGV[i + 1] then redis.call('HSET', entries_key, alias, before_buyer .. alias) end
end
return 'ok'
