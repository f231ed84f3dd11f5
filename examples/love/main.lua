--- Plays any Moontick mode from above.
---
---     love examples/love [HOST:PORT] [MODE] [NAME]
local Client = require "client"
local controls = require "controls"
local hints = require "hints"
local panels = require "panels"
local scene = require "scene"

local LIST_TOP, ROW = 150, 34

local client ---@type Client
local wanted_mode ---@type string?
local choices = {} ---@type {text: string, request: table}[]

---@param lobby table
local function list_choices(lobby)
  choices = {}
  for _, mode in ipairs(lobby.modes) do
    table.insert(choices, { text = "Play " .. mode, request = { mode = mode } })
  end
  for _, room in ipairs(lobby.rooms) do
    if not room.locked then
      local text = ("Join %s (%s, %d of %d)"):format(
        room.name,
        room.mode,
        room.players,
        room.max_players
      )
      table.insert(choices, { text = text, request = { room = room.room } })
    end
  end
end

---@param packet table
---@param fields table
local function show_packet(packet, fields)
  local look = packet.look or {}
  if look.effect == "line" or look.effect == "burst" then
    scene.flash(client.snapshot, look, fields)
  elseif look.text then
    panels.say(hints.text(client.snapshot, fields, packet.fields, look.text))
  end
end

---@param name string
---@param fields table
local function on_message(name, fields)
  local packet = client.snapshot and hints.named(client.schema.packets, name)
  if packet then
    show_packet(packet, fields)
  elseif name == "left" and fields.travel then -- `joined` follows by itself
    choices = {} -- to pick one would give the travel up
    panels.say("Travelling to " .. fields.travel.title .. "...")
  elseif name == "welcome" or name == "left" then
    client:send("list_rooms")
    if wanted_mode then
      client:send("join_room", { mode = wanted_mode })
    end
    wanted_mode = nil
  elseif name == "joined" then
    panels.log, controls.typing = {}, nil
  elseif name == "rooms" then
    list_choices(fields)
  elseif name == "reloaded" then
    panels.say("The rules were reloaded.")
  elseif name == "error" or name == "mt.notice" then
    panels.say(fields.message or fields.text)
    if fields.packet == "join_room" then
      client:send("list_rooms")
    end
  end
end

---@param index? integer
local function choose(index)
  if choices[index] then
    client:send("join_room", choices[index].request)
    choices = {} -- or a double click would join twice
  end
end

---@param arguments string[]
function love.load(arguments)
  love.graphics.setNewFont(15)
  love.graphics.setBackgroundColor(0.04, 0.05, 0.08)
  wanted_mode = arguments[2]
  client = Client.new(arguments[1] or "127.0.0.1:7777", arguments[3] or "LÖVE")
  client.on_message = on_message
end

---@param dt number
function love.update(dt)
  client:update(dt)
  if client.snapshot then
    controls.update(client)
  end
end

function love.draw()
  if client.snapshot then
    scene.draw(client)
    panels.draw(client)
  elseif client.online and not client.room then
    panels.write("Moontick at " .. client.address, LIST_TOP - 2 * ROW, "center", 0.6)
    for index, choice in ipairs(choices) do
      panels.write(("%d.  %s"):format(index, choice.text), LIST_TOP + (index - 1) * ROW, "center")
    end
  end
  if not client.online then
    panels.write(
      client.peer and "Connecting to " .. client.address .. "..." or "Disconnected.",
      60,
      "center"
    )
  end
  panels.draw_log()
end

---@param key string
function love.keypressed(key)
  if not client.snapshot then
    choose(tonumber(key))
  elseif key == "escape" and not controls.typing then
    client:send("leave_room")
  else
    controls.press(client, key)
  end
end

---@param y number
---@param button integer
function love.mousepressed(_, y, button)
  if client.snapshot then
    controls.press(client, "mouse" .. button)
  else
    choose(math.floor((y - LIST_TOP + ROW / 4) / ROW) + 1)
  end
end

---@param text string
function love.textinput(text)
  if controls.typing then
    controls.typing.text = controls.typing.text .. text
  end
end

function love.quit()
  client:send("leave_room")
  client:close()
end
