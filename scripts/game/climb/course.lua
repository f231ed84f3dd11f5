-- The tower, from the bottom up. A ledge can be jumped through from below, unless it has a `depth`,
-- which makes it a cliff. Bots go from each to the next.
local course = { WIDTH = 40, HEIGHT = 72 }

---@class Ledge
---@field left number
---@field right number
---@field top number
---@field depth? number
---@field flag? boolean landing here makes it a climber's checkpoint

---@type Ledge[]
course.ledges = {
  { left = 0, right = 40, top = 0, depth = 3 },
  { left = 9, right = 13, top = 2.5 },
  { left = 16, right = 19, top = 5 },
  { left = 23, right = 26, top = 7 },
  { left = 29, right = 33, top = 11.5 }, -- too high for one jump
  { left = 35, right = 40, top = 15, flag = true },
  { left = 27, right = 30, top = 17 },
  { left = 15, right = 18, top = 17 }, -- too far for one
  { left = 6, right = 10, top = 19 },
  { left = 0, right = 3, top = 31, depth = 14, flag = true }, -- up the wall
  { left = 8, right = 11, top = 32 },
  { left = 26, right = 30, top = 32 }, -- two jumps and a dash
  { left = 32, right = 35, top = 35 },
  { left = 37, right = 40, top = 48, depth = 14, flag = true },
  { left = 30, right = 32, top = 50 },
  { left = 23, right = 25, top = 52 },
  { left = 16, right = 18, top = 55 },
  { left = 2, right = 6, top = 56 },
  { left = 8, right = 11, top = 60.5 },
  { left = 16, right = 24, top = 63, flag = true }, -- the summit
}
course.summit = course.ledges[#course.ledges]

--- The number of the ledge that a climber stands on.
---@param climber Entity
---@return integer?
function course.under(climber)
  for number, ledge in ipairs(course.ledges) do
    local is_over = climber.x > ledge.left - 0.5 and climber.x < ledge.right + 0.5
    if is_over and climber.vy == 0 and math.abs(climber.y - climber.radius - ledge.top) < 0.01 then
      return number
    end
  end
end

---@return table[]
function course.walls()
  local walls = {}
  for number, ledge in ipairs(course.ledges) do
    walls[number] = {
      min = { x = ledge.left, y = ledge.top - (ledge.depth or 0.4) },
      max = { x = ledge.right, y = ledge.top },
      one_way = not ledge.depth or nil,
    }
  end
  return walls
end

return course
