-- Applies an operator's change, if there is one, and tells what an operator is shown.
--
-- ARGV[13,14] "paused" and 0 or 1; "capacity" and a number; "message" and a text; or nothing
--
-- The result is {capacity, passes so far, places called, places given up, places that have had time to show up, and
-- each gateway's count of those present…}.

local s, setting, value = room.state, unpack(ARGV, room.FIRST_ARGUMENT)
if setting == 'message' then
  room.message = value
  redis.call('HSET', room.keys.state, 'message', value)
elseif setting then
  s[setting] = tonumber(value)
end
room.expire()
return room.reply({room.capacity(), s.admitted, s.called, s.gave_up, s.settled, unpack(redis.call('HVALS', room.keys.census))})
