--- Loads a map that was drawn in the Tiled editor.
---
--- Walls come from shapes with no name and no class, and from everything in a layer that is called
--- "walls" or has the property `walls`. Other objects are kept for the game to look up.
--- A tile is one unit unless scaled; (0, 0) is the bottom left corner, and y points up.
local document = require "lib.tiled.document"
local options = require "lib.options"
local read_map = require "lib.tiled.level"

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

--- Puts the objects in the place of the references to them.
---@param properties table
---@param described MapObject[]
local function link(properties, described)
  for key, value in pairs(properties) do
    if type(value) == "table" and value[document.PLACE] then
      properties[key] = described[value[document.PLACE]]
    elseif type(value) == "table" then
      link(value, described)
    end
  end
end

--- It leaves the walls unread, which spares a room a copy of them.
---@param unlinked UnlinkedLevel
---@return Level
local function finish(unlinked)
  local level = unlinked --[[@as any]]
  local described = unlinked.described
  link(level.properties, described)
  for _, object in ipairs(described) do
    link(object.properties, described)
  end
  for index, place in ipairs(level.objects) do
    level.objects[index] = described[place]
  end
  level.described, level.images = nil, nil
  return level
end

---@param images SceneryImage[]
local function declare_sprites(images)
  for _, image in ipairs(images) do
    local declared, problem =
      pcall(game.sprite, image.name, { file = image.file, transparent = image.transparent })
    if not declared then
      local reason = tostring(problem):gsub('^.-sprite ".-": ', "")
      document.refuse("%s (with draw = false, the map needs no images)", reason)
    end
  end
end

--- What `game.build` fails at is read here: an export that isn't plain data, or a map with a mistake.
---@param ... any as `read_map` takes them
---@return Level
---@return table map
local function build(...)
  local built, level, map = pcall(game.build, "lib.tiled.level", ...)
  if not built then
    level, map = read_map(...)
  end
  declare_sprites(level.images)
  return finish(level), map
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
    return finish(result)
  end
  return nil, advice_of(result)
end

--- Reads a map and declares it with `game.map`.
---@param name string
---@param source string|table its file in the mode's folder, or what `require` returns for its export
---@param given? { scale?: number, look?: MapLook, draw?: boolean }
---@return Level
function tiled.load(name, source, given)
  local chosen = options.apply({}, given, { scale = "number", look = "table", draw = "boolean" })
  local draw = chosen.draw or chosen.draw == nil and type(source) == "string"
  local ok, level, map = pcall(build, source, chosen.scale or 1, draw)
  if not ok then
    local next_step = type(source) == "table" and ", then export it again" or ""
    error(('map "%s": %s%s'):format(name, advice_of(level), next_step), 2)
  end
  levels[name] = game.define("tiled." .. name, level)
  game.map(name, { look = chosen.look })
  game.map(name, map)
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
