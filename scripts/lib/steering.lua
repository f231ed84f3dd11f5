--- Finds a walker its way around walls.
---
--- A map is charted once, as a grid of free and blocked cells. A walker goes straight while it can.
--- When it can't, A* finds a route over the grid, and the walker cuts every corner that it fits by.
local options = require "lib.options"
local vec = require "lib.vec"

local steering = {}

---@class Chart
---@field x number of the grid's lowest corner
---@field y number
---@field cell number
---@field columns integer
---@field rows integer
---@field blocked table<integer, true> by `row * columns + column`, both from 0

---@class Route
---@field goal? Vec
---@field points? Vec[] the turns still ahead, last first
---@field planned_at? number
---@field walking? boolean

local SEARCH_LIMIT = 3000 -- cells in one search, which keeps it to a few milliseconds
local REPLAN_SECONDS = 0.5
local ELBOW_ROOM = 0.25 -- in cells
local DIAGONAL = math.sqrt(2)

---@type table<string, Chart>
local charts = {}

--- Charts a map for walkers of one size. `cell` is the walker's width unless given.
---@param name string the map's
---@param map { bounds?: { min: Point, max: Point }, walls?: { min: Point, max: Point }[] }
---@param given? { radius?: number, cell?: number }
function steering.chart(name, map, given)
  local size = options.apply({ radius = 0.5 }, given, { radius = "number", cell = "number" })
  local bounds, cell = map.bounds, size.cell or size.radius * 2
  if not bounds then
    error(('the map "%s" needs bounds before it can be charted'):format(name), 2)
  elseif cell <= 0 then
    error("radius and cell must be above 0", 2)
  end
  local x, y = bounds.min.x, bounds.min.y
  local columns, rows = math.ceil((bounds.max.x - x) / cell), math.ceil((bounds.max.y - y) / cell)
  local blocked, margin = {}, math.max(size.radius - cell / 2, 0)

  local function span(low, high, count)
    local first, last = math.floor((low - margin) / cell), math.ceil((high + margin) / cell) - 1
    return math.max(first, 0), math.min(last, count - 1)
  end
  for _, wall in ipairs(map.walls or {}) do
    local left, right = span(wall.min.x - x, wall.max.x - x, columns)
    local bottom, top = span(wall.min.y - y, wall.max.y - y, rows)
    for row = bottom, top do
      for column = left, right do
        blocked[row * columns + column] = true
      end
    end
  end
  charts[name] = { x = x, y = y, cell = cell, columns = columns, rows = rows, blocked = blocked }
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

-- A* --------------------------------------------------------------------------------------------

