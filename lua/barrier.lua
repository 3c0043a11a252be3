-- Makes a write for WAIT to wait for. It is a script because Redis refuses SET when it is out of memory.
--
-- KEYS[1]  the barrier
--
-- Returns "OK".

local barrier_key = KEYS[1]

redis.call('DEL', barrier_key)
return redis.call('SET', barrier_key, 1, 'EX', 60)
