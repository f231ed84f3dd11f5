--- Loads a map that the Tiled editor has exported as Lua.
---
--- Walls come from rectangles with no name, and from everything in a layer that is called "walls"
--- or has the property `walls`. Other objects with a name are kept for the game to look up.
--- A tile is one unit unless scaled; (0, 0) is the bottom left corner, and y points up.
local options = require "lib.options"

local tiled = {}

---@class MapObject: Point
---@field name string
---@field class string what Tiled calls its class or type
---@field width number
---@field height number
---@field properties table<string, any>

---@class Level
---@field bounds { min: Point, max: Point }
---@field walls { min: Point, max: Point }[]
---@field objects MapObject[] each at its centre

--- What is known while reading one layer. Positions are in Tiled's pixels, with y down.
---@class Reader
---@field source table
---@field level Level
---@field scale number
---@field x number the layer's offset
---@field y number
---@field marked boolean the layer holds walls

---@type table<string, Level>
local levels = {}

--- Stops reading; `tiled.load` adds the map's name and the caller's line.
---@param message string
---@param ... any
local function refuse(message, ...)
  error({ advice = message:format(...) })
end

---@param reader Reader
---@param x number
---@param y number
---@return Point
local function to_world(reader, x, y)
  local source, scale = reader.source, reader.scale
  return {
    x = (reader.x + x) / source.tilewidth * scale,
    y = (source.height - (reader.y + y) / source.tileheight) * scale,
  }
end

---@param reader Reader
---@param left number
---@param top number
---@param width number
---@param height number
local function add_wall(reader, left, top, width, height)
  local min, max = to_world(reader, left, top + height), to_world(reader, left + width, top)
  table.insert(reader.level.walls, { min = min, max = max })
end