--- Adds a cell to a binary heap that has the lowest estimate on top.
---@param cells integer[]
---@param estimates number[]
---@param cell integer
---@param estimate number
local function push(cells, estimates, cell, estimate)
  local at = #cells + 1
  while at > 1 and estimates[at // 2] > estimate do
    cells[at], estimates[at] = cells[at // 2], estimates[at // 2]
    at = at // 2
  end
  cells[at], estimates[at] = cell, estimate
end

---@param cells integer[]
---@param estimates number[]
---@return integer
local function pop(cells, estimates)
  local top, count = cells[1], #cells - 1
  local cell, estimate = cells[count + 1], estimates[count + 1]
  local at = 1
  while at * 2 <= count do
    local child = at * 2
    if child < count and estimates[child + 1] < estimates[child] then
      child = child + 1
    end
    if estimates[child] >= estimate then
      break
    end
    cells[at], estimates[at] = cells[child], estimates[child]
    at = child
  end
  cells[at], estimates[at] = cell, estimate
  cells[count + 1], estimates[count + 1] = nil, nil
  return top
end

---@param chart Chart
---@param point Point
---@return integer column
---@return integer row
local function locate(chart, point)
  local column = vec.clamp((point.x - chart.x) // chart.cell, 0, chart.columns - 1)
  local row = vec.clamp((point.y - chart.y) // chart.cell, 0, chart.rows - 1)
  return math.floor(column), math.floor(row)
end

--- Searches the grid. If the goal is shut off, the search ends as near to it as it got.
---@param chart Chart
---@param from Point
---@param to Point
---@return integer last
---@return table<integer, integer> came_from
local function search(chart, from, to)
  local columns, rows, blocked = chart.columns, chart.rows, chart.blocked
  local start_column, start_row = locate(chart, from)
  local goal_column, goal_row = locate(chart, to)
  local start = start_row * columns + start_column
  local cells, estimates, cost, came_from, done = { start }, { 0 }, { [start] = 0 }, {}, {}
  local nearest, least = start, math.huge

  local function remaining(column, row)
    local across, along = math.abs(column - goal_column), math.abs(row - goal_row)
    return across + along + (DIAGONAL - 2) * (across < along and across or along)
  end
  local function free(column, row)
    local inside = column >= 0 and column < columns and row >= 0 and row < rows
    return inside and not blocked[row * columns + column]
  end
  local function step(cell, column, row, length)
    local next_cell, total = row * columns + column, cost[cell] + length
    if total < (cost[next_cell] or math.huge) and not done[next_cell] then
      cost[next_cell], came_from[next_cell] = total, cell
      push(cells, estimates, next_cell, total + remaining(column, row) * 1.001) -- breaks ties
    end
  end

  local budget = SEARCH_LIMIT
  while #cells > 0 and least > 0 and budget > 0 do
    local cell = pop(cells, estimates)
    if not done[cell] then
      done[cell], budget = true, budget - 1
      local column, row = cell % columns, cell // columns
      if remaining(column, row) < least then
        nearest, least = cell, remaining(column, row)
      end
      for side = -1, 1, 2 do
        if free(column, row + side) then
          step(cell, column, row + side, 1)
        end
        if free(column + side, row) then
          step(cell, column + side, row, 1)
          for up = -1, 1, 2 do
            if free(column, row + up) and free(column + side, row + up) then
              step(cell, column + side, row + up, DIAGONAL)
            end
          end
        end
      end
    end
  end
  return nearest, came_from
end

--- The middle of a cell, moved a little away from any walls around it.
---@param chart Chart
---@param cell integer
---@return Vec
local function waypoint(chart, cell)
  local away_x, away_y = 0, 0
  for up = -1, 1 do
    for side = -1, 1 do
      if chart.blocked[cell + up * chart.columns + side] then
        away_x, away_y = away_x - side, away_y - up
      end
    end
  end
  local column = cell % chart.columns + 0.5 + vec.clamp(away_x, -1, 1) * ELBOW_ROOM
  local row = cell // chart.columns + 0.5 + vec.clamp(away_y, -1, 1) * ELBOW_ROOM
  return vec.new(chart.x + column * chart.cell, chart.y + row * chart.cell)
end

--- The turns on the way from one point to another on the room's map, last first.
---@param from Point
---@param to Point
---@return Vec[]
local function plan(from, to)
  local chart = charts[room.map]
    or error(('call steering.chart("%s", map) while the mode loads'):format(room.map), 3)
  local cell, came_from = search(chart, from, to)
  local points, heading = {}, 0
  while cell do
    local before = came_from[cell]
    if not before or cell - before ~= heading then
      points[#points + 1] = waypoint(chart, cell)
    end
    cell, heading = before, before and cell - before or 0
  end
  return points
end

-- Walking ---------------------------------------------------------------------------------------

--- The way to walk now, as `move_x` and `move_y`; both are 0 on arrival. Call it several times a
--- second with the same `route`, a table in state that starts empty.
---@param walker Entity
---@param goal Point
---@param route Route
---@return number move_x
---@return number move_y
function steering.toward(walker, goal, route)
  local radius, aim = walker.radius, goal
  if steering.clear(walker, goal, radius) then
    route.points = nil
  else
    local points = route.points
    local stale = not points
      or vec.flat_distance(route.goal, goal) > radius * 4
      or not steering.clear(walker, points[#points])
    if not points or stale and room.time - route.planned_at >= REPLAN_SECONDS then
      points = plan(walker, goal)
      route.goal, route.planned_at = vec.copy(goal), room.time
      route.points = points -- last, so that a call that is cut off leaves no route without a goal
    end
    while #points > 1 do
      local reached = vec.flat_distance(walker, points[#points]) <= radius
      if not reached and not steering.clear(walker, points[#points - 1], radius) then
        break
      end
      points[#points] = nil
    end
    aim = points[#points]
  end

  local distance = vec.flat_distance(walker, aim)
  local snagged = route.walking and math.abs(walker.vx) + math.abs(walker.vy) < walker.speed / 3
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
