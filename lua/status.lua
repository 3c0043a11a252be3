-- Reads a sale's whole status at one moment. Once the end has passed it records that fact, so that "ended"
-- stays true even if Redis's clock is set back, and gateways may rely on it.
--
-- KEYS     state, orders, buyers, winners, stream, unreadable
--
-- Returns the state hash as a flat list, with "backlog" and "unreadable" added; empty when Redis lacks the sale.

local state_key, stream_key, unreadable_key = KEYS[1], KEYS[5], KEYS[6]

server.notice_move(state_key)
local epoch, ends_at_ms, ended = unpack(redis.call('HMGET', state_key, 'epoch', 'ends_at', 'ended'))
if not epoch then
  return {}
end
local clock_s, clock_us = unpack(redis.call('TIME'))
local now_ms = clock_s * 1000 + math.floor(clock_us / 1000)
if ends_at_ms and ended ~= '1' and now_ms >= tonumber(ends_at_ms) then
  write_even_when_full(state_key)
  redis.call('HSET', state_key, 'ended', '1')
end

local fields = redis.call('HGETALL', state_key)
for name, key in pairs({backlog = stream_key, unreadable = unreadable_key}) do
  table.insert(fields, name)
  table.insert(fields, string.format('%d', redis.call('XLEN', key)))
end
return fields
