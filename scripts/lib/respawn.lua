--- Gives players an avatar when they join and again after they die, and a camera in between.
---
--- Rules:  can_spawn(player), avatar_kind(player), spawn_point(player), respawn_delay(player),
---         spectate(player), why_out(player)
--- Events: respawn.spawned(player, avatar)
local health = require "lib.health"
local options = require "lib.options"
local recovery = require "lib.recovery"
local vec = require "lib.vec"

local respawn = {}

---@class RespawnOptions
---@field kind? string the avatar's kind of entity
---@field delay? number seconds from a death to the next life

---@class SpawnPoint: Point
---@field yaw? number

---@type RespawnOptions
local config = { delay = 3 }

-- In a player's state, the step that is yet to be done for them. One that fails is tried again.
local OWED = "respawn.owed"

---@class Owed
---@field step "count_down"|"enter"|"spawn"
---@field since number the room time at which it was first due
---@field tried_at? number

game.player_fields {
  respawn_at = { type = "float", visible = "owner", show = "countdown", label = "Back in" },
  respawn_why = { type = "string", visible = "owner", show = "hud", label = "Not in play" },
  respawn_by = {
    type = "float",
    visible = "owner",
    show = "hud",
    label = "Back within",
    look = { when = "respawn_by > room.time", text = "{respawn_by:left}", order = 1 },
  },
  respawn_watching = {
    type = "player",
    visible = "owner",
    show = "hud",
    label = "Watching",
    look = { order = 2 },
  },
}

---@param given RespawnOptions
function respawn.setup(given)
  options.apply(config, given, { kind = "string", delay = "number" })
  game.declared("respawn", "setup", given)
  if not config.kind then
    error('name the kind of the avatar, as in respawn.setup { kind = "ship" }', 2)
  end
end

--- May this player enter play now? One who may not watches until `respawn.now` is called.
---@param _player Player
---@return boolean
function game.rules.can_spawn(_player)
  return true
end

---@param _player Player
---@return string
function game.rules.avatar_kind(_player)
  return config.kind or error('call respawn.setup { kind = "..." } while the mode loads')
end

---@param _player Player
---@return SpawnPoint
function game.rules.spawn_point(_player)
  return { x = 0, y = 0 }
end

--- How many seconds does this player stay dead? nil is until further notice.
---@param _player Player
---@return number?
function game.rules.respawn_delay(_player)
  return config.delay
end

--- What does a player with no avatar watch? Their killer, or else the place where they fell.
---@param player Player
---@return Entity|Point|nil
function game.rules.spectate(player)
  local killer = player.state.killer
  return killer and killer.valid and killer.avatar or player.state.fell_at
end

--- What is a player told who has neither an avatar nor a countdown?
---@param player Player
---@return string? why
---@return number? by the room time by which they will play
function game.rules.why_out(player)
  local fell, by = player.state.fell_at, room.state.next_round_by -- lib.rounds keeps that
  if not by then
    return fell and "You are out" or "Play began before you came"
  end
  return fell and "You are out until the next round" or "You came mid-round, and play in the next",
    by
end

---@param player Player
---@param step "count_down"|"enter"|"spawn"
local function owe(player, step)
  local owed = player.state[OWED]
  if not owed or owed.step ~= step then
    player.state[OWED] = { step = step, since = room.time }
  end
end

---@param player Player
local function stop_countdown(player)
  if player.state.respawn_timer then
    room:cancel(player.state.respawn_timer)
    player.state.respawn_timer = nil
  end
  player.respawn_at = 0
end

---@param player Player
---@param watched? Player
---@param why? string
---@param by? number
local function tell(player, watched, why, by)
  player.respawn_watching, player.respawn_why, player.respawn_by = watched, why or "", by or 0
end

--- Gives the player a fresh avatar at once, in place of any that they have.
---@param player Player
---@return Entity
function respawn.now(player)
  owe(player, "spawn")
  stop_countdown(player)
  if player.avatar then
    player.avatar:destroy()
  end
  local point = game.rules.spawn_point(player)
  local values = { owner = player, x = point.x, y = point.y, z = point.z, yaw = point.yaw }
  local avatar = recovery.spawn(player.state, game.rules.avatar_kind(player), values)
  player.avatar, player.camera = avatar, nil
  tell(player)
  player.state[OWED], player.state.killer, player.state.fell_at = nil, nil, nil
  game.emit("respawn.spawned", player, avatar)
  return avatar
