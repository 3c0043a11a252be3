-- Lists a journal, or renews its line. The line says when the journal was heard, and since when it has been compared
-- with Redis, both in Unix milliseconds. A time that another server gave out counts for nothing.
--
-- KEYS[1]  the list of journals
-- ARGV[1]  the journal's id
-- ARGV[2]  what this script returned before the journal's latest comparison began
-- ARGV[3]  the rest of the line, as JSON
--
-- Returns the time and the server's id.

local journals_key = KEYS[1]
local journal, began, details = unpack(ARGV)

local clock_s, clock_us = unpack(redis.call('TIME'))
local now_ms_text, id = string.format('%d', clock_s * 1000 + math.floor(clock_us / 1000)), server.id()
local began_ms_text, began_on = string.match(began, '^(%d+) (.+)$')

write_even_when_full(journals_key)
local compared_ms_text = began_on == id and began_ms_text or '0'
redis.call('HSET', journals_key, journal, now_ms_text .. ' ' .. compared_ms_text .. ' ' .. details)
return now_ms_text .. ' ' .. id
