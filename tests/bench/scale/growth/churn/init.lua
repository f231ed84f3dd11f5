--- A table of so many keys, of which a hundredth are replaced in each tick. Lua is slowest at this
--- when their number is just under a power of two.
local settings = game.settings { size = 1000 }
game.mode { title = "Churn" }

local function add()
  local state = room.state
  state.last = state.last + 1
  state.sparks["spark" .. state.last] = true
end

game.on("start", function()
  room.state.sparks, room.state.last, room.state.done = {}, 0, 0
  for _ = 1, settings.size do
    add()
  end
end)

game.on("tick", function()
  local state = room.state
  for _ = 1, settings.size // 100 do
    state.sparks["spark" .. state.last - settings.size + 1] = nil
    add()
    state.done = state.done + 1
  end
end)
