std = "lua54"
max_line_length = 120
exclude_files = {
  "build",
  "build-*",
  "**/node_modules",
  -- Exported by Tiled.
  "tests/scripts/**/exported",
}

-- What the sandbox gives every script.
globals = { "game", "room", "wait", "wait_for", "wait_task" }
read_globals = { "log", "debug_draw" }

-- A handler takes all of its event's arguments, to show what it could use.
unused_args = false

files["examples/love"] = { std = "luajit+love" }
files["examples/neovim"] = { std = "luajit", read_globals = { "vim" } }
files["**/*_test.lua"] = { read_globals = { "test", "expect" } }

-- These run inside Redis.
local redis = { std = "lua51", read_globals = { "redis", "KEYS", "ARGV", "cjson", "cmsgpack" } }
files["runtime/store"] = redis
files["runtime/cluster"] = redis
