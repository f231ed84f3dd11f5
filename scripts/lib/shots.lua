--- The flight and impact of a shot: rays, projectiles and blasts. lib.weapons fires them.
---
--- Rules:  splash_share(distance, weapon)
--- Events: weapons.impact(point, weapon, target?)
local health = require "lib.health"
local recovery = require "lib.recovery"
local vec = require "lib.vec"

local shots = {}

--- What share of the damage reaches something whose edge is this far from a blast?
---@param distance number
---@param weapon Weapon
---@return number
function game.rules.splash_share(distance, weapon)
  return 1 - distance / weapon.splash
end

game.packet("shot", {
  from = "server",
  reliable = false,
  fields = { from = "vec3", to = "vec3", color = "string" },
  look = { effect = "line", color = { by = "color" } },
})
game.packet("blast", {
  from = "server",
  fields = { at = "vec3", radius = "float", color = "string" },
  look = { effect = "burst", radius = { by = "radius" }, color = { by = "color" } },
})

-- A rule that fails for one target spares that one alone.
local hurt = recovery.isolate("weapons.hurt", function(target, weapon, cause, distance)
  local share = not distance and 1 or game.rules.splash_share(distance, weapon)
  health.damage(target, weapon.damage * share, cause)
end)

--- Hurts everything near a point. A wall or a hill in between is full cover.
---@param point Point
---@param weapon Weapon
---@param cause { attacker?: Player, weapon?: string }
local function explode(point, weapon, cause)
  for _, entity in ipairs(room:query { center = point, radius = weapon.splash }) do
    if health.alive(entity) then
      local distance = math.max(vec.distance(point, entity) - entity.radius, 0)
      -- The ray stops short of the point, which often lies right on a wall or the ground.
      local from = vec.new(entity.x, entity.y, entity.z + entity.radius / 2)
      local ray = { from = from, dir = vec.sub(point, from), range = distance, entities = false }
      if distance == 0 or not room:raycast(ray) then
        hurt(entity, weapon, cause, distance)
      end
    end
  end
end

--- What happens where a ray or a projectile lands.
---@param point Point
---@param target? Entity
---@param weapon Weapon
---@param attacker? Player
---@param source Entity the blast is shown to those who see this
function shots.land(point, target, weapon, attacker, source)
  local cause = { attacker = attacker, weapon = weapon.name }
  if weapon.splash then
    local blast = { at = point, radius = weapon.splash, color = weapon.color }
    room:broadcast("blast", blast, { about = source })
  end
  game.emit("weapons.impact", point, weapon, target)
  if weapon.splash then
    explode(point, weapon, cause)
  elseif target then
    hurt(target, weapon, cause)
  end
end

---@param entity Entity
---@return boolean
local function is_avatar(entity)
  return entity.owner ~= nil and entity.owner.avatar == entity
end

--- A player's ray is tested against what that player saw.
---@param shooter Entity
---@param weapon Weapon
---@param from Point
---@param dir Point
function shots.cast_ray(shooter, weapon, from, dir)
  local owner = shooter.owner
  local hit = room:raycast {
    from = from,
    dir = dir,
    range = weapon.range,
    layer = weapon.hits,
    ignore = shooter,
    as_seen_by = is_avatar(shooter) and owner or nil,
  }
  local to = hit or vec.add(from, dir, weapon.range)
  room:broadcast("shot", { from = from, to = to, color = weapon.color }, { about = shooter })
  if hit then
    shots.land(hit, hit.entity, weapon, owner, shooter)
  end
end

--- Spawns the weapon's projectile, which remembers the weapon by name.
---@param shooter Entity
---@param weapon Weapon
---@param from Point
---@param dir Point
---@param charge number
function shots.launch(shooter, weapon, from, dir, charge)
  local slowest = weapon.min_speed or weapon.speed
  local speed = slowest + (weapon.speed - slowest) * charge
  local projectile = room:spawn(weapon.projectile, {
    owner = shooter.owner,
    x = from.x,
    y = from.y,
    z = from.z,
    vx = dir.x * speed,
    vy = dir.y * speed,
    vz = dir.z * speed,
  })
  if not projectile.valid then
    return
  end
  projectile.state.fired_from = weapon.name
  -- A projectile passes through its owner's avatar, but any other shooter would be in its way.
  if not is_avatar(shooter) then
    projectile:teleport(vec.add(from, dir, (shooter.radius + projectile.radius) * 1.01))
  end
end

return shots