--- Covers a layer's tiles with few walls: each grows to the right, then down, as far as it can.
---@param reader Reader
---@param layer table
local function read_tiles(reader, layer)
  if layer.chunks then
    refuse('the map is infinite; untick "Infinite" in Map > Map Properties')
  elseif type(layer.data) ~= "table" then
    local how = (layer.compression or "") ~= "" and "compressed" or "in Base64"
    local advice = 'set "Tile Layer Format" to CSV in Map > Map Properties'
    refuse('the layer "%s" is %s; %s', layer.name, how, advice)
  end

  local columns, tiles = layer.width, table.move(layer.data, 1, #layer.data, 0, {})
  local function filled(first, count)
    for index = first, first + count - 1 do
      if (tiles[index] or 0) == 0 then
        return false
      end
    end
    return true
  end
  for index = 0, #layer.data - 1 do
    if tiles[index] ~= 0 then
      local column, row, width, height = index % columns, index // columns, 1, 0
      while column + width < columns and filled(index + width, 1) do
        width = width + 1
      end
      while filled(index + height * columns, width) do
        for offset = 0, width - 1 do
          tiles[index + height * columns + offset] = 0
        end
        height = height + 1
      end
      local across, down = reader.source.tilewidth, reader.source.tileheight
      add_wall(reader, column * across, row * down, width * across, height * down)
    end
  end
end

---@param reader Reader
---@param layer table
---@param object table
local function read_object(reader, layer, object)
  local name, class = object.name or "", object.class or object.type or ""
  local width, height, rotation = object.width or 0, object.height or 0, object.rotation or 0
  local top = object.gid and -height or 0 -- a tile object is placed by its bottom edge
  local where = ('object %s in the layer "%s"'):format(object.id, layer.name)

  if name ~= "" and not reader.marked then
    local x, y = width / 2, top + height / 2
    local cos, sin = math.cos(math.rad(rotation)), math.sin(math.rad(rotation))
    local center = to_world(reader, object.x + x * cos - y * sin, object.y + x * sin + y * cos)
    table.insert(reader.level.objects, {
      name = name,
      class = class,
      x = center.x,
      y = center.y,
      width = width / reader.source.tilewidth * reader.scale,
      height = height / reader.source.tileheight * reader.scale,
      properties = object.properties or {},
    })
  elseif object.shape == "text" or object.gid and not reader.marked then
    return -- a note or a decoration
  elseif object.shape ~= "rectangle" then
    local advice = "redraw it with rectangles, or give it a name and keep it out of wall layers"
    refuse("%s would be a wall, but its shape is %s; %s", where, object.shape, advice)
  elseif rotation % 360 ~= 0 then
    refuse("%s is a rotated wall; set its Rotation to 0", where)
  elseif width <= 0 or height <= 0 then
    refuse("%s is a wall with no size; give it a width and a height, or delete it", where)
  else
    add_wall(reader, object.x, object.y + top, width, height)
  end
end

---@param parent Reader
---@param layers table[]
local function read_layers(parent, layers)
  for _, layer in ipairs(layers) do
    local property = (layer.properties or {}).walls
    ---@type Reader
    local reader = {
      source = parent.source,
      level = parent.level,
      scale = parent.scale,
      x = parent.x + (layer.offsetx or 0),
      y = parent.y + (layer.offsety or 0),
      marked = parent.marked or property == true or (layer.name or ""):lower() == "walls",
    }
    if property ~= nil and type(property) ~= "boolean" then
      refuse('the property "walls" of the layer "%s" must have the type bool', layer.name)
    elseif layer.type == "group" then
      read_layers(reader, layer.layers)
    elseif layer.type == "tilelayer" and reader.marked then
      read_tiles(reader, layer)
    elseif layer.type == "objectgroup" then
      for _, object in ipairs(layer.objects) do
        read_object(reader, layer, object)
      end
    end
  end
end

---@param source table
---@param scale number
---@return Level
local function read_map(source, scale)
  if type(source) ~= "table" or not source.layers or not source.tilewidth then
    refuse("this is not a Tiled map; in Tiled, use File > Export As and choose Lua files")
  elseif source.orientation ~= "orthogonal" then
    local advice = 'set "Orientation" to Orthogonal in Map > Map Properties'
    refuse("the map is %s; %s", source.orientation, advice)
  end
  local far = { x = source.width * scale, y = source.height * scale }
  local level = { bounds = { min = { x = 0, y = 0 }, max = far }, walls = {}, objects = {} }
  local reader = { source = source, level = level, scale = scale, x = 0, y = 0, marked = false }
  read_layers(reader, source.layers)
  return level
end

--- Reads an exported map without declaring it.
---@param source table what `require` returns for the exported file
---@param scale? number world units for one tile
---@return Level? level
---@return string? advice what to change in Tiled, if there is no level
function tiled.read(source, scale)
  local ok, result = pcall(read_map, source, scale or 1)
  if ok then
    return result
  end
  local problem = result --[[@as any]]
  return nil, type(problem) == "table" and problem.advice or error(problem, 0)
end

--- Reads an exported map and declares it with `game.map`.
---@param name string
---@param source table what `require` returns for the exported file
---@param given? { scale?: number, look?: table }
---@return Level
function tiled.load(name, source, given)
  local chosen = options.apply({}, given, { scale = "number", look = "table" })
  local level, advice = tiled.read(source, chosen.scale)
  if not level then
    error(('map "%s": %s, then export it again'):format(name, advice), 2)
  end
  levels[name] = game.define("tiled." .. name, level)
  game.map(name, { bounds = level.bounds, walls = level.walls, look = chosen.look })
  return level
end

--- The named objects of the room's map: all of them, or those with one name.
---@param name? string
---@return MapObject[]
function tiled.objects(name)
  local found = {}
  for _, object in ipairs(levels[room.map] and levels[room.map].objects or {}) do
    if name == nil or object.name == name then
      found[#found + 1] = object
    end
  end
  return found
end

--- The first object of that name on the room's map, which must have one.
---@param name string
---@return MapObject
function tiled.object(name)
  return tiled.objects(name)[1]
    or error(('the map "%s" needs an object named "%s"'):format(room.map, name), 2)
end

return tiled
