--- Steers a walker, such as a bot's avatar, along the routes of `room:path`.
---
--- A `seek` mover needs none of this: give its kind `navigate = true`.
local options = require "lib.options"
local vec = require "lib.vec"

local steering = {}

---@class Route
---@field goal? Vec
---@field points? Vec[] the turns still ahead, last first
---@field arrives? boolean the goal isn't walled off
---@field planned_at? number
---@field walking? boolean

local REPLAN_SECONDS = 0.5
local TURN_SECONDS = 0.25 -- this long before a corner, a walker may already cut it
local ELBOW_ROOM = 1.25 -- steering by inputs is too coarse for a tight gap, if there is another way
local DIAGONAL = math.sqrt(2)

--- Checks its options, and no more: a room charts its map by itself, for walkers of any size.
---@param _name string
---@param _map table
---@param given? { radius?: number, cell?: number }
function steering.chart(_name, _map, given)
  options.apply({}, given, { radius = "number", cell = "number" })
end

--- Can a body of this radius go straight from one point to the other?
---@param from Point
---@param to Point
---@param radius? number without it, this is a line of sight
---@return boolean
function steering.clear(from, to, radius)
  local distance = vec.flat_distance(from, to)
  if distance == 0 then
    return true
  end
  local x, y = (to.x - from.x) / distance, (to.y - from.y) / distance
  local start = vec.copy(from)
  local ray = { from = start, dir = vec.new(x, y), range = distance, entities = false }
  local lanes = radius and 1 or 0
  for lane = -lanes, lanes do
    local aside = lane * (radius or 0) * 0.9 -- a body that touches a wall is not yet in it
    start.x, start.y = from.x - y * aside, from.y + x * aside
    if room:raycast(ray) then
      return false
    end
  end
  return true
end

---@param walker Entity
---@param goal Point
---@param route Route
local function plan(walker, goal, route)
  local path = room:path(walker, goal, { radius = walker.radius * ELBOW_ROOM })
    or room:path(walker, goal, { radius = walker.radius, nearest = true })
    or { vec.copy(goal) }
  if vec.flat_distance(path[#path], goal) < walker.radius / 2 then
    path[#path] = vec.copy(goal)
  end
  local points = {}
  for index, point in ipairs(path) do
    points[#path + 1 - index] = point
  end
  route.goal, route.planned_at = vec.copy(goal), room.time
  route.arrives = vec.flat_distance(points[1], goal) <= walker.radius * 2
  route.points = points -- last, so that a call that is cut off leaves no route without a goal
end

---@param walker Entity
---@param goal Point
---@param route Route
---@param snagged? boolean
---@return boolean
local function is_stale(walker, goal, route, snagged)
  local points = route.points
  if not points or #points == 1 and route.arrives then
    return true -- a straight way costs next to nothing, and follows a goal that moves
  end
  return room.time - route.planned_at >= REPLAN_SECONDS
    and (
      snagged
      or not route.arrives
      or vec.flat_distance(route.goal, goal) > walker.radius * 4
      or not steering.clear(walker, points[#points])
    )
end

--- The way to walk now, as `move_x` and `move_y`; both are 0 on arrival. Call it several times a
--- second with the same `route`, a table in state that starts empty.
---@param walker Entity
---@param goal Point
---@param route Route
---@return number move_x
---@return number move_y
function steering.toward(walker, goal, route)
  local radius = walker.radius
  local snagged = route.walking and math.abs(walker.vx) + math.abs(walker.vy) < walker.speed / 3
  if is_stale(walker, goal, route, snagged) then
    plan(walker, goal, route)
  end
  local points = assert(route.points)
  while #points > 1 do
    local distance = vec.flat_distance(walker, points[#points])
    local is_near = distance <= walker.speed * TURN_SECONDS
    if
      distance > radius and not (is_near and steering.clear(walker, points[#points - 1], radius))
    then
      break
    end
    points[#points] = nil
  end

  local aim = points[#points]
  local distance = vec.flat_distance(walker, aim)
  route.walking = distance > radius
  if not route.walking then
    return 0, 0
  end
  local x, y = (aim.x - walker.x) / distance, (aim.y - walker.y) / distance
  if snagged then -- on a corner by a hair: pressing on at a slant slides it off
    return (x < 0 and -1 or 1) / DIAGONAL, (y < 0 and -1 or 1) / DIAGONAL
  end
  return x, y
end

return steering
