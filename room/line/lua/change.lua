-- Changes what a place in a sale's room wants. A pass changes only to what nobody else is waiting for.
--
-- ARGV[13…15] the place's epoch, its number and its pass's id, of which one may be 0
-- ARGV[16…18] the quantity, the variant and the buyer
--
-- The result is one of the refusals below, "pass RECORD", or "place number revision quantity variant".

local BUYER_LIMIT, GONE, NOT_ENOUGH, TOO_OFTEN = -4, -5, -6, -7
-- A pass has its slot already, so it yields to no place whose address is barred.
local ANY_BAND = -1

local epoch, number, id, quantity, variant, buyer = unpack(ARGV, room.FIRST_ARGUMENT)
number, quantity = tonumber(number), tonumber(quantity)

local function can_swap(pass)
  local own = pass.variant == variant and pass.quantity or 0
  return quantity <= own or quantity - own <= room.units(variant) and not room.someone_waits(ANY_BAND)
end

local function change()
  if tonumber(epoch) ~= room.state.epoch then return GONE end
  local pass = room.pass(id) or room.pass_of_number(number)
  if pass and room.is_spent(pass) or not pass and room.is_closed(number) then return GONE end
  if not room.allows(buyer, redis.call('HGET', room.keys.sale_buyers, buyer), quantity) then return BUYER_LIMIT end
  local revision = (room.changed_want(number) or 0) + 1
  if revision > MAX_WANT_CHANGES then return TOO_OFTEN end

  if pass and can_swap(pass) then
    room.swap_units(pass, variant, quantity)
  elseif pass and pass.collected then
    return NOT_ENOUGH
  elseif pass then
    room.end_pass(pass, true)
  end
  if number > room.state.base then room.change_want(number, revision, quantity, variant) end
  if pass and pass.collected then return 'pass ' .. room.describe(pass) end
  return string.format('place %d %d %d %s', number, revision, quantity, variant)
end

return room.reply({change()})
