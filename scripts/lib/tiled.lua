--- Loads a map that was drawn in the Tiled editor.
---
--- Walls come from shapes with no name and no class, and from everything in a layer that is called
--- "walls" or has the property `walls`. Other objects are kept for the game to look up.
--- A tile is one unit unless scaled; (0, 0) is the bottom left corner, and y points up.
local document = require "lib.tiled.document"
local options = require "lib.options"
local scenery = require "lib.tiled.scenery"
local shapes = require "lib.tiled.shapes"
local walls = require "lib.tiled.walls"

local tiled = {}

---@class MapObject: Point
---@field id integer
---@field name string
---@field class string what Tiled calls its class or type
---@field layer string
---@field shape "rectangle"|"ellipse"|"capsule"|"polygon"|"polyline"|"point"|"text"
---@field width number of the upright box around it
---@field height number
---@field rotation number in degrees, clockwise, as Tiled shows it
---@field yaw number the same turn, as an entity takes it
---@field points Point[] its corners
---@field properties table<string, any>

---@class Level
---@field bounds { min: Point, max: Point }
---@field walls table[] as `game.map` takes them
---@field objects MapObject[] each at its centre
---@field properties table<string, any> the map's own

---@type table<string, Level>
local levels = {}

---@param layer table
---@return boolean
local function holds_walls(layer)
  local property = layer.properties.walls
  if property ~= nil and type(property) ~= "boolean" then
    document.refuse('the property "walls" of the layer "%s" must have the type bool', layer.name)
  end
  local inherited = layer.group ~= nil and holds_walls(layer.group)
  return inherited or property or layer.name:lower() == "walls"
end

---@param object table
---@param in_wall_layer boolean
---@return "wall"|"object"|"decoration"
local function role_of(object, in_wall_layer)
  local is_labelled = object.name ~= "" or object.class ~= ""
  if object.shape == "point" or is_labelled and not in_wall_layer then
    return "object"
  elseif object.shape == "text" or object.tile and not in_wall_layer then
    return "decoration"
  end
  return "wall"
end

---@param layer table
---@param object table
---@param to_world Placement
---@return MapObject
local function describe(layer, object, to_world)
  local points = shapes.placed(shapes.outline(object), to_world)
  local min, max = shapes.extent(points)
  return {
    id = object.id,
    name = object.name,
    class = object.class,
    layer = layer.name,
    shape = object.shape,
    x = (min.x + max.x) / 2,
    y = (min.y + max.y) / 2,
    width = max.x - min.x,
    height = max.y - min.y,
    rotation = object.rotation,
    yaw = math.rad(-object.rotation),
    points = points,
    properties = object.properties,
  }
end

--- A copy of the value in which each reference is the object that it means, or nil.
---@param value any
---@param find fun(id: integer): MapObject?
---@return any
local function linked(value, find)
  if type(value) ~= "table" then
    return value
  elseif getmetatable(value) == document.REFERENCE then
    return find(value.id)
  end
  local copy = {}
  for key, member in pairs(value) do
    copy[key] = linked(member, find)
  end
  return copy
end

