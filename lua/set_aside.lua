-- Moves an entry that a worker cannot read to a stream of its own, so that it does not hold up the others. That
-- stream keeps its newest 10,000 entries. Dropping an older one loses no order, which stays in the orders hash.
--
-- KEYS     state, orders, buyers, winners, stream, unreadable
-- ARGV[1]  the consumer group
-- ARGV[2]  the entry's id
--
-- Returns "ok".

local stream_key, unreadable_key = KEYS[5], KEYS[6]
local group, entry_id = unpack(ARGV)

local entry = unpack(redis.call('XRANGE', stream_key, entry_id, entry_id))
-- These two come first, because a Redis that is out of memory lets a script run whole after such a write.
redis.call('XACK', stream_key, group, entry_id)
redis.call('XDEL', stream_key, entry_id)
if entry then
  local _, fields = unpack(entry)
  redis.call('XADD', unreadable_key, 'MAXLEN', 10000, '*', unpack(fields))
end
return 'ok'
