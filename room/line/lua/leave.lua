-- Gives up a batch of places or passes.
--
-- ARGV[13…] one each: "epoch number pass", where the number or the pass's id may be 0

local s = room.state
for i = room.FIRST_ARGUMENT, #ARGV do
  local epoch, number, id = string.match(ARGV[i], '^(%d+) (%d+) (%d+)')
  if tonumber(epoch) == s.epoch then
    number = tonumber(number)
    local pass = room.pass(id) or room.pass_of_number(number)
    if pass then
      room.end_pass(pass, not pass.collected)
    end
    if not room.is_closed(number) then
      room.set_closed(number, true)
      s.gave_up = s.gave_up + 1
    end
  end
end
return room.reply({})
