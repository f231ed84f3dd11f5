--- So many balls that bounce off each other and off posts, always at the same density.
local settings = game.settings { size = 300 }
local extent = math.sqrt(settings.size) * 1.5
game.mode { title = "Bodies" }
game.map("yard", { bounds = { min = { -extent, -extent }, max = { extent, extent } } })
game.entity("ball", { mover = "physics", mass = 1, bounce = 1 })
game.entity("post", { blocks = true })

local function within(most)
  return (math.random() * 2 - 1) * most
end

game.on("start", function()
  room.state.done = 0
  for index = 1, settings.size do
    room:spawn("ball", { x = within(extent), y = within(extent), vx = within(4), vy = within(4) })
    if index % 10 == 0 then
      room:spawn("post", { x = within(extent), y = within(extent) })
    end
  end
end)

game.on("touch", function()
  room.state.done = room.state.done + 1
end)
