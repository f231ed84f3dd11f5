--- A Tiled map in one form, whether it was saved as XML or JSON, or exported as Lua.
---
--- Tilesets and templates are read, groups are flattened, and everything has the properties that it
--- inherits. Positions are Tiled's: pixels, with y down. Members that this file doesn't mention are
--- as in Tiled's JSON format.
local document = {}

---@class Tile
---@field id integer within its tileset
---@field tileset table
---@field class string
---@field properties table<string, any>
---@field shapes table[] its collision shapes, as objects
---@field width number
---@field height number
---@field image? string if it has one of its own
---@field animation? { tileid: integer, duration: integer }[]

--- A rectangle of cells: a whole layer, or a chunk of an infinite one.
---@class Block
---@field x integer
---@field y integer
---@field width integer
---@field height integer
---@field data string|integer[] read it with `document.cell`

---@class Document
---@field width integer
---@field height integer
---@field tilewidth integer
---@field tileheight integer
---@field infinite boolean
---@field parallaxoriginx? number
---@field parallaxoriginy? number
---@field properties table<string, any>
---@field tilesets table[] their images' paths start at the mode's folder
---@field layers table[] bottom first; each has `blocks`, `objects` or an `image`, and its `group`
---@field classes table<string, table> the project's custom types
---@field templates table<string, table>

local ID_BITS = 0x0FFFFFFF
local SHAPES = { "point", "ellipse", "capsule", "polygon", "polyline", "text" }

--- Stops reading; lib.tiled adds the map's name and the caller's line.
---@param message string
---@param ... any
local function refuse(message, ...)
  error({ advice = message:format(...) })
end
document.refuse = refuse

--- Later tables win.
---@param ... table
---@return table
local function merged(...)
  local all = {}
  for _, part in ipairs { ... } do
    for key, value in pairs(part) do
      all[key] = value
    end
  end
  return all
end

---@param file string
---@param path? string as that file gives it
---@return string?
local function beside(file, path)
  if not path or path:find("^/") or path:find("^%a:") then
    return path
  end
  return (file:match("^.*/") or "") .. path
end

---@param file string
---@param kind string
---@return table
local function read(file, kind)
  local content, problem = game.read(file)
  if not content then
    refuse("%s", problem)
  elseif (content.type or kind) ~= kind then
    refuse("%s is not a Tiled %s", file, kind)
  end
  return content --[[@as table]]
end

-- Properties ------------------------------------------------------------------------------------

--- A reference to an object is `{ id = N }` with this metatable, until the objects are known.
document.REFERENCE = {}

--- Then it is `{ [PLACE] = N }`. No property can have this name.
document.PLACE = "\0"

local value_of

--- A class's members are saved without their types, and only where they differ from its defaults.
---@param map Document
---@param class? string
---@param given table<string, any>
---@param depth integer
---@return table<string, any>
local function members_of(map, class, given, depth)
  if depth > 16 then
    refuse('the class "%s" holds itself', class)
  end
  local members = merged(given)
  for _, member in ipairs((map.classes[class or ""] or {}).members or {}) do
    local value = given[member.name]
    if value == nil then
      value = member.value
    elseif member.type == "class" then
      value = merged(member.value or {}, value)
    end
    members[member.name] = value_of(map, member.type, member.propertyType, value, depth + 1)
  end
  return members
end

---@param map Document
---@param kind? string
---@param class? string
---@param value any
---@param depth integer
---@return any
function value_of(map, kind, class, value, depth)
  if kind == "object" then
    return setmetatable({ id = type(value) == "table" and value.id or value }, document.REFERENCE)
  elseif kind == "float" then
    return value + 0.0
  elseif kind == "class" then
    return members_of(map, class, value or {}, depth)
  elseif kind == "list" then
    local list = {}
    for index, item in ipairs(value) do
      list[index] = value_of(map, item.type, item.propertytype, item.value, depth + 1)
    end
    return list
  end
  return value
end

