--- What Tiled shows of a map, as a look's `scenery` (docs/protocol.md): pictures, and where in the
--- world each lies. Clients then need to know nothing of Tiled.
local document = require "lib.tiled.document"
local shapes = require "lib.tiled.shapes"

local scenery = {}

---@alias SceneryImage { name: string, file: string, transparent: string? }

---@class Painting
---@field map Document
---@field scale number world units for one cell
---@field tiles table[] the scenery's
---@field numbers table<integer, integer> the place in `tiles` of each gid that a cell has
---@field sprites table<string, true> the names in `images`
---@field images SceneryImage[] to be declared as sprites
local Painting = {}
Painting.__index = Painting

--- Lists the image as a sprite that has its path for a name.
---@param image string
---@param transparent? string
---@return string
function Painting:sprite(image, transparent)
  local name = image:sub(utf8.offset(image, 0, math.max(1, #image - 90)) or 1)
  if not self.sprites[name] then
    self.sprites[name] = true
    table.insert(self.images, { name = name, file = image, transparent = transparent })
  end
  return name
end

--- Nil for a tile that has no image.
---@param tile Tile|table
---@return table? frame
function Painting:frame(tile)
  local set = tile.tileset
  if tile.image then
    local area = { tile.x or 0, tile.y or 0, tile.width, tile.height }
    return { sprite = self:sprite(tile.image), area = area }
  elseif set.image then
    local margin, spacing = set.margin or 0, set.spacing or 0
    local across, down = set.tilewidth + spacing, set.tileheight + spacing
    local columns = math.max(1, set.columns or ((set.imagewidth or 0) - margin + spacing) // across)
    local x, y = margin + tile.id % columns * across, margin + tile.id // columns * down
    local area = { x, y, set.tilewidth, set.tileheight }
    return { sprite = self:sprite(set.image, set.transparentcolor), area = area }
  end
end

--- The matrix that takes a picture's unit square to the world.
---@param width number
---@param height number
---@param to_world Placement from the picture's pixels
---@return number[]
local function matrix_of(width, height, to_world)
  local x, y = to_world(0, 0)
  local right_x, right_y = to_world(width, 0)
  local down_x, down_y = to_world(0, height)
  return { right_x - x, right_y - y, down_x - x, down_y - y, x, y }
end

---@param tile Tile
---@param to_world Placement from the tile's pixels
---@return integer number its place in `tiles`, or 0 if there is nothing to draw
function Painting:add_tile(tile, to_world)
  local frames = { self:frame(tile) }
  if not frames[1] or not tile.width then
    return 0
  end
  for index, step in ipairs(tile.animation or {}) do
    local shown = document.tile({ tile.tileset }, tile.tileset.firstgid + step.tileid)
    frames[index] = self:frame(shown) or self:frame(tile)
    frames[index].seconds = step.duration / 1000
  end
  table.insert(
    self.tiles,
    { frames = frames, place = matrix_of(tile.width, tile.height, to_world) }
  )
  return #self.tiles
end

---@param gid integer
---@return integer
function Painting:number_of(gid)
  if not self.numbers[gid] then
    local map, scale = self.map, self.scale
    local tile = document.tile(map.tilesets, gid)
    local in_cell = shapes.in_cell(map, tile, gid)
    self.numbers[gid] = self:add_tile(tile, function(x, y)
      x, y = in_cell(x, y)
      return x / map.tilewidth * scale, -y / map.tileheight * scale
    end)
  end
  return self.numbers[gid]
end

--- Its cells are text, which every room holds in far less memory than a list: "7 0*12 3".
---@param block Block
---@return table
function Painting:block(block)
  local runs, last, length = {}, nil, 0
  local cell, count = document.cell, block.width * block.height
  for index = 0, count do
    local gid = index < count and cell(block, index) or nil
    if gid ~= last and last then
      runs[#runs + 1] = self:number_of(last) .. (length > 1 and "*" .. length or "")
      length = 0
    end
    last, length = gid, length + 1
  end
  return { column = block.x, row = block.y, columns = block.width, cells = table.concat(runs, " ") }
end

--- Tiled draws a layer's objects from the top of the map down, unless it is told to go by index.
---@param layer table
---@param objects table[]
---@param to_world Placement
---@return integer[]
function Painting:objects(layer, objects, to_world)
  if layer.draworder ~= "index" then
    table.sort(objects, function(a, b)
      return a.y < b.y or a.y == b.y and (a.id or 0) < (b.id or 0)
    end)
  end
  local numbers = {}
  for index, object in ipairs(objects) do
    local in_layer = shapes.of_tile_object(object)
    numbers[index] = self:add_tile(object.tile, function(x, y)
      return to_world(in_layer(x, y))
    end)
  end
  return numbers
end

--- What a layer has from the groups that it is in.
---@param layer table?
---@return { above: boolean?, tint: string?, parallax: number[] }
local function inherited(layer)
  if not layer then
    return { parallax = { 1, 1 } }
  end
  local all, tint = inherited(layer.group), layer.tintcolor
  all.above = layer.properties.above == true or all.above
  all.tint = type(tint) == "string" and "#" .. tint:sub(-6) or all.tint
  all.parallax[1] = all.parallax[1] * (layer.parallaxx or 1)
  all.parallax[2] = all.parallax[2] * (layer.parallaxy or 1)
  return all
end

---@param map Document
---@param scale number
---@return Painting
function scenery.new(map, scale)
  local painting = { map = map, scale = scale, tiles = {}, numbers = { [0] = 0 } }
  painting.sprites, painting.images = {}, {}
  return setmetatable(painting, Painting)
end

--- Nil if it shows nothing.
---@param layer table
---@param objects table[] those of its tile objects that belong to the scenery
---@param to_world Placement
---@return table?
function Painting:layer(layer, objects, to_world)
  local drawn = inherited(layer) --[[@as table]]
  drawn.opacity, drawn.origin = layer.opacity, { to_world(0, 0) }
  if not layer.visible then
    return nil
  elseif layer.blocks[1] then
    drawn.blocks = {}
    for index, block in ipairs(layer.blocks) do
      drawn.blocks[index] = self:block(block)
    end
  elseif objects[1] then
    drawn.items = self:objects(layer, objects, to_world)
  elseif layer.image and not layer.image:find("/$") and layer.image ~= "" then
    drawn.image = self:sprite(layer.image, layer.transparentcolor)
    drawn.pixel = { self.scale / self.map.tilewidth, self.scale / self.map.tileheight }
    drawn.repeats = { layer.repeatx == true, layer.repeaty == true }
  else
    return nil
  end
  return drawn
end

---@param layers table[]
---@return table
function Painting:finish(layers)
  local map, scale = self.map, self.scale
  local still_x = (map.parallaxoriginx or 0) / map.tilewidth * scale
  local still_y = (map.height - (map.parallaxoriginy or 0) / map.tileheight) * scale
  return {
    cell = scale,
    parallax_origin = { still_x, still_y },
    tiles = self.tiles,
    layers = layers,
  }
end

return scenery
