-- Applies an operator's change, if there is one, and tells what an operator is shown.
--
-- ARGV[13,14] "paused" and 0 or 1; "capacity" and a number; "message" and a text; or nothing
--
-- The result is {capacity, places that have had time to show up, the address that most refused or put back places may
-- come from, how many surely do, and each gateway's count of those present…}.

local s, setting, value = room.state, unpack(ARGV, room.FIRST_ARGUMENT)
if setting then
  s[setting] = setting == 'message' and value or tonumber(value)
  room.note_steering()
end
if setting == 'capacity' then
  s.capacity_at = room.now_ms
  room.note_file()
end
room.expire()
return room.reply({room.capacity(), s.settled, s.crowded, s.crowd_count, unpack(redis.call('HVALS', room.keys.census))})
