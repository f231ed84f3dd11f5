--- Turns Tiled's tiles and objects into walls.
local document = require "lib.tiled.document"
local shapes = require "lib.tiled.shapes"

local refuse = document.refuse

local walls = {}

--- The properties that a wall takes from its shape, its tile or its layer, with their types.
local OPTIONS = { one_way = "boolean", bottom = "number", top = "number" }

--- A part of a wall: its corners in pixels, and the options of `game.map` that it has.
---@class WallPiece
---@field points Point[]
---@field options table

---@param inherited table
---@param properties table<string, any>
---@return table
local function options_of(inherited, properties)
  local options = {}
  for name, kind in pairs(OPTIONS) do
    options[name] = inherited[name]
    if type(properties[name]) == kind then
      options[name] = properties[name] or nil
    end
  end
  return options
end

---@param layer table
---@return table
local function options_of_layer(layer)
  return options_of(layer.group and options_of_layer(layer.group) or {}, layer.properties)
end

---@param object table not a tile object
---@param where string
---@param inherited table
---@return WallPiece[]
local function pieces_of_shape(object, where, inherited)
  local points, pieces = shapes.outline(object), {}
  local options = options_of(inherited, object.properties)
  if object.shape == "point" or object.shape == "text" then
    return pieces
  elseif object.shape == "polyline" then
    for index = 2, #points do
      table.insert(
        pieces,
        { points = shapes.stroke(points[index - 1], points[index]), options = options }
      )
    end
    return pieces
  elseif #points < 3 or object.shape ~= "polygon" and object.width * object.height <= 0 then
    refuse("%s is a wall with no size; give it a width and a height, or delete it", where)
  elseif object.shape == "polygon" and shapes.crosses_itself(points) then
    refuse("%s crosses itself; move its points apart, or draw it as two polygons", where)
  end
  return { { points = points, options = options } }
end

--- Its collision shapes, or else all of its image.
---@param tile Tile
---@param place Placement
---@param size Point of the image, if the tileset is unknown
---@param options table
---@return WallPiece[]
local function pieces_of_tile(tile, place, size, options)
  local pieces = {}
  for _, shape in ipairs(tile.shapes) do
    local where = ('shape %s of tile %d in the tileset "%s"'):format(
      shape.id,
      tile.id,
      tile.tileset.name
    )
    local parts = pieces_of_shape(shape, where, options)
    table.move(parts, 1, #parts, #pieces + 1, pieces)
  end
  pieces[1] = pieces[1]
    or { points = shapes.rectangle(tile.width or size.x, tile.height or size.y), options = options }
  for _, piece in ipairs(pieces) do
    piece.points = shapes.placed(piece.points, place)
  end
  return pieces
end

---@param list table[]
---@param points Point[] in the world
---@param options table
local function add(list, points, options)
  local wall = { points = points }
  if shapes.is_upright_box(points) and not next(options) then
    local min, max = shapes.extent(points)
    wall = { min = min, max = max }
  end
  for name, value in pairs(options) do
    wall[name] = value
  end
  list[#list + 1] = wall
end

---@param list table[] the walls so far
---@param layer table
---@param object table
---@param to_world Placement
function walls.add_object(list, layer, object, to_world)
  local where = ('object %s in the layer "%s"'):format(object.id, layer.name)
  local options, size = options_of_layer(layer), { x = object.width, y = object.height }
  local pieces
  if object.tile and size.x * size.y > 0 then
    options = options_of(options, object.properties)
    pieces = pieces_of_tile(object.tile, shapes.of_tile_object(object), size, options)
  else
    pieces = pieces_of_shape(object, where, options)
  end
  for _, piece in ipairs(pieces) do
    add(list, shapes.placed(piece.points, to_world), piece.options)
  end
end

--- How one tile of a layer makes walls.
---@class Stamp
---@field pieces WallPiece[] from the bottom left corner of its cell
---@field max? Point the far corner, if it is one box
---@field joins_across? boolean that box is as wide as the cell
---@field joins_down? boolean or as tall

--- Tiles that are the same box share a stamp, whatever they look like.
---@param map Document
---@param layer table
---@return table<integer, Stamp> by gid
local function stamps_of(map, layer)
  local size, boxes = { x = map.tilewidth, y = map.tileheight }, {}
  return setmetatable({}, {
    __index = function(stamps, gid)
      local tile = document.tile(map.tilesets, gid)
      local options = options_of(options_of_layer(layer), tile.properties)
      local pieces = pieces_of_tile(tile, shapes.in_cell(map, tile, gid), size, options)
      local stamp = { pieces = pieces }
      if #pieces == 1 and shapes.is_upright_box(pieces[1].points) then
        local min, max = shapes.extent(pieces[1].points)
        options = pieces[1].options
        stamp.joins_across = max.x - min.x >= size.x
        stamp.joins_down = max.y - min.y >= size.y and not options.one_way
        local key = ("%g %g %g %g"):format(min.x, min.y, max.x, max.y)
          .. (" %s %s %s"):format(options.one_way, options.bottom, options.top)
        stamp.max = max
        boxes[key] = boxes[key] or stamp
        stamp = boxes[key]
      end
      stamps[gid] = stamp
      return stamp
    end,
  })
end

--- Covers a block's tiles with few walls: each box grows to the right, then down, as far as it can.
---@param list table[]
---@param map Document
---@param block Block
---@param stamps table<integer, Stamp>
---@param to_world Placement
local function add_block(list, map, block, stamps, to_world)
  local columns, count, cells = block.width, block.width * block.height, {}
  for index = 0, count - 1 do
    local gid = document.cell(block, index)
    cells[index + 1] = gid ~= 0 and stamps[gid]
  end
  local function all_are(stamp, first, length)
    for index = first, first + length - 1 do
      if cells[index] ~= stamp then
        return false
      end
    end
    return true
  end

  for first = 1, count do
    local stamp = cells[first]
    if stamp then
      local column, row, width, height = (first - 1) % columns, (first - 1) // columns, 1, 1
      while stamp.joins_across and column + width < columns and cells[first + width] == stamp do
        width = width + 1
      end
      while stamp.joins_down and all_are(stamp, first + height * columns, width) do
        height = height + 1
      end
      for index = 0, width * height - 1 do
        cells[first + index // width * columns + index % width] = false
      end
      local left, bottom = (block.x + column) * map.tilewidth, (block.y + row + 1) * map.tileheight
      local function place(x, y)
        x = stamp.max and x == stamp.max.x and x + (width - 1) * map.tilewidth or x
        y = stamp.max and y == stamp.max.y and y + (height - 1) * map.tileheight or y
        return to_world(left + x, bottom + y)
      end
      for _, piece in ipairs(stamp.pieces) do
        add(list, shapes.placed(piece.points, place), piece.options)
      end
    end
  end
end

---@param list table[] the walls so far
---@param map Document
---@param layer table
---@param to_world Placement
function walls.add_tiles(list, map, layer, to_world)
  local stamps = stamps_of(map, layer)
  for _, block in ipairs(layer.blocks) do
    add_block(list, map, block, stamps, to_world)
  end
end

return walls
