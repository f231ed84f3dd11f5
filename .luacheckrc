std = "lua54"
max_line_length = 120
exclude_files = { "build", "build-*", "**/node_modules" }

-- What the sandbox gives every script.
read_globals = { "game" }

-- A handler takes all of its event's arguments, to show what it could use.
unused_args = false

files["examples/love"] = { std = "luajit+love" }
