-- Hands each of a batch of visitors the slot that is kept for their place. A repeat gets the same pass.
--
-- ARGV[13]  how long the pass lasts without a request, in milliseconds
-- ARGV[14…] one visitor each: "epoch number holder"
--
-- Each result is "pass RECORD", or "" if no slot is kept for that place.

local first = room.FIRST_ARGUMENT
local idle_ms, results = tonumber(ARGV[first]), {}
for i = first + 1, #ARGV do
  local epoch, number, holder = string.match(ARGV[i], '^(%d+) (%d+) (%S+)$')
  local pass = tonumber(epoch) == room.state.epoch and room.pass_of_number(tonumber(number))
  if pass and not pass.collected then
    -- A buyer can have passed at once while a place of an earlier line was still kept. One pass is enough.
    local other = holder ~= '-' and room.pass_of_holder(holder)
    if other then room.end_pass(other) end
    room.hand_over(pass, holder, idle_ms)
  end
  results[#results + 1] = pass and 'pass ' .. room.describe(pass) or ''
end
return room.reply(results)
