-- Names the present call for a sale's orders. The name changes whenever Redis may have lost what journals have handed
-- in since: with a flush, on another server, and with a new epoch.
--
-- KEYS     state, found
-- ARGV[1]  a new name, in case there is none
-- ARGV[2]  how long Redis keeps it, in milliseconds
--
-- Returns the name.

local state_key, found_key = unpack(KEYS)
local new_name, keep_ms = unpack(ARGV)

local id = server.notice_move(state_key)
write_even_when_full(found_key)
redis.call('HSETNX', found_key, 'call', new_name)
redis.call('PEXPIRE', found_key, keep_ms)
return redis.call('HGET', found_key, 'call') .. ' ' .. id
