-- Tells one Redis process from another. lua.Source puts this before each script that uses it, so no comment here may
-- share a line with code.

local server = {}

-- Where INFO is withheld, the address of a table stands in. It differs between two processes too.
function server.id()
  local info = redis.pcall('INFO', 'server')
  return type(info) == 'string' and string.match(info, 'run_id:(%x%x%x%x%x%x%x%x+)') or string.sub(tostring(string), 8)
end

-- Stops a sale that was last known to be whole on another process, since this one may lack its latest orders.
-- Returns this process's id.
function server.notice_move(state_key)
  local id = server.id()
  local epoch, whole_on, moved = unpack(redis.call('HMGET', state_key, 'epoch', 'server', 'moved'))
  if epoch and not moved and whole_on ~= id then
    write_even_when_full(state_key)
    if whole_on then
      redis.call('HSET', state_key, 'moved', 1)
      redis.call('HSETNX', state_key, 'stopped', 'moved')
    else
      redis.call('HSET', state_key, 'server', id)
    end
  end
  return id
end
