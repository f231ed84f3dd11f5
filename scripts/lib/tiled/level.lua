--- Makes a level of a Tiled map. Its results are plain data, so that `game.build` can keep them.
local document = require "lib.tiled.document"
local scenery = require "lib.tiled.scenery"
local shapes = require "lib.tiled.shapes"
local walls = require "lib.tiled.walls"

--- Objects may refer to each other in a circle, so here they stand only in `described`.
---@class UnlinkedLevel
---@field bounds { min: Point, max: Point }
---@field walls table[]
---@field described MapObject[]
---@field objects integer[] their places in that
---@field properties table<string, any>
---@field images SceneryImage[]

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

--- A copy of the value in which each reference has the place of its object, or is nil.
---@param value any
---@param find fun(id: integer): integer?
---@return any
local function resolved(value, find)
  if type(value) ~= "table" then
    return value
  elseif getmetatable(value) == document.REFERENCE then
    local place = find(value.id)
    return place and { [document.PLACE] = place }
  end
  local copy = {}
  for key, member in pairs(value) do
    copy[key] = resolved(member, find)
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
---@return UnlinkedLevel
---@return table map as `game.map` takes it
local function read_map(source, scale, draw)
  local map = document.open(source)
  local painting, drawn = draw and scenery.new(map, scale), {}
  local bounds = { min = { x = 0, y = 0 }, max = { x = map.width * scale, y = map.height * scale } }
  local level = { bounds = bounds, walls = {}, objects = {}, described = {} }

  -- A wall or a decoration is described only if something refers to it.
  local by_id, places = {}, {}
  local function find(id)
    return by_id[id] and by_id[id]()
  end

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
      local function place()
        if not places[object] then
          table.insert(level.described, describe(layer, object, to_world))
          places[object] = #level.described
        end
        return places[object]
      end
      by_id[object.id or false] = place
      local role = role_of(object, marked)
      if role == "wall" then
        walls.add_object(level.walls, layer, object, to_world)
      elseif role == "object" then
        table.insert(level.objects, place())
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
  level.properties = resolved(map.properties, find)
  for _, object in ipairs(level.described) do
    object.properties = resolved(object.properties, find)
  end
  local look = painting and painting.images[1] and { scenery = painting:finish(drawn) } or nil
  level.images = painting and painting.images or {}
  return level, { bounds = bounds, walls = level.walls, look = look }
end

return read_map
