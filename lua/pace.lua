-- Grants up to a wanted number of turns under a rate that all workers share.
--
-- KEYS[1]  the time at which the bucket is full again, in microseconds
-- ARGV[1]  microseconds between two turns (may have a fraction)
-- ARGV[2]  most turns that can be saved up
-- ARGV[3]  turns wanted
--
-- Returns the number of turns granted, which may be 0.

local bucket_key = KEYS[1]
local interval_us, burst, wanted = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local clock_s, clock_us = unpack(redis.call('TIME'))
local now_us = clock_s * 1000000 + clock_us

local full_at_us = tonumber(redis.call('GET', bucket_key)) or now_us
local owed_us = math.max(0, full_at_us - now_us)
local granted = math.max(0, math.min(wanted, math.floor(burst - owed_us / interval_us)))
if granted > 0 then
  owed_us = math.ceil(owed_us + granted * interval_us)
  redis.call('SET', bucket_key, string.format('%.0f', now_us + owed_us), 'PX', math.ceil(owed_us / 1000) + 1000)
end
return granted
