--- The room, seen from above: its map, its entities, and the flashes that packets ask for.
local hints = require "hints"

local graphics = love.graphics
local FLASH_SECONDS = 0.3
local POINTED = { ship = true, dart = true, wing = true, triangle = true }
local CORNERS = { diamond = 4, gem = 4, house = 5, hexagon = 6 }

local scene = { x = 0, y = 0, scale = 10, flashes = {} }

---@param x number
---@param y number
---@return number, number
local function to_screen(x, y)
  return graphics.getWidth() / 2 + (x - scene.x) * scene.scale,
    graphics.getHeight() / 2 - (y - scene.y) * scene.scale
end

--- The point of the world that is under the mouse.
---@return number, number
function scene.cursor()
  local x, y = love.mouse.getPosition()
  return scene.x + (x - graphics.getWidth() / 2) / scene.scale,
    scene.y - (y - graphics.getHeight() / 2) / scene.scale
end

--- Takes a server packet whose effect is "line" or "burst".
---@param snapshot table
---@param look table
---@param fields table
function scene.flash(snapshot, look, fields)
  if fields.at or (fields.from and fields.to) then
    table.insert(scene.flashes, {
      from = fields.at or fields.from,
      to = look.effect == "line" and fields.to,
      radius = tonumber((hints.value(snapshot, fields, look.radius))) or 2,
      color = hints.color(hints.value(snapshot, fields, look.color) or "white"),
      born = love.timer.getTime(),
    })
  end
end

---@param client Client
local function aim_camera(client)
  local _, avatar = client:me()
  local camera = client.snapshot.camera
  local followed = client.snapshot.entity[camera] or avatar
  if type(camera) == "table" then
    scene.x, scene.y = camera[1], camera[2]
  elseif followed then
    scene.x, scene.y = client:pose(followed)
  end
  local span = tonumber((client.schema.look or {}).span) or 50 * (followed and followed.radius or 1)
  scene.scale = math.min(graphics.getDimensions()) / span
end

---@param box table
---@param color any
local function draw_box(box, color)
  local left, top = to_screen(box.min[1], box.max[2])
  local right, bottom = to_screen(box.max[1], box.min[2])
  graphics.setColor(hints.color(color))
  graphics.rectangle("fill", left, top, right - left, bottom - top)
end

---@param heights table
local function draw_hills(heights)
  local size = heights.cell * scene.scale
  for index, height in ipairs(heights.values) do
    local column, row = (index - 1) % heights.columns, math.floor((index - 1) / heights.columns)
    local x, y =
      to_screen(heights.origin[1] + column * heights.cell, heights.origin[2] + row * heights.cell)
    if height > 0 then
      graphics.setColor(0.2 + height / 60, 0.36 + height / 90, 0.22 + height / 80)
      graphics.rectangle("fill", x - size / 2, y - size / 2, size, size)
    end
  end
end

--- Lines that move with the world, so that motion shows on an empty map.
local function draw_grid()
  local width, height = graphics.getDimensions()
  local gap = 2 ^ math.floor(math.log(90 / scene.scale, 2)) * scene.scale
  local left, top = to_screen(0, 0)
  graphics.setColor(1, 1, 1, 0.05)
  for x = left % gap, width, gap do
    graphics.line(x, 0, x, height)
  end
  for y = top % gap, height, gap do
    graphics.line(0, y, width, y)
  end
end

---@param map table
local function draw_map(map)
  local look = map.look or {}
  if map.bounds then
    draw_box(map.bounds, look.ground or "#161c2a")
  end
  if map.heights then
    draw_hills(map.heights)
  end
  draw_grid()
  for _, wall in ipairs(map.walls or {}) do
    draw_box(wall, look.wall or "#566380")
  end
end

--- Draws around the origin, facing +x.
---@param shape any
---@param radius number
local function draw_shape(shape, radius)
  if POINTED[shape] then
    graphics.polygon("fill", 1.3 * radius, 0, -radius, 0.85 * radius, -radius, -0.85 * radius)
  elseif shape == "square" or shape == "box" then
    graphics.rectangle("fill", -radius, -radius, 2 * radius, 2 * radius)
  elseif shape ~= "none" then
    graphics.circle(
      (shape == "ring" or shape == "area") and "line" or "fill",
      0,
      0,
      radius,
      CORNERS[shape] or 32
    )
  end
