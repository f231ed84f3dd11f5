--- So many monsters hunt four running heroes, among half as many walls at the same density.
local settings = game.settings { size = 100 }
local extent = math.sqrt(settings.size) * 2.4
game.mode { title = "Navigation" }
game.entity("hero", { mover = "seek", speed = 6, navigate = true })
game.entity("monster", { mover = "seek", speed = 5, navigate = true })

local function anywhere()
  return { x = (math.random() * 2 - 1) * extent, y = (math.random() * 2 - 1) * extent }
end

local walls = {}
for index = 1, settings.size // 2 do
  local at, length = anywhere(), math.random(2, 7)
  local width, height = index % 2 == 0 and length or 1, index % 2 == 0 and 1 or length
  walls[index] = { min = at, max = { x = at.x + width, y = at.y + height } }
end
game.map(
  "maze",
  { bounds = { min = { -extent, -extent }, max = { extent, extent } }, walls = walls }
)

game.on("start", function()
  room.state.done = 0
  for _ = 1, 4 do
    local hero = room:spawn("hero", anywhere())
    for _ = 1, settings.size // 4 do
      room:spawn("monster", anywhere()).target = hero
    end
  end
end)

game.every(1, function()
  for _, hero in ipairs(room:entities("hero")) do
    hero.target = anywhere()
  end
  for _, monster in ipairs(room:entities("monster")) do
    room.state.done = room.state.done + ((monster.vx ~= 0 or monster.vy ~= 0) and 1 or 0)
  end
end)