end

local aim_camera = recovery.isolate("respawn.camera", function(player)
  local sight = game.rules.spectate(player)
  player.camera = sight
  local entity = type(sight) == "userdata" and sight --[[@as Entity]]
  local watched = entity and entity.valid and entity.owner or nil
  if player.respawn_at > 0 or player.state[OWED] then
    tell(player, watched)
  else
    tell(player, watched, game.rules.why_out(player))
  end
end)

---@type table<string, fun(player: Player, owed: Owed)>
local steps = { spawn = respawn.now }

function steps.count_down(player, owed)
  local delay = not player.avatar and game.rules.respawn_delay(player)
  if delay then
    stop_countdown(player)
    player.respawn_at = owed.since + delay
    local left = delay - (room.time - owed.since)
    player.state.respawn_timer = room:after(math.max(left, 0), "respawn.due", player)
  end
  player.state[OWED] = nil
end

function steps.enter(player)
  if player.avatar then
    player.state[OWED] = nil
    return
  end
  stop_countdown(player)
  if game.rules.can_spawn(player) then
    respawn.now(player)
  else
    player.state[OWED] = nil
    aim_camera(player)
  end
end

local take_step = recovery.isolate("respawn.step", function(player)
  local owed = player.valid and player.state[OWED]
  if owed then
    owed.tried_at = room.time
    steps[owed.step](player, owed)
  end
end)

--- A fresh start for every player, as at the top of a round.
function respawn.everyone()
  local players = room:players()
  for _, player in ipairs(players) do
    owe(player, "spawn")
  end
  -- All leave the field first, so that a spawn rule doesn't avoid those who are about to go.
  for _, player in ipairs(players) do
    if player.avatar then
      player.avatar:destroy()
    end
  end
  for _, player in ipairs(players) do
    take_step(player)
  end
end

--- The players who have an avatar.
---@return Player[]
function respawn.living()
  local living = {}
  for _, player in ipairs(room:players()) do
    if player.avatar then
      living[#living + 1] = player
    end
  end
  return living
end

---@param player Player
local function expect_entry(player)
  if player.valid and not player.avatar and not player.state[OWED] then
    owe(player, "enter")
  end
end

---@param player Player
local function enter(player)
  expect_entry(player)
  take_step(player)
end

game.on("join", enter, { id = "respawn.join", order = 10, catch_up = true })
game.on("respawn.due", enter, { id = "respawn.return" })

-- Noted ahead of all other handlers, since one that is cut off may keep `enter` from running.
for event, id in pairs { join = "respawn.join", ["respawn.due"] = "respawn.return" } do
  game.on(event, function(player)
    if game.handler(id) == enter then
      expect_entry(player)
    end
  end, { id = id .. ".expect", order = recovery.FIRST })
end

health.on_death(function(hit)
  local player = health.victim(hit)
  if not player then
    return
  end
  player.state.killer = hit.attacker ~= player and hit.attacker or nil
  player.state.fell_at = vec.copy(hit.target)
  owe(player, "count_down")
  player.avatar = nil
  aim_camera(player)
  take_step(player)
end, { id = "respawn.wait", order = 90 })

-- Whoever was tried longest ago goes first, so a rule that hangs on one player spares the others.
game.every(recovery.INTERVAL, function()
  local waiting = {}
  for _, player in ipairs(room:players()) do
    waiting[#waiting + 1] = player.state[OWED] and player or nil
  end
  table.sort(waiting, function(a, b)
    return (a.state[OWED].tried_at or -1) < (b.state[OWED].tried_at or -1)
  end)
  for _, player in ipairs(waiting) do
    take_step(player)
  end
end, { id = "respawn.retry" })

-- Whoever is being watched may die, come back or leave.
game.every(0.25, function()
  for _, player in ipairs(room:players()) do
    if not player.avatar then
      aim_camera(player)
    elseif player.respawn_why ~= "" or player.respawn_watching then -- the mode gave them one
      tell(player)
    end
  end
end, { id = "respawn.cameras" })

return respawn
