-- How a bot flies: chase the nearest ship, circle it at close range, and shoot when lined up.
local bots = require "lib.bots"
local vec = require "lib.vec"
local weapons = require "lib.weapons"

local TURN = 0.45 -- radians in one thought
local WOBBLE = 0.2
local KEEP_AWAY = 55
local REACH = 0.6 -- the share of the laser's range within which a shot is worth its energy
local ALTITUDE = 25 -- staying this near the middle keeps the fight easy to follow from above
local CENTER = vec.new(0, 0, 0)

---@param entity Entity
---@return boolean
local function is_ship(entity)
  return entity.kind == "ship"
end

---@param player Player
---@param memory table
return function(player, memory)
  local ship = player.avatar
  if not ship then
    return
  end
  if room.time >= (memory.decides_at or 0) or (memory.prey and not memory.prey.valid) then
    memory.decides_at = room.time + vec.between(1, 2.5)
    memory.prey = bots.nearest(player, is_ship)
    memory.strafe = math.random(-1, 1)
    memory.climb = vec.clamp((vec.between(-ALTITUDE, ALTITUDE) - ship.z) / 100, -0.3, 0.3)
  end

  local goal = memory.prey or CENTER
  local distance = vec.distance(ship, goal)
  local toward, upward = vec.angles(ship, goal)
  local yaw, lined_up = bots.swing(ship.yaw, toward, TURN, WOBBLE)
  player:act("input", {
    yaw = yaw,
    pitch = bots.swing(ship.pitch, upward, TURN, WOBBLE / 2),
    move_x = distance > KEEP_AWAY and 1 or -0.2,
    move_y = memory.strafe * 0.6,
    move_z = memory.climb,
  })
  if memory.prey and lined_up and math.random() < 0.4 then
    if distance < weapons.held(ship).range * REACH then
      player:act("fire")
    end
  end
end
