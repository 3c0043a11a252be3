-- Brings a sale's terms, totals and pause up to a revision from the database. Values are absolute, so a repeat
-- changes nothing. Whatever lifts a reason for being closed starts the next round.
--
-- KEYS     state, orders, buyers, winners, stream, unreadable
-- ARGV[1]  the channel on which gateways hear of changes
-- ARGV[2]  the sale's id
-- ARGV[3]  the epoch
-- ARGV[4]  the revision
-- ARGV[5]  "1" to refuse if the sale has opened
-- ARGV[6]  "1" if the sale is paused
-- ARGV[7]  starts_at, in Unix milliseconds
-- ARGV[8]  ends_at, in Unix milliseconds
-- ARGV[9…13] per_buyer, max_queued, price, currency, and all terms as JSON
-- ARGV[14…]  pairs of a variant's id and its total
--
-- Returns "ok", "missing", "fenced" (another epoch), "opened", or "sold N" when N units of a variant are
-- taken and its total would be less.

local state = redis.call('HMGET', KEYS[1], 'epoch', 'revision', 'starts_at', 'ends_at', 'paused', 'ended', 'won')
if not state[1] then return 'missing' end
if state[1] ~= ARGV[3] then return 'fenced' end
if tonumber(state[2]) >= tonumber(ARGV[4]) then return 'ok' end

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if ARGV[5] == '1' and (state[7] ~= '0' or (state[3] and now >= tonumber(state[3]))) then
  return 'opened'
end

local had_ended = state[6] == '1' or (state[4] and now >= tonumber(state[4]))
local extended = had_ended and ARGV[8] ~= state[4] and now < tonumber(ARGV[8])
local reopened = extended or (state[5] == '1' and ARGV[6] ~= '1')

local writes = {
  'revision', ARGV[4], 'paused', ARGV[6], 'starts_at', ARGV[7], 'ends_at', ARGV[8], 'per_buyer', ARGV[9],
  'max_queued', ARGV[10], 'price', ARGV[11], 'currency', ARGV[12], 'terms', ARGV[13],
  'ended', (had_ended and not extended) and '1' or '0', 'expires_at', '0',
}
local function write(field, value)
  table.insert(writes, field)
  table.insert(writes, value)
end
for i = 14, #ARGV, 2 do
  local variant, total = ARGV[i], tonumber(ARGV[i + 1])
  local stock = redis.call('HMGET', KEYS[1], 'total:' .. variant, 'remaining:' .. variant, 'round:' .. variant)
  local remaining, round = tonumber(stock[2]) or 0, tonumber(stock[3])
  local sold = (tonumber(stock[1]) or 0) - remaining
  if sold > total then
    return string.format('sold %d', sold)
  end
  if not round then
    round = 1
  elseif reopened or (remaining <= 0 and total > sold) then
    round = round + 1
  end
  write('total:' .. variant, ARGV[i + 1])
  write('remaining:' .. variant, string.format('%d', total - sold))
  write('round:' .. variant, string.format('%d', round))
end

-- In pieces, since unpack cannot spread a long list.
for i = 1, #writes, 1000 do
  redis.call('HSET', KEYS[1], unpack(writes, i, math.min(i + 999, #writes)))
end
for _, key in ipairs(KEYS) do
  redis.call('PERSIST', key)
end
redis.pcall('PUBLISH', ARGV[1], ARGV[2])
return 'ok'
