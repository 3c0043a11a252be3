-- Adds one gateway's latest counts to a tally. A batch that is sent more than once is added only once.
--
-- KEYS[1]  hash: the counts, and for each gateway the stamp of its last batch
-- ARGV[1]  the gateway's field, which starts with @
-- ARGV[2]  the batch's stamp: Unix milliseconds, higher with each batch
-- ARGV[3]  how long an idle tally, or a silent gateway's stamp, is kept, in milliseconds
-- ARGV[4…] pairs of a field and the amount to add
--
-- Returns 1, or 0 if the batch had been added before.

local FIRST_COUNT_ARGUMENT = 4

local tally_key = KEYS[1]
local gateway, stamp_ms_text, keep_ms_text = unpack(ARGV, 1, 3)
local stamp_ms, keep_ms = tonumber(stamp_ms_text), tonumber(keep_ms_text)

local last_stamp_ms = redis.call('HGET', tally_key, gateway)
if last_stamp_ms and tonumber(last_stamp_ms) >= stamp_ms then
  return 0
end
redis.call('HSET', tally_key, gateway, stamp_ms_text)
for i = FIRST_COUNT_ARGUMENT, #ARGV, 2 do
  local field, amount = ARGV[i], ARGV[i + 1]
  redis.call('HINCRBY', tally_key, field, amount)
end
redis.call('PEXPIRE', tally_key, keep_ms_text)

-- A gateway adds a new field each time it starts. So that these do not pile up, its first batch also removes the
-- fields of gateways that have been silent for too long.
if not last_stamp_ms then
  local fields = redis.call('HGETALL', tally_key)
  for i = 1, #fields, 2 do
    local field, value = fields[i], fields[i + 1]
    if string.sub(field, 1, 1) == '@' and tonumber(value) < stamp_ms - keep_ms then
      redis.call('HDEL', tally_key, field)
    end
  end
end
return 1
