-- Marks orders that journals have handed in, and that need no place among the sale's own keys.
--
-- KEYS     state, found
-- ARGV[1…] their ids
--
-- Returns "ok".

local found_key = KEYS[2]

write_even_when_full(found_key)
for _, id in ipairs(ARGV) do
  -- Its journal takes the mark away, and a second worker must not put it back.
  if redis.call('HEXISTS', found_key, id) == 1 then
    redis.call('HSET', found_key, id, '')
  end
end
return 'ok'
