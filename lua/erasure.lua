-- Finds what a buyer bought before being erased. lua.Source puts this before each script that uses it, so no comment
-- here may share a line with code.

local erasure = {}

-- The same as sale.ErasureKey.Alias. pads is the field erasure_pads of the sale's state.
-- The loop turns hex digits into bytes, in a fraction of the time that gsub takes.
function erasure.alias(pads, buyer)
  local LETTER_A = 97
  local bytes = {string.byte(redis.sha1hex(string.sub(pads, 1, 64) .. buyer), 1, 40)}
  for i = 1, 20 do
    local high, low = bytes[2 * i - 1], bytes[2 * i]
    bytes[i] = 16 * (high - (high < LETTER_A and 48 or 87)) + low - (low < LETTER_A and 48 or 87)
  end
  local inner = string.char(unpack(bytes, 1, 20))
  return 'erased:' .. redis.sha1hex(string.sub(pads, 65) .. inner)
end

-- Returns the units that the buyer's erased orders hold, and when such units last came back, in Unix milliseconds.
function erasure.holding(pads, buyers_key, buyer)
  local alias = erasure.alias(pads, buyer)
  local holding, freed_ms = unpack(redis.call('HMGET', buyers_key, alias, 'freed\n' .. alias))
  return tonumber(string.match(holding or '0', '^%d+')), tonumber(freed_ms) or 0
end
