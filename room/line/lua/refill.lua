-- Takes back a part of what a gateway knows, between its two calls of recall.lua.
--
-- ARGV[13,14] the gateway's id, and the era in which it has the lease
-- ARGV[15]    what the items are:
--             closed, missed, late   offsets of bits that are set in that bitmap
--             chances:N              indexes of the places that have those chances
--             ended                  "id back_in_line", of passes that Redis has and that have ended since
--             passes                 "sure_until_ms life_ms RECORD address"
-- ARGV[16…]   the items
--
-- The result is {1}, or {0} if the gateway has lost the lease.

-- A visitor who is inside has this long to make a request, and one whose pass comes back later has gone on without it.
local COME_BACK_MS = 30000

local s, now_ms, first = room.state, room.now_ms, room.FIRST_ARGUMENT
local gateway, era, kind = ARGV[first], tonumber(ARGV[first + 1]), ARGV[first + 2]
if era ~= s.era or s.restorer ~= gateway then return room.reply({0}) end
room.lease(gateway)

local function end_pass(item)
  local id, back_in_line = string.match(item, '^(%d+) (%d)$')
  local pass = room.pass(id)
  if pass then room.end_pass(pass, back_in_line == '1') end
end

-- One gateway's passes fit into an empty room, even under a capacity that was lowered. Beside others they need free slots.
local function fits(pass)
  if s.known == 0 and s.known_pass == 0 and s.last_pass <= s.era_at * 1000 then return true end
  return now_ms < s.era_at + COME_BACK_MS and room.free_slots() > 0 and pass.quantity <= room.units(pass.variant)
    and not room.pass_of_number(pass.number) and not room.pass_of_holder(pass.holder)
end

-- The gateway may have seen the pass's buyer choose another variant or quantity, which Redis has forgotten.
local function follow_want(present, pass)
  local own = present.variant == pass.variant and present.quantity or 0
  if own ~= pass.quantity and pass.quantity - own <= room.units(pass.variant) and not room.is_spent(present) then
    room.swap_units(present, pass.variant, pass.quantity)
  end
end

local function add_pass(item)
  local sure_until_ms, life_ms, record, address = string.match(item, '^(%d+) (%d+) (.*) (%S+)$')
  local pass = room.parse_pass(record)
  local present = room.pass(string.format('%d', pass.id))
  pass.address = address
  if present and present.collected then
    if pass.collected then follow_want(present, pass) end
    return room.move_deadline(present, 0, pass.collected and pass.ends_ms or 0)
  elseif present then
    room.end_pass(present)
  elseif pass.id <= s.known_pass or not fits(pass) then
    return
  end
  room.occupy(pass)
  room.save(pass)
  local least_ms = pass.collected and now_ms + math.min(tonumber(life_ms), COME_BACK_MS) or s.resumes_at
  room.set_deadline(pass, math.max(tonumber(sure_until_ms), least_ms))
end

local function set_bit(offset) redis.call('SETBIT', room.keys[kind], offset, '1') end

local chances = tonumber(string.match(kind, '^chances:(%d+)$') or '')

local function set_chances(index) redis.call('SETRANGE', room.keys.chances, index, string.char(chances)) end

local take = kind == 'ended' and end_pass or kind == 'passes' and add_pass or chances and set_chances or set_bit
for i = first + 3, #ARGV do take(ARGV[i]) end
return room.reply({1})