--- Files have a list of properties. The Lua export has them by name, with no types.
---@param map Document
---@param owner table
---@return table<string, any>
local function own_properties(map, owner)
  local properties = {}
  for key, item in pairs(owner.properties or {}) do
    if type(key) == "number" then
      properties[item.name] = value_of(map, item.type, item.propertytype, item.value, 0)
    else
      local refers = type(item) == "table" and next(item) == "id" and next(item, "id") == nil
      properties[key] = refers and value_of(map, "object", nil, item, 0) or item
    end
  end
  return properties
end

---@param map Document
---@param owner table a map, a tileset or a layer
---@return table<string, any>
local function properties_of(map, owner)
  return merged(members_of(map, owner.class, {}, 0), own_properties(map, owner))
end

--- Tiled 1.9 says `class`, and the versions before and after it say `type`.
---@param owner table an object or a tile
---@return string?
local function class_of(owner)
  local class = owner.class ~= "" and owner.class or owner.type
  return class ~= "" and class or nil
end

---@return table<string, table>
local function read_classes()
  local classes = {}
  for _, file in ipairs(game.files()) do
    if file:find("%.tiled%-project$") then
      for _, class in ipairs(read(file, "project").propertyTypes or {}) do
        classes[class.name] = class
      end
    end
  end
  return classes
end

-- Tiles and objects -----------------------------------------------------------------------------

---@param tilesets table[]
---@param gid integer with or without its flips
---@return Tile
function document.tile(tilesets, gid)
  local tileset = { firstgid = 0, tiles = {} } -- a Lua export may leave its tilesets out
  for _, other in ipairs(tilesets) do
    if other.firstgid <= gid & ID_BITS and other.firstgid > tileset.firstgid then
      tileset = other
    end
  end
  local id = (gid & ID_BITS) - tileset.firstgid
  tileset.tiles[id] = tileset.tiles[id]
    or {
      id = id,
      tileset = tileset,
      class = "",
      properties = {},
      shapes = {},
      width = tileset.tilewidth,
      height = tileset.tileheight,
    }
  return tileset.tiles[id]
end

---@param block Block
---@param index integer from 0, row by row
---@return integer gid 0 for an empty cell
function document.cell(block, index)
  local data = block.data
  if type(data) == "string" then
    return (string.unpack("<I4", data, index * 4 + 1))
  end
  return data[index + 1] or 0
end

local open_tileset

---@param map Document
---@param file string
---@return table object
local function open_template(map, file)
  if not map.templates[file] then
    local template = read(file, "template")
    local object = template.object --[[@as table]]
    if not object then
      refuse("%s has no object", file)
    end
    if object.gid and template.tileset then
      object.tile = document.tile({ open_tileset(map, template.tileset, file) }, object.gid)
    end
    map.templates[file] = object
  end
  return map.templates[file]
end

--- An object overrides its template, which overrides its tile, which overrides their class.
---@param map Document
---@param saved table
---@param file string
---@return table
local function open_object(map, saved, file)
  local template = saved.template and open_template(map, beside(file, saved.template) or "") or {}
  local object = merged({ name = "", x = 0, y = 0, rotation = 0 }, template, saved)
  object.tile = saved.gid and document.tile(map.tilesets, saved.gid) or template.tile
  for _, key in ipairs { "x", "y", "width", "height", "rotation" } do
    if type(object[key] or 0) ~= "number" then
      refuse("the %s of object %s is not a number", key, object.id)
    end
  end
  local tile = object.tile or { properties = {} }
  object.class = class_of(saved) or class_of(template) or tile.class or ""
  object.properties = merged(
    members_of(map, object.class, {}, 0),
    tile.properties,
    own_properties(map, template),
    own_properties(map, saved)
  )
  object.width = object.width ~= 0 and object.width or tile.width or 0
  object.height = object.height ~= 0 and object.height or tile.height or 0
  for _, source in ipairs { saved, template } do
    for _, shape in ipairs(SHAPES) do
      object.shape = object.shape or source[shape] and shape or nil
    end
  end
  object.shape = object.shape or "rectangle"
  return object
end

