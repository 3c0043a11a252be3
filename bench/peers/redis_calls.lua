-- Calls Redis on pooled connections. It writes the protocol by hand, because a general client makes an object for each
-- request and encodes the constant parts of a command again for each call.

local tcp, byte, sub, tonumber = ngx.socket.tcp, string.byte, string.sub, tonumber

local INTEGER, STRING = byte(":"), byte("$")

local calls = {}

-- Encodes one argument of a command.
function calls.argument(text)
  return "$" .. #text .. "\r\n" .. text .. "\r\n"
end

local argument = calls.argument

local function hex(bytes)
  return (bytes:gsub(".", function(char) return string.format("%02x", byte(char)) end))
end

-- Reads a script, and encodes the start of its calls, which never changes.
function calls.script(path, keys, arguments)
  local file = assert(io.open(path))
  local source = file:read("*a")
  file:close()
  local length, key_count = "*" .. (3 + keys + arguments) .. "\r\n", argument(tostring(keys))
  return {
    by_hash = length .. argument("EVALSHA") .. argument(hex(ngx.sha1_bin(source))) .. key_count,
    by_source = length .. argument("EVAL") .. argument(source) .. key_count,
  }
end

-- The caller gives the socket back to the pool with setkeepalive.
function calls.connect(port)
  local socket = tcp()
  assert(socket:connect("127.0.0.1", port))
  return socket
end

local function number_in(line)
  return assert(byte(line) == INTEGER and tonumber(sub(line, 2)), line)
end

local INCR, EXPIRE, NX = "*2\r\n" .. argument("INCR"), "*4\r\n" .. argument("EXPIRE"), argument("NX")

-- Counts a request in a fixed window, the cheapest limiter that Redis can run. The window's seconds come encoded.
-- Two commands in one write cost Redis less than a script. NX, which needs Redis 7, leaves a running window as it is.
function calls.count(socket, key, window)
  key = argument(key)
  assert(socket:send(INCR .. key .. EXPIRE .. key .. window .. NX))
  local count = number_in(assert(socket:receive()))
  number_in(assert(socket:receive()))
  return count
end

-- Runs a script with its encoded keys and arguments. The result must be a number, or a string of one line.
function calls.run(socket, script, encoded)
  assert(socket:send(script.by_hash .. encoded))
  local line = assert(socket:receive())
  if sub(line, 1, 9) == "-NOSCRIPT" then
    assert(socket:send(script.by_source .. encoded))
    line = assert(socket:receive())
  end
  if byte(line) == STRING then
    return assert(socket:receive())
  end
  return number_in(line)
end

return calls
