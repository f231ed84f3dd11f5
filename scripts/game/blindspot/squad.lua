-- How a bot fights: patrol the lookouts, close in on whoever the team has seen, and sidestep
-- while shooting.
--
-- Rules: bot_errand(player), bot_weapon(player)
local bots = require "lib.bots"
local health = require "lib.health"
local steering = require "lib.steering"
local teams = require "lib.teams"
local tiled = require "lib.tiled"
local vec = require "lib.vec"
local weapons = require "lib.weapons"

local TURN = 0.7 -- radians in one thought
local WOBBLE = 0.26
local REACTION = 0.5 -- seconds from seeing an enemy to the first shot
local FAVOURITES = { "rifle", "shotgun", "launcher" }
local BEST_RANGE = { rifle = 11, shotgun = 3, launcher = 8 }

--- Somewhere that the bot must go, even under fire; nil leaves it to patrol and fight.
---@param _player Player
---@return Point?
function game.rules.bot_errand(_player)
  return nil
end

--- The weapon that a bot takes for one life.
---@param _player Player
---@return string
function game.rules.bot_weapon(_player)
  return FAVOURITES[math.random(#FAVOURITES)]
end

---@param entity Entity
---@param player Player
---@return boolean
local function is_enemy(entity, player)
  return entity.kind == "agent" and not teams.allied(entity.owner, player)
end

---@param entity Entity
---@param player Player
---@return boolean
local function is_target(entity, player)
  return is_enemy(entity, player) and steering.clear(player.avatar, entity)
end

---@param entity Entity
---@param player Player
---@return boolean
local function is_needed(entity, player)
  local agent = assert(player.avatar)
  return entity.kind == "medkit" and agent.health * 2 < health.full(agent)
    or entity.kind == "ammo" and agent.spare == 0
end

--- Where to walk with nobody to shoot at.
---@param player Player
---@param life table
---@return Point
local function destination(player, life)
  local agent = assert(player.avatar)
  local enemy = bots.nearest(player, is_enemy)
  if enemy then
    life.post = vec.copy(enemy)
  elseif not life.post or vec.distance(agent, life.post) < 1.5 then
    local places = tiled.objects("lookout")
    if #places == 0 or life.post and math.random() < 0.4 then
      places = tiled.objects() -- someone may be hiding at their spawn
    end
    life.post = vec.copy(places[math.random(#places)])
  end
  return bots.nearest(player, is_needed) or life.post
end

--- Keeps the weapon's best range, and weaves from side to side.
---@param agent Entity
---@param target Entity
---@param life table
---@return number move_x
---@return number move_y
local function weave(agent, target, life)
  if not life.side or math.random() < 0.12 then
    life.side = math.random(0, 1) * 2 - 1
  end
  local ahead = vec.unit(vec.sub(target, agent))
  local advance = vec.clamp(vec.distance(agent, target) - (BEST_RANGE[agent.weapon] or 8), -0.6, 1)
  local side = life.side * 0.7
  return ahead.x * advance - ahead.y * side, ahead.y * advance + ahead.x * side
end

--- Bends a step away from the nearest other agent, so that a squad doesn't walk as one blob.
---@param agent Entity
---@param move_x number
---@param move_y number
---@return number move_x
---@return number move_y
local function keep_apart(agent, move_x, move_y)
  local other = room:query({ center = agent, radius = 1, kind = "agent", ignore = agent })[1]
  local away = other and vec.unit(vec.sub(agent, other)) or vec.new()
  return vec.clamp(move_x + away.x / 2, -1, 1), vec.clamp(move_y + away.y / 2, -1, 1)
end

---@param player Player
---@param memory table
return function(player, memory)
  local agent = player.avatar
  if not agent then
    return
  end
  if not memory.life or memory.life.agent ~= agent then
    memory.life = { agent = agent, route = {} }
    player:act("equip_" .. game.rules.bot_weapon(player))
  elseif agent.ammo == 0 and agent.spare == 0 then
    player:act("equip_" .. FAVOURITES[math.random(#FAVOURITES)])
  end
  local life, weapon = memory.life, weapons.held(agent) --[[@as Weapon]]
  local target, distance = bots.nearest(player, is_target)
  local errand = game.rules.bot_errand(player)

  local move_x, move_y
  if target and not errand then
    life.post = vec.copy(target)
    move_x, move_y = weave(agent, target, life)
  else
    move_x, move_y = steering.toward(agent, errand or destination(player, life), life.route)
  end

  local aim = vec.add(agent, vec.new(move_x, move_y))
  if target then
    aim = bots.lead(target, weapon.projectile and distance / weapon.speed * math.random() or 0)
  end
  local yaw, lined_up = bots.swing(agent.yaw, vec.angles(agent, aim), TURN, target and WOBBLE or 0)
  move_x, move_y = keep_apart(agent, move_x, move_y)
  player:act("input", { move_x = move_x, move_y = move_y, yaw = yaw })

  life.alert_since = target and (life.alert_since or room.time) or nil
  if target then
    if lined_up and distance < weapon.range and room.time - life.alert_since >= REACTION then
      player:act("fire")
    end
  elseif weapon.magazine and agent.ammo * 2 < weapon.magazine and math.random() < 0.2 then
    player:act("reload")
  end
end
