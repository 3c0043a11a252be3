-- Makes the stream's consumer group. It is a script because Redis refuses XGROUP CREATE when it is out of memory.
--
-- KEYS     state, orders, buyers, winners, stream
-- ARGV[1]  the consumer group
--
-- Returns "ok", also when the group exists already or the stream does not.

local state_key, stream_key = KEYS[1], KEYS[5]
local group = ARGV[1]

if redis.call('EXISTS', stream_key) == 1 then
  write_even_when_full(state_key)
  local created = redis.pcall('XGROUP', 'CREATE', stream_key, group, '0')
  if type(created) == 'table' and created.err and not string.find(created.err, 'BUSYGROUP') then
    return created
  end
end
return 'ok'
