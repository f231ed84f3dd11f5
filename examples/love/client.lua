--- A Moontick connection on LÖVE's built-in ENet. It draws nothing, so any game can take this file
--- and msgpack.lua. After a drop it dials again, and gets its seat back if that is still held.
local enet = require "enet"
local msgpack = require "msgpack"

local RELIABLE, UNRELIABLE = 0, 1
local GIVE_UP_MS = 4000 -- of silence
local KEPT_SNAPSHOTS = 32
local FINAL_ERRORS =
  { replaced = true, kicked = true, banned = true, bad_version = true, bad_token = true }

---@class Client
---@field online boolean It has been welcomed.
---@field player? integer
---@field room? string
---@field schema? table
---@field map? table
---@field snapshot? table The latest, with `entity` and `player` added: tables by id.
---@field input table What is sent each tick: move_x, move_y, yaw and the mode's input fields.
---@field on_message fun(name: string, fields: table) Gets all but snapshots.
local Client = {}
Client.__index = Client

---@param address string "host:port"
---@param name string
---@return Client
function Client.new(address, name)
  local self = setmetatable({ name = name, online = false, input = {}, history = {} }, Client)
  self.host = enet.host_create(nil, 4, 2)
  self.on_message = function() end
  self:dial(address)
  return self
end

---@param address string
function Client:dial(address)
  self.address, self.online = address, false
  self.peer = self.host:connect(address, 2)
  self.peer:timeout(0, GIVE_UP_MS, GIVE_UP_MS)
end

---@param name string
---@param fields? table
---@param channel? integer
function Client:post(name, fields, channel)
  local mode = channel == UNRELIABLE and "unreliable" or "reliable"
  self.peer:send(msgpack.pack { name, fields or {} }, channel or RELIABLE, mode)
end

---@param channel integer
function Client:send_input(channel)
  local input = self.input
  self.seq, self.owed = self.seq + 1, self.owed - 1
  input.seq, input.epoch, input.view_tick = self.seq, self.epoch, self.view_tick
  self:post("input", input, channel)
end

--- A packet goes behind the present input, so a shot uses this frame's aim.
---@param name string
---@param fields? table
function Client:send(name, fields)
  if not self.online then
    return
  end
  if self.snapshot and self.owed > -1 then
    self:send_input(RELIABLE)
  end
  self:post(name, fields)
end

---@param list table[]
---@return table<integer, table>
local function by_id(list)
  local index = {}
  for _, item in ipairs(list) do
    index[item.id] = item
  end
  return index
end

---@param snapshot table
function Client:take_snapshot(snapshot)
  if snapshot.epoch ~= self.epoch or (self.snapshot and snapshot.tick <= self.snapshot.tick) then
    return
  end
  snapshot.entity, snapshot.player = by_id(snapshot.entities), by_id(snapshot.players)
  self.snapshot = snapshot
  table.insert(self.history, snapshot)
  if #self.history > KEPT_SNAPSHOTS then
    table.remove(self.history, 1)
  end
end

---@param name string
---@param fields table
function Client:take(name, fields)
  if name == "snapshot" then
    return self:take_snapshot(fields)
  elseif name == "welcome" then
    self.online, self.player, self.key = true, fields.player, fields.key
    self.room, self.epoch, self.snapshot = nil, nil, nil -- `joined` follows if the seat was held
    if self.redirected_to then
      self:post("join_room", { room = self.redirected_to })
      self.redirected_to = nil
    end
  elseif name == "joined" then
    self.room, self.map, self.snapshot, self.history = fields.room, nil, nil, {}
    self.seq, self.owed, self.view_tick, self.input = 0, 0, nil, {}
  elseif name == "mt.map" then
    self.map = fields
  elseif name == "left" then
    self.room, self.epoch, self.snapshot = nil, nil, nil
  elseif name == "redirect" then
    self.peer:disconnect_now()
    self.redirected_to = fields.room
    self:dial(fields.host .. ":" .. fields.port)
  elseif name == "error" and fields.code == "not_in_room" and fields.packet == "input" then
    return -- it crossed `left` on the way
  elseif name == "error" and FINAL_ERRORS[fields.code] then
    self:close()
  end
  if name == "joined" or name == "reloaded" then
    self.epoch, self.schema, self.tick_rate = fields.epoch, fields.schema, fields.tick_rate
  end
  self.on_message(name, fields)
end

--- Moves the drawn tick on, two snapshots behind the latest, and sends the inputs that are due.
---@param dt number
function Client:keep_pace(dt)
  local snapshot, rate = self.snapshot, self.tick_rate
  local wanted = snapshot.tick - 2 * rate / (self.schema.snapshot_rate or rate)
  local tick = (self.view_tick or wanted) + dt * rate
  tick = math.abs(wanted - tick) > rate and wanted or tick + (wanted - tick) * math.min(dt * 4, 1)
  self.view_tick = math.max(math.min(tick, snapshot.tick), 0)

  local pace = snapshot.inputs_queued == 0 and 1.05 or snapshot.inputs_queued > 2 and 0.9 or 1
  self.owed = math.min(self.owed + dt * rate * pace, 4)
  while self.owed >= 1 do
    self:send_input(UNRELIABLE)
  end
end

--- Call once a frame.
---@param dt number
function Client:update(dt)
  local event = self.peer and self.host:service()
  while event do
    if event.type == "connect" then
      self:post(
        "hello",
        { version = 1, name = self.name, key = self.key, redial = self.player ~= nil }
      )
    elseif event.type == "disconnect" then
      self:dial(self.address)
    else
      local message = msgpack.unpack(event.data)
      self:take(message[1], message[2])
    end
    event = self.peer and self.host:service()
  end
  if self.online and self.snapshot then
    self:keep_pace(dt)
    self.host:flush()
  end
end

--- Where to draw an entity of the latest snapshot: between the two around the drawn tick.
---@param entity table
---@return number x, number y, number yaw
function Client:pose(entity)
  local later, later_tick = entity, self.snapshot.tick
  for index = #self.history - 1, 1, -1 do
    local snapshot = self.history[index]
    local earlier = snapshot.entity[entity.id]
    if not earlier or earlier.teleports ~= entity.teleports then
      break
    elseif snapshot.tick <= self.view_tick then
      local part = (self.view_tick - snapshot.tick) / (later_tick - snapshot.tick)
      local turn = (later.yaw - earlier.yaw + math.pi) % (2 * math.pi) - math.pi
      return earlier.x + (later.x - earlier.x) * part,
        earlier.y + (later.y - earlier.y) * part,
        earlier.yaw + turn * part
    end
    later, later_tick = earlier, snapshot.tick
  end
  return later.x, later.y, later.yaw
end

---@return table? player, table? avatar
function Client:me()
  local player = self.snapshot and self.snapshot.player[self.player]
  return player, player and self.snapshot.entity[player.avatar]
end

function Client:close()
  if self.peer then
    self.host:flush()
    self.peer:disconnect_now()
  end
  self.peer, self.online = nil, false
end

return Client
