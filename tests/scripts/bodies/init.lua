game.mode { title = "Bodies" }
game.map("yard", {
  walls = {
    { min = { x = 5, y = -10 }, max = { x = 5.5, y = 10 } },
    { points = { { x = 100, y = 0 }, { x = 110, y = 10 }, { x = 110, y = 0 } } },
  },
})

game.entity("hero", { mover = "walk", speed = 6 })
game.entity("car", { mover = "walk", speed = 60 })
game.entity("faller", { mover = "walk", gravity = 20 })
game.entity("old_faller", { mover = "walk", gravity = 20, fields = { gravity = "float" } })
game.entity("rock", {})
game.entity("ball", { mover = "physics", mass = 1, bounce = 1 })
game.entity("crate", { mass = 1 })
game.entity("player", { mover = "walk", speed = 6, mass = 1 })
game.entity("giant", { mover = "walk", speed = 6, mass = 60 })
game.entity("jumper", { mover = "walk", gravity = 20, mass = 60 })
game.entity("zombie", { mover = "seek", speed = 4, mass = 1 })
game.entity("carton", { mass = 1, shape = "box", size = 1 })
game.entity("door", { blocks = true, shape = "box", size = { x = 0.2, y = 4, z = 4 } })
game.entity("lift", { blocks = true, shape = "box", size = { x = 4, y = 4, z = 1 } })
game.entity("ferry", { blocks = true, shape = "box", size = 4, mover = "seek", speed = 2 })
game.entity("line", { body = "trigger", shape = "box", size = { x = 0.1, y = 10, z = 2 } })
game.entity("coin", { body = "trigger" })
game.entity("ghost", { mover = "walk", speed = 6, hits = { "monster" } })
game.entity("imp", { layer = "monster" })
game.entity("bolt", { mover = "ballistic", radius = 0.1, hits = { "monster", "map" } })
game.entity("shell", { mover = "ballistic", radius = 0.1, gravity = 10 })

game.on("start", function()
  room.state.events = {}
end)

for _, event in ipairs { "touch", "untouch", "hit" } do
  game.on(event, function(a, b)
    table.insert(room.state.events, ("%s %s %s"):format(event, a.kind, b and b.kind or "map"))
    if event == "touch" and b.kind == "coin" then
      b:destroy()
    end
  end)
end