--- An infinite map reaches as far as anything has been drawn.
---@param bounds { min: Point, max: Point }
---@param map Document
---@param layer table
---@param to_world Placement
local function widen(bounds, map, layer, to_world)
  local function include(points)
    table.move({ bounds.min, bounds.max }, 1, 2, #points + 1, points)
    bounds.min, bounds.max = shapes.extent(points)
  end
  for _, object in ipairs(layer.objects) do
    include(shapes.placed(shapes.outline(object), to_world))
  end
  for _, block in ipairs(layer.blocks) do
    local left, right, top, bottom = block.width, 0, nil, 0
    for index = 0, block.width * block.height - 1 do
      if document.cell(block, index) ~= 0 then
        local column, row = index % block.width, index // block.width
        left, right = math.min(left, column), math.max(right, column + 1)
        top, bottom = top or row, row + 1
      end
    end
    local corners = top and { { x = left, y = top }, { x = right, y = bottom } } or {}
    include(shapes.placed(corners, function(column, row)
      return to_world((block.x + column) * map.tilewidth, (block.y + row) * map.tileheight)
    end))
  end
end

---@param source string|table
---@param scale number
---@param draw? boolean
---@return Level
---@return table? scenery
local function read_map(source, scale, draw)
  local map = document.open(source)
  local painting, drawn = draw and scenery.new(map, scale), {}
  local bounds = { min = { x = 0, y = 0 }, max = { x = map.width * scale, y = map.height * scale } }
  local level = { bounds = bounds, walls = {}, objects = {} }

  -- A wall or a decoration is described only if something refers to it.
  local by_id, described = {}, {}
  local function find(id)
    return by_id[id] and by_id[id]()
  end
  local unlinked = { level }
  level.properties = map.properties

  for _, layer in ipairs(map.layers) do
    local function to_world(x, y)
      return (layer.offsetx + x) / map.tilewidth * scale,
        (map.height - (layer.offsety + y) / map.tileheight) * scale
    end
    local marked, pictures = holds_walls(layer), {}
    if marked then
      walls.add_tiles(level.walls, map, layer, to_world)
    end
    for _, object in ipairs(layer.objects) do
      local function description()
        if not described[object] then
          described[object] = describe(layer, object, to_world)
          table.insert(unlinked, described[object])
        end
        return described[object]
      end
      by_id[object.id or false] = description
      local role = role_of(object, marked)
      if role == "wall" then
        walls.add_object(level.walls, layer, object, to_world)
      elseif role == "object" then
        table.insert(level.objects, description())
      end
      if role ~= "object" and object.tile and object.visible ~= false then
        table.insert(pictures, object)
      end
    end
    drawn[#drawn + 1] = painting and painting:layer(layer, pictures, to_world) or nil
    if map.infinite then
      widen(bounds, map, layer, to_world)
    end
  end
  for _, owner in ipairs(unlinked) do
    owner.properties = linked(owner.properties, find)
  end
  return level, painting and painting:finish(drawn) or nil
end

---@param problem any what `read_map` raised
---@return string
local function advice_of(problem)
  if type(problem) ~= "table" or not problem.advice then
    error(problem, 0)
  end
  return problem.advice
end

--- Reads a map without declaring it.
---@param source string|table its file in the mode's folder, or what `require` returns for its export
---@param scale? number world units for one tile
---@return Level? level
---@return string? advice what to change in Tiled, if there is no level
function tiled.read(source, scale)
  local ok, result = pcall(read_map, source, scale or 1)
  if ok then
    return result
  end
  return nil, advice_of(result)
end

--- Reads a map and declares it with `game.map`.
---@param name string
---@param source string|table its file in the mode's folder, or what `require` returns for its export
---@param given? { scale?: number, look?: table, draw?: boolean }
---@return Level
function tiled.load(name, source, given)
  local chosen = options.apply({}, given, { scale = "number", look = "table", draw = "boolean" })
  local draw = chosen.draw or chosen.draw == nil and type(source) == "string"
  local ok, level, drawn = pcall(read_map, source, chosen.scale or 1, draw)
  if not ok then
    local next_step = type(source) == "table" and ", then export it again" or ""
    error(('map "%s": %s%s'):format(name, advice_of(level), next_step), 2)
  end
  levels[name] = game.define("tiled." .. name, level)
  game.map(name, { bounds = level.bounds, walls = level.walls, look = chosen.look })
  if drawn then
    game.map(name, { look = { scenery = drawn } })
  end
  return level
end

---@alias ObjectFilter string|{ name?: string, class?: string, layer?: string, id?: integer }

local FILTER = { name = "string", class = "string", layer = "string", id = "number" }

--- The objects of the room's map: all of them, those with one name, or those that fit a filter.
---@param filter? ObjectFilter
---@return MapObject[]
function tiled.objects(filter)
  local wanted = type(filter) == "table" and options.apply({}, filter, FILTER) or { name = filter }
  local found = {}
  for _, object in ipairs(levels[room.map] and levels[room.map].objects or {}) do
    if
      (wanted.name or object.name) == object.name
      and (wanted.class or object.class) == object.class
      and (wanted.layer or object.layer) == object.layer
      and (wanted.id or object.id) == object.id
    then
      found[#found + 1] = object
    end
  end
  return found
end

--- The first such object on the room's map, which must have one.
---@param filter ObjectFilter
---@return MapObject
function tiled.object(filter)
  local object = tiled.objects(filter)[1]
  if object then
    return object
  end
  local wishes = { type(filter) ~= "table" and ('named "%s"'):format(filter) or nil }
  for key, value in pairs(type(filter) == "table" and filter or {}) do
    table.insert(wishes, ('whose %s is "%s"'):format(key, value))
  end
  error(('the map "%s" needs an object %s'):format(room.map, table.concat(wishes, " and ")), 2)
end

return tiled
