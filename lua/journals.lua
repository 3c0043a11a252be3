-- Reads the list of journals, with the time on the server that holds it.
--
-- KEYS[1]  the list of journals
--
-- Returns the time in Unix milliseconds, then pairs of a journal's id and its line.

local clock_s, clock_us = unpack(redis.call('TIME'))
local reply = redis.call('HGETALL', KEYS[1])
table.insert(reply, 1, string.format('%d', clock_s * 1000 + math.floor(clock_us / 1000)))
return reply
