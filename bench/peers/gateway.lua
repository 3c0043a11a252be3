-- A flash-sale gateway as it is usually built on nginx: one call to Redis for each limit, and one for the purchase.
-- A request takes one connection from the pool for all its calls.

-- A request runs only a few lines between two waits for a socket, so compiling them gains nothing and can cost time.
jit.off()

local calls = require("redis_calls")

local ngx, argument, connect, count, run = ngx, calls.argument, calls.connect, calls.count, calls.run

local gateway = {}
local port, take_script
local SECOND, MINUTE = argument("1"), argument("60")

local function problem(status, title, code, detail)
  local body = string.format('{"title":"%s","status":%d,"code":"%s","detail":"%s"}\n', title, status, code, detail)
  return {status = status, body = body}
end

local RATE_LIMITED = problem(429, "Too Many Requests", "rate_limited",
  "Too many requests. Retry-After says when to try again.")
local REFUSALS = {
  problem(409, "Conflict", "sold_out", "All units are sold."),
  problem(409, "Conflict", "buyer_limit_reached", "This buyer already has an order."),
}

function gateway.configure(redis_port, folder)
  port = redis_port
  take_script = calls.script(folder .. "take.lua", 3, 1)
end

local function answer(status, content_type, body)
  ngx.status = status
  ngx.header["Content-Type"] = content_type
  ngx.header["Content-Length"] = #body
  ngx.header["Cache-Control"] = "no-store"
  ngx.print(body)
end

local function refuse(refusal)
  answer(refusal.status, "application/problem+json", refusal.body)
  return ngx.exit(ngx.HTTP_OK)
end

function gateway.limit(per_minute)
  local redis = connect(port)
  local allowed = count(redis, "ip:" .. ngx.var.remote_addr, MINUTE) <= per_minute
  redis:setkeepalive()
  if not allowed then
    return refuse(RATE_LIMITED)
  end
end

function gateway.purchase(sale)
  local redis = connect(port)
  local order = count(redis, sale .. ":ip:" .. ngx.var.remote_addr, SECOND) <= 100
    and count(redis, sale .. ":all", SECOND) <= 1000000
    and run(redis, take_script, argument(sale .. ":stock") .. argument(sale .. ":buyers") .. argument(sale .. ":orders")
      .. argument(ngx.var.http_x_buyer))
  redis:setkeepalive()
  if type(order) ~= "string" then
    return refuse(REFUSALS[order] or RATE_LIMITED)
  end
  ngx.header["Location"] = "/_flash/sales/" .. sale .. "/orders/" .. order
  return answer(202, "application/json", '{"id":"' .. order .. '","sale_id":"' .. sale
    .. '","variant":"","quantity":1,"total":"199.00","currency":"CNY","state":"queued"}\n')
end

return gateway
