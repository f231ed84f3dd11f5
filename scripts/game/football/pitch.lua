-- The pitch: half its length and width, half a goal's mouth, and the end that each team defends.
local pitch = { LENGTH = 20, WIDTH = 12, POST = 3.5, SIDE = { red = -1, blue = 1 } }
local ROUNDING, NET_DEPTH, EDGE = 5, 2.5, 0.5

--- One quarter of the boards: from a goalpost, round the corner, to the halfway line.
local function boards(east, north)
  local points = {}
  local function add(x, y)
    table.insert(points, { x = east * x, y = north * y })
  end
  add(pitch.LENGTH, pitch.POST)
  for step = 0, 12 do
    local angle = step / 12 * math.pi / 2
    add(
      pitch.LENGTH - ROUNDING * (1 - math.cos(angle)),
      pitch.WIDTH - ROUNDING * (1 - math.sin(angle))
    )
  end
  add(0, pitch.WIDTH)
  add(0, pitch.WIDTH + EDGE)
  add(pitch.LENGTH + NET_DEPTH, pitch.WIDTH + EDGE)
  add(pitch.LENGTH + NET_DEPTH, pitch.POST)
  return { points = points }
end

local far = { x = pitch.LENGTH + NET_DEPTH, y = pitch.WIDTH + EDGE }
game.map("pitch", {
  bounds = { min = { x = -far.x, y = -far.y }, max = far },
  walls = { boards(1, 1), boards(1, -1), boards(-1, 1), boards(-1, -1) },
  look = { ground = "#2d7a45", wall = "#1b4a2c", grid = 4 },
})

return pitch
