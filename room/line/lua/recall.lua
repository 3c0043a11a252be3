-- A gateway that finds Redis in another era tells what it knew last. If that is more than Redis has, the gateway gets
-- a lease, sends its passes and its marks of places with refill.lua, and calls this again to finish.
--
-- ARGV[13]    the gateway's id
-- ARGV[14]    "begin" or "finish"
-- ARGV[15]    the era in which the gateway found Redis
-- ARGV[16…18] the gateway's seed, message and losses
-- ARGV[19…]   names and values of its figures: those of a reply, and
--             applied    the count of events that its passes and marks reflect
--             had_line   1 if somebody waited, or a draw was to come
--             wait_ms    how long such a line's places need to ask again
--             own_file   the capacity that its file had
--
-- The result is {what to do next, whether the passes are wanted, whether the marks are, whether the places behind the
-- draw and the chances are, the highest number that can be the gateway's}.

local AGAIN, DONE, REFILL = 0, 1, 2
-- A room that was begun empty gives way for this long to one that a gateway remembers.
local YOUNG_MS = 30000
-- Gateways that are running come back within this time.
local OTHERS_MS = 2000
local STEERING = {steered_at = true, paused = true, capacity = true, capacity_at = true, message = true}
local COUNTS = {'admitted', 'called', 'gave_up', 'refused', 'put_back', 'waited_at'}

local max, s, now_ms, first = math.max, room.state, room.now_ms, room.FIRST_ARGUMENT
local gateway, step, era = ARGV[first], ARGV[first + 1], tonumber(ARGV[first + 2])
local its = {seed = ARGV[first + 3], message = ARGV[first + 4], losses = ARGV[first + 5]}
for i = first + 6, #ARGV, 2 do its[ARGV[i]] = tonumber(ARGV[i + 1]) end

local function is_unused(figures) return figures.admitted == 0 and figures.waited_at == 0 end

local function its_epoch_wins()
  if is_unused(s) or is_unused(its) then return is_unused(s) and (its.epoch < s.epoch or not is_unused(its)) end
  if now_ms - max(its.epoch, s.epoch) < YOUNG_MS then return its.epoch < s.epoch end
  -- Redis has just been given a room, or has gone back to one, that was in use before the gateway's was.
  return room.is_settling() and its.at > s.alive_at
end

local function take_steering()
  if its.steered_at > s.steered_at then
    for name in pairs(STEERING) do s[name] = its[name] end
  end
  if its.capacity_at == s.capacity_at then room.mark_file(its.own_file) end
end

local function take_line()
  room.end_line(its.base)
  s.taken, s.pending, s.draw_at, s.wanted_at = max(s.taken, its.base), its.pending, its.draw_at, now_ms
  s.drawn_at, s.window, s.window_from, s.early = its.drawn_at, its.window, its.window_from, its.early * its.pending
end

local function take_epoch()
  local kept = {era = true, server = true, active_at = true}
  for name in pairs(STEERING) do kept[name] = true end
  room.clear(kept)
  room.await_news()
  s.epoch, s.file_capacity, s.lost_at = its.epoch, its.own_file, now_ms
  s.losses, s.skipped = its.losses, its.skipped
  take_line()
  room.begin_era(its.taken)
end

-- Returns the highest number that is not void. The skip can grow only while no new number has been given out.
local function take_numbers(issued_to)
  local whole, known, skipped_to, before = room.last_loss()
  if not known or its.taken <= known then return its.taken end
  s.lost_at = s.era_at
  if issued_to > max(skipped_to, s.base) then return math.min(its.taken, skipped_to) end
  if s.pending == 1 and s.early == skipped_to - s.base then s.early = 0 end
  s.losses, s.skipped = before, s.skipped - (skipped_to - known)
  room.add_loss(whole, its.taken)
  return its.taken
end

local function has_lost_draw()
  return its.base == s.base and its.seed ~= '' and s.seed == '' and (s.pending == 0 or now_ms >= s.draw_at)
end

local function finish()
  if has_lost_draw() then
    s.pending, s.early, s.drawn_at, s.seed = 0, its.early, its.drawn_at, its.seed
    room.reset_fronts()
  end
  if its.applied > s.known then
    s.known, s.known_pass = its.applied, its.last_pass
    room.break_log(its.applied)
  end
  if its.base == s.base and its.seed == s.seed then
    for _, name in ipairs({'front', 'front_first', 'front_last'}) do s[name] = max(s[name], its[name]) end
  end
  if its.tokens_at > s.tokens_at then s.tokens, s.tokens_at = its.tokens, its.tokens_at end
  s.restorer, s.lease_until = '', 0
  return {DONE}
end

local function begin()
  take_steering()
  local is_first, issued_to = s.lease_until > 0 and s.restorer == '', s.taken
  if its.epoch ~= s.epoch then
    if not its_epoch_wins() then return {DONE} end
    take_epoch()
    issued_to = s.taken
  elseif its.base > s.base then
    take_line()
  end
  local highest, passes, late = take_numbers(issued_to), its.applied > s.known, has_lost_draw()
  for _, name in ipairs(COUNTS) do s[name] = max(s[name], its[name]) end
  s.alive_at = max(s.alive_at, its.at)
  if passes or late then s.lost_at = s.era_at end
  if its.had_line == 1 then
    s.waited_at = max(s.waited_at, s.era_at)
    if is_first then s.resumes_at = max(s.resumes_at, now_ms + math.min(its.wait_ms, OTHERS_MS)) end
    if s.lost_at == s.era_at then s.resumes_at = max(s.resumes_at, s.era_at + its.wait_ms) end
  end
  if not passes and not late then return finish() end
  if late then
    redis.call('UNLINK', room.keys.late, room.keys.chances)
    s.pending, s.early, s.drawn_at, s.draw_at = 1, its.early, 0, math.min(its.draw_at, now_ms)
  end
  room.lease(gateway)
  return {REFILL, passes and 1 or 0, passes and its.base == s.base and 1 or 0, late and 1 or 0, highest}
end

local leased_to_another = s.restorer ~= '' and s.restorer ~= gateway and now_ms < s.lease_until
if era ~= s.era or leased_to_another or step == 'finish' and s.restorer ~= gateway then return room.reply({AGAIN}) end
return room.reply(step == 'begin' and begin() or finish())
