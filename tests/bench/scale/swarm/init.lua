--- Nearly as many entities as a room may have.
game.mode { title = "Swarm" }
game.entity("stone", { fields = { weight = "u8" } })

game.on("tick", function()
  for index = 1, room.tick <= 19 and 1000 or 0 do
    room:spawn("stone", { x = index, y = room.tick, weight = index % 200 }).state.vein = index
  end
end)
