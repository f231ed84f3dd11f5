--- Fills its state with small tables, and from then on changes one number.
local settings = game.settings { keys = 1000 }
game.mode { title = "Big" }

game.on("start", function()
  room.state.cells = {}
end)

game.on("tick", function()
  local cells = room.state.cells
  for index = #cells + 1, math.min(#cells + 5000, settings.keys) do
    cells[index] = { kind = 1, hp = 10, owner = 0 }
  end
  room.state.tick = room.tick
end)