end

--- Returns the height above the topmost bar.
---@param kind table
---@param entity table
---@param x number
---@param top number
---@return number
local function draw_bars(kind, entity, x, top)
  for _, field in ipairs(kind.fields or {}) do
    local most = (field.look or {}).max
    most = type(most) == "table" and entity[most.by] or most
    local value = entity[field.name]
    local full = type(most) == "number" and most or field.max or field.default
    if field.show == "bar" and type(value) == "number" and full then
      top = top - 6
      graphics.setColor(0, 0, 0, 0.6)
      graphics.rectangle("fill", x - 18, top, 36, 4)
      local color = (field.look or {}).color
      graphics.setColor(hints.color(type(color) == "string" and color or "green"))
      graphics.rectangle("fill", x - 18, top, 36 * math.min(value / full, 1), 4)
    end
  end
  return top
end

---@param client Client
---@param entity table
local function draw_entity(client, entity)
  local snapshot, kind = client.snapshot, hints.named(client.schema.kinds, entity.kind) or {}
  local look = kind.look or {}
  local x, y, yaw = client:pose(entity)
  x, y = to_screen(x, y)
  local radius = tonumber((hints.value(snapshot, entity, look.radius))) or entity.radius
  radius = math.max(radius * scene.scale, 2)

  local owner = snapshot.player[entity.owner]
  local color = hints.value(snapshot, entity, look.color)
    or owner and (hints.value(snapshot, owner, (client.schema.look or {}).player_color) or owner)

  graphics.push("all")
  graphics.translate(x, y)
  graphics.rotate(-yaw)
  graphics.setColor(hints.color(color or entity.kind))
  draw_shape(hints.value(snapshot, entity, look.shape) or kind.shape, radius)
  if look.barrel then
    graphics.rectangle("fill", 0, -radius / 5, 1.8 * radius, radius / 2.5)
  end
  graphics.pop()

  local top = draw_bars(kind, entity, x, y - radius - 2)
  if type(look.label) == "string" then
    local template = look.label:find "^[%l_.]+$" and "{" .. look.label .. "}" or look.label
    graphics.setColor(1, 1, 1, 0.85)
    local label = hints.text(snapshot, entity, kind.fields, template)
    graphics.printf(label, math.floor(x) - 100, math.floor(top) - 19, 200, "center")
  end
end

--- Circles on the ground that follow the room's fields, such as a storm's edge.
---@param snapshot table
---@param areas table[]
local function draw_areas(snapshot, areas)
  for _, area in ipairs(areas) do
    local at, radius =
      snapshot.room[area.at], tonumber((hints.value(snapshot, snapshot.room, area.radius)))
    if at and radius and hints.holds(snapshot, area.when) then
      local x, y = to_screen(at[1], at[2])
      graphics.setColor(hints.color(area.color))
      graphics.circle("line", x, y, radius * scene.scale, 128)
    end
  end
end

local function draw_flashes()
  for index = #scene.flashes, 1, -1 do
    local flash = scene.flashes[index]
    local age = (love.timer.getTime() - flash.born) / FLASH_SECONDS
    local x, y = to_screen(flash.from[1], flash.from[2])
    graphics.setColor(flash.color[1], flash.color[2], flash.color[3], 1 - age)
    if age >= 1 then
      table.remove(scene.flashes, index)
    elseif flash.to then
      graphics.line(x, y, to_screen(flash.to[1], flash.to[2]))
    else
      graphics.circle("fill", x, y, flash.radius * scene.scale * (0.4 + 0.6 * age))
    end
  end
end

---@param client Client
function scene.draw(client)
  aim_camera(client)
  draw_map(client.map or {})
  draw_areas(client.snapshot, (client.schema.look or {}).areas or {})
  for _, entity in ipairs(client.snapshot.entities) do
    draw_entity(client, entity)
  end
  draw_flashes()
end

return scene
