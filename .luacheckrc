std = "lua51"
read_globals = {"redis", "KEYS", "ARGV", "struct", "MAX_LISTED_ORDERS", "write_even_when_full"}
max_line_length = 120
files["bench"] = {std = "+ngx_lua", globals = {"wrk", "setup", "init", "request", "response", "done", "statuses", "wrong_bodies", "began", "ended"}}
