--- Keys and mouse into inputs and packets, by the mode's `bind` and `source` hints.
local hints = require "hints"
local scene = require "scene"

local KEY_NAMES = { enter = "return", shift = "lshift", ctrl = "lctrl" }

---@class Controls
---@field typing? {packet: table, text: string} A packet that waits for its text.
local controls = { sent_at = {} }

---@param bind string
---@return string
local function key_of(bind)
  return KEY_NAMES[bind] or bind
end

---@param bind string
---@return boolean
local function is_down(bind)
  local button = tonumber(bind:match "^mouse(%d)$")
  if button then
    return love.mouse.isDown(button)
  end
  local known, down = pcall(love.keyboard.isDown, key_of(bind))
  return known and down and not controls.typing
end

---@param positive string
---@param negative string
---@return number
local function axis(positive, negative)
  return (is_down(positive) and 1 or 0) - (is_down(negative) and 1 or 0)
end

---@param packet table
---@return boolean
local function wants_text(packet)
  for _, field in ipairs(packet.fields or {}) do
    if field.source == "text" then
      return true
    end
  end
  return false
end

--- The key that sends a client packet, if any does.
---@param packet table
---@return string?
function controls.bind_of(packet)
  return packet.from ~= "server" and (packet.bind or wants_text(packet) and "enter") or nil
end

---@param client Client
---@param packet table
---@param text? string
local function send(client, packet, text)
  local fields, x, y = {}, scene.cursor()
  for _, field in ipairs(packet.fields or {}) do
    fields[field.name] = field.source == "cursor" and { x, y, 0 }
      or field.source == "text" and text
      or nil
  end
  controls.sent_at[packet.name] = love.timer.getTime()
  client:send(packet.name, fields)
end

--- Height can't be aimed from above, so a flyer tilts toward whatever is nearest to the cursor.
---@param snapshot table
---@param avatar table
---@return number
local function pitch_toward_cursor(snapshot, avatar)
  local x, y = scene.cursor()
  local pitch, nearest = 0, math.huge
  for _, other in ipairs(snapshot.entities) do
    local distance = (other.x - x) ^ 2 + (other.y - y) ^ 2
    if other ~= avatar and distance < nearest then
      local across = math.sqrt((other.x - avatar.x) ^ 2 + (other.y - avatar.y) ^ 2)
      pitch, nearest = math.atan2(other.z - avatar.z, across), distance
    end
  end
  return pitch
end

---@param client Client
---@param avatar table
local function steer(client, avatar)
  local input, x, y = client.input, client:pose(avatar)
  local cursor_x, cursor_y = scene.cursor()
  local dx, dy = cursor_x - x, cursor_y - y
  input.yaw, input.pitch = math.atan2(dy, dx), nil
  if (client.schema.look or {}).move == "cursor" then
    local far = math.max(math.sqrt(dx * dx + dy * dy), 2 * avatar.radius)
    input.move_x, input.move_y = dx / far, dy / far
  elseif (hints.named(client.schema.kinds, avatar.kind) or {}).mover == "fly" then
    input.move_x, input.move_y = axis("w", "s"), axis("a", "d")
    input.pitch = pitch_toward_cursor(client.snapshot, avatar)
  else
    input.move_x, input.move_y = axis("d", "a"), axis("w", "s")
  end
end

--- Call once a frame while in a room.
---@param client Client
function controls.update(client)
  local _, avatar = client:me()
  if avatar then
    steer(client, avatar)
  end
  for _, field in ipairs(client.schema.input_fields or {}) do
    if field.bind and field.type == "bool" then
      client.input[field.name] = is_down(field.bind)
    end
  end
  for _, packet in ipairs(client.schema.packets or {}) do
    local rested = love.timer.getTime() - (controls.sent_at[packet.name] or 0)
      > 1.25 / (packet.rate or 10)
    if packet.bind and (packet.look or {}).hold and rested and is_down(packet.bind) then
      send(client, packet)
    end
  end
end

--- `key` is LÖVE's name for a key, or "mouse1" and so on.
---@param client Client
---@param key string
function controls.press(client, key)
  local typing = controls.typing
  if not typing then
    for _, packet in ipairs(client.schema.packets or {}) do
      local pressed = key_of(controls.bind_of(packet) or "") == key
      if pressed and wants_text(packet) then
        controls.typing = { packet = packet, text = "" }
      elseif pressed then
        send(client, packet)
      end
    end
  elseif key == "backspace" then
    typing.text = typing.text:gsub("[^\128-\191][\128-\191]*$", "")
  elseif key == "return" or key == "escape" then
    controls.typing = nil
    if key == "return" and typing.text ~= "" then
      send(client, typing.packet, typing.text)
    end
  end
end

return controls
