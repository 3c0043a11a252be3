-- Brings a sale's terms, totals and pause up to a revision from the database. Values are absolute, so a repeat
-- changes nothing. A change that lets a variant sell again starts its next round: resuming a paused sale, extending
-- one that has ended, or adding units to a variant that is sold out.
--
-- KEYS     state, orders, buyers, winners, stream, unreadable, and the state of the sale's room
-- ARGV[1]  the channel on which gateways hear of changes
-- ARGV[2]  the sale's id
-- ARGV[3]  the epoch
-- ARGV[4]  the revision
-- ARGV[5]  "1" to refuse if the sale has opened
-- ARGV[6]  "1" if the sale is paused
-- ARGV[7]  starts_at, in Unix milliseconds
-- ARGV[8]  ends_at, in Unix milliseconds
-- ARGV[9…13] per_buyer, max_queued, the base price, currency, and all terms as JSON
-- ARGV[14]   "1" if the sale has a room
-- ARGV[15]   the features that a node needs to sell it, between spaces
-- ARGV[16]   the key of erased buyers, as erasure.lua takes it, or nothing if the sale has none
-- ARGV[17]   when its raffle opens, in Unix milliseconds, or nothing if it has none
-- ARGV[18…]  for each variant its id, its total, and its price unless that is the base price
--
-- Returns "ok", "missing", "fenced" (another epoch), "opened", or "sold N" when N units of a variant are
-- taken or set aside and its total would be less.

local FIRST_VARIANT_ARGUMENT = 18
local SALE_KEYS = 6

local state_key, room_key = KEYS[1], KEYS[SALE_KEYS + 1]
local channel, sale_id, epoch, revision, only_before_opening, paused, starts_at_ms, ends_at_ms,
  per_buyer, max_queued, price, currency, terms_json, has_room, needs, erasure_pads, entries_open_at_ms =
  unpack(ARGV, 1, FIRST_VARIANT_ARGUMENT - 1)

local old_epoch, old_revision, old_starts_at_ms, old_ends_at_ms, old_paused, old_ended, won =
  unpack(redis.call('HMGET', state_key, 'epoch', 'revision', 'starts_at', 'ends_at', 'paused', 'ended', 'won'))
if not old_epoch then return 'missing' end
if old_epoch ~= epoch then return 'fenced' end
if tonumber(old_revision) >= tonumber(revision) then return 'ok' end

local clock_s, clock_us = unpack(redis.call('TIME'))
local now_ms = clock_s * 1000 + math.floor(clock_us / 1000)
if only_before_opening == '1' and (won ~= '0' or (old_starts_at_ms and now_ms >= tonumber(old_starts_at_ms))) then
  return 'opened'
end

local had_ended = old_ended == '1' or (old_ends_at_ms and now_ms >= tonumber(old_ends_at_ms))
local extended = had_ended and ends_at_ms ~= old_ends_at_ms and now_ms < tonumber(ends_at_ms)
local reopened = extended or (old_paused == '1' and paused ~= '1')

local writes = {
  'revision', revision, 'paused', paused, 'starts_at', starts_at_ms, 'ends_at', ends_at_ms, 'per_buyer', per_buyer,
  'max_queued', max_queued, 'price', price, 'currency', currency, 'terms', terms_json,
  'ended', (had_ended and not extended) and '1' or '0', 'expires_at', '0', 'room', has_room, 'needs', needs,
  'entries_open_at', entries_open_at_ms,
}
local function write(field, value)
  table.insert(writes, field)
  table.insert(writes, value)
end
if erasure_pads ~= '' then write('erasure_pads', erasure_pads) end
for i = FIRST_VARIANT_ARGUMENT, #ARGV, 3 do
  local variant, total_text, own_price = ARGV[i], ARGV[i + 1], ARGV[i + 2]
  local old_total, old_remaining, old_round, old_price = unpack(redis.call('HMGET', state_key,
    'total:' .. variant, 'remaining:' .. variant, 'round:' .. variant, 'price:' .. variant))
  local total, remaining, round = tonumber(total_text), tonumber(old_remaining) or 0, tonumber(old_round)
  local sold = (tonumber(old_total) or 0) - remaining
  local lowered = total < (tonumber(old_total) or 0)
  local set_aside = lowered and tonumber(redis.call('HGET', room_key, 'held:' .. variant)) or 0
  if sold + set_aside > total then
    return string.format('sold %d', sold + set_aside)
  end
  if not round then
    round = 1
  elseif reopened or (remaining <= 0 and total > sold) then
    round = round + 1
  end
  if remaining > 0 and total - sold > remaining then
    write('refilled:' .. variant, string.format('%d', now_ms)) -- see purchase.lua
  end
  if own_price ~= (old_price or '') then
    write('price:' .. variant, own_price)
  end
  write('total:' .. variant, total_text)
  write('remaining:' .. variant, string.format('%d', total - sold))
  write('round:' .. variant, string.format('%d', round))
end

write_even_when_full(state_key)
-- The fields are written in pieces, because unpack fails on a list that is too long for Lua's stack.
for i = 1, #writes, 1000 do
  redis.call('HSET', state_key, unpack(writes, i, math.min(i + 999, #writes)))
end
for i = 1, SALE_KEYS do
  redis.call('PERSIST', KEYS[i])
end
redis.pcall('PUBLISH', channel, sale_id)
return 'ok'
