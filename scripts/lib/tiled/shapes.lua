--- Where Tiled draws tiles and objects. All of this is in its pixels, with y down.
local shapes = {}

--- Takes a point from one frame of reference to another.
---@alias Placement fun(x: number, y: number): number, number

local FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
local ROUND_SIDES = 24

--- The share of a tile object's width and height that lies left of its position and above it.
local ALIGNMENTS = {
  topleft = { 0, 0 },
  top = { 0.5, 0 },
  topright = { 1, 0 },
  left = { 0, 0.5 },
  center = { 0.5, 0.5 },
  right = { 1, 0.5 },
  bottomleft = { 0, 1 },
  bottom = { 0.5, 1 },
  bottomright = { 1, 1 },
}

--- Exact for quarter turns, so that an upright rectangle stays one.
---@param degrees number
---@return number cos
---@return number sin
local function turn(degrees)
  local cos, sin = math.cos(math.rad(degrees)), math.sin(math.rad(degrees))
  if degrees % 90 == 0 then
    return math.floor(cos + 0.5), math.floor(sin + 0.5)
  end
  return cos, sin
end

--- From an object's own frame to that of what holds it.
---@param object table
---@return Placement
local function frame_of(object)
  local cos, sin = turn(object.rotation)
  return function(x, y)
    return object.x + x * cos - y * sin, object.y + x * sin + y * cos
  end
end

--- From a tile's image to a box that has its bottom left corner at (0, 0).
---@param tile Tile
---@param gid integer
---@param width number
---@param height number
---@return Placement
local function fit(tile, gid, width, height)
  local image_width, image_height = tile.width or width, tile.height or height
  local across, down = width / image_width, height / image_height
  if tile.tileset.fillmode == "preserve-aspect-fit" then
    across = math.min(across, down)
    down = across
  end
  local offset = tile.tileset.tileoffset or {}
  local left, bottom = (offset.x or 0) * across, (offset.y or 0) * down
  if gid & FLIP_DIAGONAL ~= 0 then
    width, height = height, width
  end
  return function(x, y)
    x, y = (x - image_width / 2) * across, (y - image_height / 2) * down
    if gid & FLIP_DIAGONAL ~= 0 then
      x, y = y, x
    end
    x, y = gid & FLIP_X ~= 0 and -x or x, gid & FLIP_Y ~= 0 and -y or y
    return left + width / 2 + x, bottom - height / 2 + y
  end
end

--- From a tile's image to its cell in a layer, whose bottom left corner is (0, 0).
---@param map Document
---@param tile Tile
---@param gid integer
---@return Placement
function shapes.in_cell(map, tile, gid)
  if tile.tileset.tilerendersize == "grid" or not tile.width then
    return fit(tile, gid, map.tilewidth, map.tileheight)
  end
  return fit(tile, gid, tile.width, tile.height)
end

--- From a tile object's image to its layer.
---@param object table
---@return Placement
function shapes.of_tile_object(object)
  local alignment = ALIGNMENTS[object.tile.tileset.objectalignment] or ALIGNMENTS.bottomleft
  local left, bottom = -alignment[1] * object.width, (1 - alignment[2]) * object.height
  local in_box, frame = fit(object.tile, object.gid, object.width, object.height), frame_of(object)
  return function(x, y)
    x, y = in_box(x, y)
    return frame(left + x, bottom + y)
  end
end

---@param points Point[]
---@param place Placement
---@return Point[]
function shapes.placed(points, place)
  local placed = {}
  for index, point in ipairs(points) do
    local x, y = place(point.x, point.y)
    placed[index] = { x = x, y = y }
  end
  return placed
end

---@param width number
---@param height number
---@return Point[]
function shapes.rectangle(width, height)
  return { { x = 0, y = 0 }, { x = width, y = 0 }, { x = width, y = height }, { x = 0, y = height } }
end

