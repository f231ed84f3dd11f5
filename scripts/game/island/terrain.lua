-- The island's shape: a plateau that sinks into the sea, with hills made of crossing waves.
local terrain = {
  SEA_LEVEL = 0,
  SHORE = 170, -- about how far the land reaches from the middle
  EDGE = 200,
}

local CELL = 8
local POINTS = terrain.EDGE * 2 // CELL + 1

---@param x number
---@param y number
---@return number
local function height(x, y)
  local hills = math.sin(x / 19 + math.sin(y / 31) * 1.5) * math.cos(y / 17 + x / 53)
  local coast = terrain.SHORE + 12 * math.sin(x / 37 + 1) * math.cos(y / 29)
  local inland = math.min((coast - math.sqrt(x * x + y * y)) / 45, 1)
  local land = 3 + 2 * math.sin((x + y) / 41) + (hills > 0 and hills * hills * 15 or 0)
  return inland > 0 and inland * land or math.max(inland * 4, -3)
end

local values = {}
for row = 0, POINTS - 1 do
  for column = 0, POINTS - 1 do
    values[#values + 1] = height(column * CELL - terrain.EDGE, row * CELL - terrain.EDGE)
  end
end

local corner = { x = -terrain.EDGE, y = -terrain.EDGE }

terrain.map = {
  bounds = { min = corner, max = { x = terrain.EDGE, y = terrain.EDGE } },
  heights = { origin = corner, cell = CELL, columns = POINTS, rows = POINTS, values = values },
  look = {
    grid = false,
    outside = "#17486e",
    water = { height = terrain.SEA_LEVEL, color = "#1f5f8f" },
    bands = {
      { height = 0, color = "#d8c690" },
      { height = 1, color = "#6fa357" },
      { height = 6, color = "#4f8448" },
      { height = 11, color = "#8a8468" },
      { height = 16, color = "#c9c6ba" },
    },
  },
}

return terrain