---@param map Document
---@param saved table what the map or template says of it
---@param file string
---@return table
function open_tileset(map, saved, file)
  local tileset = merged(saved)
  -- An export holds all that walls needed before tiles had shapes, so it may have left them behind.
  local external = saved.source or saved.filename and game.read(saved.filename) and saved.filename
  if external then
    file = beside(file, external) or ""
    tileset = merged(read(file, "tileset"), { firstgid = saved.firstgid })
  end
  local described = tileset.tiles or {}
  tileset.tiles, tileset.image = {}, beside(file, tileset.image)
  tileset.properties = properties_of(map, tileset)
  for _, entry in ipairs(described) do
    local tile = merged(entry, { tileset = tileset, class = class_of(entry) or "", shapes = {} })
    tile.properties, tile.image = own_properties(map, entry), beside(file, entry.image)
    tile.width = entry.width or entry.imagewidth or tileset.tilewidth
    tile.height = entry.height or entry.imageheight or tileset.tileheight
    for index, shape in ipairs((entry.objectgroup or entry.objectGroup or {}).objects or {}) do
      tile.shapes[index] = open_object(map, shape, file)
    end
    tileset.tiles[entry.id] = tile
  end
  return tileset
end

-- Layers ----------------------------------------------------------------------------------------

---@param layer table
---@return Block[]
local function blocks_of(layer)
  local blocks = {}
  for index, saved in ipairs(layer.chunks or { layer.data and layer }) do
    local data, width = saved.data, saved.width
    local height = saved.height or #data // width
    if type(data) == "string" and layer.encoding then
      local tiles, problem = game.decode_tiles(data, layer.compression or "", width * height)
      data = tiles or refuse('the layer "%s": %s', layer.name, problem)
    end
    blocks[index] =
      { x = saved.x or 0, y = saved.y or 0, width = width, height = height, data = data }
  end
  return blocks
end

---@param map Document
---@param layers table[]
---@param group table
---@param file string
local function open_layers(map, layers, group, file)
  for _, saved in ipairs(layers) do
    local layer = merged(saved, {
      name = saved.name or "",
      group = group,
      properties = properties_of(map, saved),
      offsetx = group.offsetx + (saved.offsetx or 0),
      offsety = group.offsety + (saved.offsety or 0),
      opacity = group.opacity * (saved.opacity or 1),
      visible = group.visible and saved.visible ~= false,
      image = beside(file, saved.image),
    })
    if saved.type == "group" then
      open_layers(map, saved.layers or {}, layer, file)
    else
      layer.blocks, layer.objects = blocks_of(saved), {}
      for index, object in ipairs(saved.objects or {}) do
        layer.objects[index] = open_object(map, object, file)
      end
      table.insert(map.layers, layer)
    end
  end
end

---@param source string|table a map's file, or what `require` returns for its Lua export
---@return Document
function document.open(source)
  local file = type(source) == "string" and source or ""
  ---@type any
  local saved = type(source) == "string" and read(source, "map") or source
  if type(saved) ~= "table" or not (saved.width and saved.height and saved.tilewidth) then
    refuse('this is not a Tiled map; give the name of its file, such as "cave.tmx"')
  elseif saved.orientation ~= "orthogonal" then
    local advice = 'set "Orientation" to Orthogonal in Map > Map Properties'
    refuse("the map is %s; %s", saved.orientation, advice)
  elseif saved.tilewidth <= 0 or (saved.tileheight or 0) <= 0 then
    refuse('its tiles have no size; set "Tile Width" and "Tile Height" in Map > Map Properties')
  end
  local map =
    merged(saved, { tilesets = {}, layers = {}, templates = {}, classes = read_classes() })
  map.properties = properties_of(map, saved)
  for index, tileset in ipairs(saved.tilesets or {}) do
    map.tilesets[index] = open_tileset(map, tileset, file)
  end
  local top = { name = "", properties = {}, offsetx = 0, offsety = 0, opacity = 1, visible = true }
  open_layers(map, saved.layers or {}, top, file)
  for _, layer in ipairs(map.layers) do
    map.infinite = map.infinite or layer.chunks ~= nil -- the Lua export doesn't say
  end
  return map
end

return document
