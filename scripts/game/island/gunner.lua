-- How a bot plays: roam the storm's next eye, and lob shells at the nearest tank.
local bots = require "lib.bots"
local terrain = require "terrain"
local vec = require "lib.vec"

local MISS = 0.35 -- how far a shell may land from the mark, as a share of the distance
local PATIENCE = { least = 3, most = 9 } -- seconds between shells

---@param entity Entity
---@return boolean
local function is_tank(entity)
  return entity.kind == "tank"
end

--- A place nearby if that is in the eye, or else one on the way there.
---@param tank Entity
---@return Vec
local function next_stop(tank)
  local stop = vec.around(tank, vec.random_yaw(), vec.between(8, 20))
  local safe = math.min(room.eye_radius, terrain.SHORE) * 0.85
  local distance = vec.flat_distance(stop, room.eye_center)
  return distance > safe and vec.lerp(room.eye_center, stop, safe / distance) or stop
end

---@return number
local function next_shot()
  return room.time + vec.between(PATIENCE.least, PATIENCE.most)
end

--- Makes the thought of a bot that knows its gun.
---@param mortar Weapon
---@param gravity number
---@return fun(player: Player, memory: table)
return function(mortar, gravity)
  --- The charge that lands a shell on the mark: outside 0 to 1 if none does.
  ---@param from Point
  ---@param mark Point
  ---@return number
  local function charge_for(from, mark)
    local distance = vec.flat_distance(from, mark)
    local drop = distance * math.tan(mortar.elevation) - (mark.z - from.z)
    if drop <= 0 then
      return math.huge
    end
    local speed = distance / math.cos(mortar.elevation) * math.sqrt(gravity / (2 * drop))
    return (speed - mortar.min_speed) / (mortar.speed - mortar.min_speed)
  end

  return function(player, memory)
    local tank = player.avatar
    if not tank then
      return
    end
    if memory.tank ~= tank then
      memory.tank, memory.stop, memory.fires_at = tank, next_stop(tank), next_shot()
    elseif vec.flat_distance(tank, memory.stop) < 3 then
      memory.stop = next_stop(tank)
    end
    local heading = vec.angles(tank, memory.stop)
    local input = { move_x = math.cos(heading), move_y = math.sin(heading), yaw = heading }

    local charge = math.huge
    local target, distance
    if room.time >= memory.fires_at then
      target, distance = bots.nearest(player, is_tank)
    end
    if target then
      local flight = math.sqrt(2 * distance / gravity)
      local mark = bots.lead(target, flight * math.random())
      mark = vec.around(mark, vec.random_yaw(), distance * MISS * math.random())
      mark.z = room:height(mark.x, mark.y)
      input.yaw, charge = vec.angles(tank, mark), charge_for(game.rules.muzzle(tank, mortar), mark)
    end
    player:act("input", input)
    if charge <= 1 then
      memory.fires_at = next_shot()
      player:act("fire", { charge = math.max(charge, 0) })
    end
  end
end
