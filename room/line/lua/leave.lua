-- Gives up a batch of places or passes.
--
-- ARGV[13…] one each: "epoch number pass", where the number or the pass's id may be 0

local s = room.state
for i = room.FIRST_ARGUMENT, #ARGV do
  local epoch, number, id = string.match(ARGV[i], '^(%d+) (%d+) (%d+)')
  if tonumber(epoch) == s.epoch and room.end_place(tonumber(number), room.pass(id)) then
    s.gave_up = s.gave_up + 1
  end
end
return room.reply({})