--- A box whose corners are quarters of an ellipse.
---@param width number
---@param height number
---@param across number the ellipse's radii
---@param down number
---@return Point[]
local function rounded(width, height, across, down)
  local points, steps = {}, ROUND_SIDES // 4
  for quarter = 0, 3 do
    local x = (quarter == 0 or quarter == 3) and width - across or across
    local y = quarter < 2 and height - down or down
    for step = 0, steps do
      local cos, sin = turn((quarter + step / steps) * 90)
      points[#points + 1] = { x = x + cos * across, y = y + sin * down }
    end
  end
  return points
end

--- Without points that repeat the one before, as a double click leaves them.
---@param points Point[]
---@param closed boolean
---@return Point[]
local function distinct(points, closed)
  local kept = {}
  for index, point in ipairs(points) do
    local before = points[index - 1] or closed and points[#points]
    if not before or math.abs(point.x - before.x) + math.abs(point.y - before.y) > 1e-6 then
      kept[#kept + 1] = point
    end
  end
  return kept[1] and kept or { points[1] }
end

--- An object's corners, in the frame of what holds it.
---@param object table
---@return Point[]
function shapes.outline(object)
  local width, height, shape = object.width, object.height, object.shape
  if object.tile and width > 0 and height > 0 then
    local image = shapes.rectangle(object.tile.width or width, object.tile.height or height)
    return shapes.placed(image, shapes.of_tile_object(object))
  end
  local points = shapes.rectangle(width, height)
  if shape == "polygon" or shape == "polyline" then
    points = (object[shape] or {})[1] and object[shape] or points
  elseif shape == "ellipse" then
    points = rounded(width, height, width / 2, height / 2)
  elseif shape == "capsule" then
    points = rounded(width, height, math.min(width, height) / 2, math.min(width, height) / 2)
  end
  return shapes.placed(distinct(points, shape ~= "polyline"), frame_of(object))
end

--- A line as a rectangle, one pixel wide.
---@param from Point
---@param to Point
---@return Point[]
function shapes.stroke(from, to)
  local x, y = to.x - from.x, to.y - from.y
  local length = math.sqrt(x * x + y * y)
  return shapes.placed(shapes.rectangle(length, 1), function(along, aside)
    return from.x + (along * x - (aside - 0.5) * y) / length,
      from.y + (along * y + (aside - 0.5) * x) / length
  end)
end

---@param points Point[]
---@return Point min
---@return Point max
function shapes.extent(points)
  local min, max = { x = math.huge, y = math.huge }, { x = -math.huge, y = -math.huge }
  for _, point in ipairs(points) do
    min.x, min.y = math.min(min.x, point.x), math.min(min.y, point.y)
    max.x, max.y = math.max(max.x, point.x), math.max(max.y, point.y)
  end
  return min, max
end

---@param points Point[]
---@return boolean
function shapes.is_upright_box(points)
  local a, b, c, d = table.unpack(points, 1, 4)
  return #points == 4
    and (
      a.x == b.x and b.y == c.y and c.x == d.x and d.y == a.y
      or a.y == b.y and b.x == c.x and c.y == d.y and d.x == a.x
    )
end

--- Positive on one side of the line from a to b, and negative on the other.
---@param a Point
---@param b Point
---@param point Point
---@return number
local function side(a, b, point)
  return (b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x)
end

---@param a Point
---@param b Point
---@param point Point
---@return boolean
local function lies_on(a, b, point)
  return side(a, b, point) == 0
    and (point.x - a.x) * (point.x - b.x) + (point.y - a.y) * (point.y - b.y) <= 0
end

--- Whether any side crosses another, or has a corner on it that isn't one of its own ends.
---@param points Point[]
---@return boolean
function shapes.crosses_itself(points)
  for i, a in ipairs(points) do
    local after = i % #points + 1
    local b = points[after]
    for j, c in ipairs(points) do
      local d = points[j % #points + 1]
      if j ~= i and j ~= after and lies_on(a, b, c) then
        return true
      elseif side(a, b, c) * side(a, b, d) < 0 and side(c, d, a) * side(c, d, b) < 0 then
        return true
      end
    end
  end
  return false
end

return shapes
