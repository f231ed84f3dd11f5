-- A yard that a wall cuts in two, with a gate near each end, for the tests beside it.
game.mode { title = "Navigation", tick_rate = 20 }

local function wall(left, bottom, right, top)
  return { min = { x = left, y = bottom }, max = { x = right, y = top } }
end

game.map("yard", {
  bounds = wall(-20, -10, 20, 10),
  walls = { wall(0, -10, 1, -8), wall(0, -6, 1, 7), wall(0, 8, 1, 10) },
})

game.map("cave", {
  walls = {
    { points = { { -5, 6 }, { 4, 0 }, { -5, -6 }, { 2, 0 } } },
    { min = { x = -50, y = -50, z = -2 }, max = { x = 50, y = 50, z = -0.5 } }, -- the floor
  },
})

game.entity("ghoul", { mover = "seek", speed = 8, navigate = true })
game.entity("ghost", { mover = "seek", speed = 8, navigate = true, hits = { "map" } })
game.entity("gate", { shape = "box", size = { 1, 2, 2 }, blocks = true, layer = "gates" })
game.entity("lure", { body = "none" })
game.entity("sheep", { mover = "seek", speed = 5 })
