std = "lua51"
read_globals = {"redis", "KEYS", "ARGV", "struct", "FEATURES", "MAX_LISTED_ORDERS", "server", "erasure", "write_even_when_full"}
files["room/line/lua"] = {
  read_globals = {"MAX_PASSES", "MAX_PLACES", "MAX_WANT_CHANGES", "FIRST", "LAST", "BAND_SPAN", "CHANCES_PAGE"},
  globals = {"room"}, max_line_length = 130,
}
files["lua/server.lua"] = {ignore = {"241/server"}} -- the scripts that follow it read the table
files["lua/erasure.lua"] = {ignore = {"241/erasure"}}
max_line_length = 120
files["bench"] = {std = "+ngx_lua", globals = {"wrk", "setup", "init", "request", "response", "done", "statuses", "wrong_bodies", "began", "ended"}}
