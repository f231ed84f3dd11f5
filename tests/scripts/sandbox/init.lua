-- The mode that sandbox_test.lua runs in.
game.mode { title = "Sandbox" }

game.entity("thing", {})

local sandbox = { keys = game.define("keys", { a = {}, b = {}, c = {} }) }

function sandbox.set_global()
  _G.leak = 1
end

function sandbox.replace_global()
  _G.room = nil
end

return sandbox
