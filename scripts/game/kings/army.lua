-- Soldiers: Homes train them, and they keep rank around their king until an enemy comes near.
--
-- Rules: is_enemy(soldier, entity)
local health = require "lib.health"
local recovery = require "lib.recovery"
local vec = require "lib.vec"

local settings = game.settings {
  training_time = { default = 4, min = 0.1, max = 120, doc = "Seconds for a Home to train one" },
  soldier_health = { default = 20, min = 1, max = 1000, whole = true, doc = "Health of a soldier" },
  soldier_speed = { default = 6, min = 1, max = 30, doc = "A little more than a king's" },
  soldier_damage = { default = 4, min = 0, max = 1000, doc = "Of one blow" },
  king_damage = { default = 8, min = 0, max = 1000, doc = "Of a king's own blow" },
  blow_time = { default = 0.6, min = 0.1, max = 10, doc = "Seconds between blows" },
}

local ORDERS_EVERY = 0.2
local NOTICE = 6 -- a soldier attacks what is this near
local LEASH = 14 -- unless he has strayed this far from his king
local ARM = 0.9 -- a blow reaches this far past the two bodies
local GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5)) -- spreads any number of ranks evenly

game.entity("soldier", {
  radius = 0.35,
  mover = "seek",
  speed = settings.soldier_speed,
  fields = { leads = "bool" }, -- one of each army bears its name, since a name on each would hide it
  look = {
    shape = "circle",
    barrel = 2.2,
    layer = 1,
    minimap = false,
    label = { when = "leads", value = "{owner}'s soldiers" },
  },
})
health.give("soldier", settings.soldier_health)
game.entity("soldier", { fields = { health = { look = { overhead = "hurt" } } } })

game.player_fields {
  soldiers = {
    type = "u16",
    show = "hud",
    label = "Soldiers",
    look = { icon = "⚔️", text = "{soldiers} / {capacity}" },
  },
}
game.packet("blow", {
  from = "server",
  reliable = false,
  fields = { from = "vec3", to = "vec3" },
  look = { effect = "line", color = "#c9b48a", width = 1, seconds = 0.12 },
})

game.on("destroy", function(entity)
  local owner = entity.kind == "soldier" and entity.owner
  if owner then
    owner.soldiers = owner.soldiers - 1
  end
end, { id = "kings.casualty" })

game.on("spawn", function(entity)
  local owner = entity.kind == "soldier" and entity.owner
  if owner then
    owner.soldiers = owner.soldiers + 1
  end
end, { id = "kings.enlist" })

-- Either handler above may be cut off, and a count that stayed wrong would stop the training.
game.every(1, function()
  local counts = {}
  for _, soldier in ipairs(room:entities("soldier")) do
    if soldier.owner then
      counts[soldier.owner] = (counts[soldier.owner] or 0) + 1
    end
  end
  for _, player in ipairs(room:players()) do
    player.soldiers = counts[player] or 0
  end
end, { id = "kings.muster" })

game.every(ORDERS_EVERY, function()
  for _, home in ipairs(room:entities("home")) do
    local owner, state = home.owner, home.state
    if not owner or owner.soldiers >= owner.capacity then
      state.trained_at = nil
    elseif not state.trained_at then
      state.trained_at = room.time + settings.training_time
    elseif room.time >= state.trained_at then
      state.trained_at = nil
      room:spawn("soldier", { owner = owner, x = home.x, y = home.y })
    end
  end
end, { id = "kings.train" })

--- Does this fighter attack that entity?
---@param fighter Entity
---@param entity Entity
---@return boolean
function game.rules.is_enemy(fighter, entity)
  local ours, theirs = fighter.owner, entity.owner
  return ours ~= theirs
    and health.alive(entity)
    and game.rules.at_war(ours)
    and game.rules.at_war(theirs)
end

--- The nearest enemy within a distance, which gets a blow if it is in reach.
---@param fighter Entity
---@param distance number
---@param damage number
---@return Entity? enemy if it is still standing
local function fight(fighter, distance, damage)
  for _, enemy in ipairs(room:query { center = fighter, radius = distance, ignore = fighter }) do
    if game.rules.is_enemy(fighter, enemy) then
      local gap = vec.distance(fighter, enemy) - fighter.radius - enemy.radius
      if gap <= ARM and room.time + room.dt / 2 >= (fighter.state.strikes_at or 0) then
        fighter.state.strikes_at = room.time + settings.blow_time
        room:broadcast("blow", { from = fighter, to = enemy })
        fighter:animate("swing")
        health.damage(enemy, damage, { attacker = fighter.owner, weapon = fighter.kind })
      end
      return enemy.valid and enemy or nil
    end
  end
end

---@param soldier Entity
---@param king Entity
---@param rank integer
local function command(soldier, king, rank)
  local angle = rank * GOLDEN_ANGLE
  local enemy = vec.distance(soldier, king) < LEASH
    and fight(soldier, NOTICE, settings.soldier_damage)
  if enemy then
    soldier.target = vec.around(enemy, angle, enemy.radius + soldier.radius + ARM / 2)
    soldier.yaw = vec.angles(soldier, enemy)
  elseif soldier.valid and king.valid then
    local ahead = vec.new(king.x + king.vx * ORDERS_EVERY, king.y + king.vy * ORDERS_EVERY)
    soldier.target = vec.around(ahead, angle, 1.2 + 0.55 * math.sqrt(rank))
    soldier.yaw = king.yaw
  end
end

-- If a rule fails for one fighter, the others still get their orders.
local try_command = recovery.isolate("kings.order", command)
local try_fight = recovery.isolate("kings.fight", fight)

game.every(ORDERS_EVERY, function()
  local ranks = {}
  for _, soldier in ipairs(room:entities("soldier")) do
    local owner = soldier.valid and soldier.owner
    if owner and owner.avatar then
      ranks[owner] = (ranks[owner] or 0) + 1
      soldier.leads = ranks[owner] == 1
      try_command(soldier, owner.avatar, ranks[owner])
    end
  end
  for _, king in ipairs(room:entities("king")) do
    if king.valid then
      try_fight(king, king.radius + ARM, settings.king_damage)
    end
  end
end, { id = "kings.command" })
