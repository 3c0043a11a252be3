-- Reads fields of a sale's state, after making sure that the sale is stopped if it has moved to another server.
--
-- KEYS     state
-- ARGV[1…] the fields
--
-- Returns their values, and then the server's id.

local state_key = KEYS[1]

local id = server.notice_move(state_key)
local values = redis.call('HMGET', state_key, unpack(ARGV))
values[#ARGV + 1] = id
return values
