-- The storm waits, closes on a smaller eye, and waits again, until there is no eye left.
local health = require "lib.health"
local recovery = require "lib.recovery"
local rounds = require "lib.rounds"
local terrain = require "terrain"
local vec = require "lib.vec"

local settings = game.settings {
  storm_pace = { default = 1, min = 0.1, max = 20, doc = "2 makes the storm close twice as fast" },
}

-- Seconds of waiting, seconds of closing, the eye's radius after that, and damage each second.
local STAGES = {
  { wait = 20, close = 25, radius = 115, damage = 3 },
  { wait = 12, close = 20, radius = 65, damage = 6 },
  { wait = 10, close = 15, radius = 30, damage = 10 },
  { wait = 10, close = 20, radius = 0, damage = 20 },
}
local WIDEST = terrain.EDGE
local STEP = 0.1

local storm = {}

game.room_fields {
  storm_center = "vec3",
  storm_radius = { type = "float", default = WIDEST },
  eye_center = "vec3",
  eye_radius = { type = "float", default = WIDEST },
  storm_moves_at = { type = "float", show = "countdown", label = "Storm closes in" },
}
game.packet("battered", { from = "server", look = { effect = "flash", color = "#a05cff" } })

--- How the page draws the storm, and the eye that it will close on.
storm.areas = {
  { shape = "ring", at = "eye_center", radius = { by = "eye_radius" }, color = "#ffffff" },
  {
    shape = "ring",
    at = "storm_center",
    radius = { by = "storm_radius" },
    color = "#c79bff",
    outside = "#4a1d8f80",
  },
}

--- Picks the next eye, which lies wholly inside the present one and well away from the sea.
---@param number integer
local function begin_stage(number)
  local stage, center, radius = STAGES[number], vec.copy(room.storm_center), room.storm_radius
  local leeway = math.max(math.min(radius, terrain.SHORE - 20) - stage.radius, 0)
  room.eye_center = vec.around(center, vec.random_yaw(), leeway * math.random() * 0.8)
  room.eye_radius = stage.radius
  room.storm_moves_at = room.time + stage.wait / settings.storm_pace
  room.state.storm = { stage = number, center = center, radius = radius }
end

--- Pulls the storm back to the edge of the map, and stops it.
function storm.calm()
  room.state.storm, room.storm_moves_at = nil, 0
  room.storm_center, room.storm_radius = vec.new(), WIDEST
  room.eye_center, room.eye_radius = vec.new(), WIDEST
end

function storm.begin()
  storm.calm()
  begin_stage(1)
end

---@return table? stage nil unless a match is on
local function current_stage()
  local from = rounds.playing() and room.state.storm
  return from and STAGES[math.min(from.stage, #STAGES)] or nil
end

game.every(STEP, function()
  local stage, from = current_stage(), room.state.storm
  if not stage then
    return
  end
  local closed = (room.time - room.storm_moves_at) * settings.storm_pace / stage.close
  closed = vec.clamp(closed, 0, 1)
  room.storm_center = vec.lerp(from.center, room.eye_center, closed)
  room.storm_radius = from.radius + (room.eye_radius - from.radius) * closed
  if closed == 1 and from.stage < #STAGES then
    begin_stage(from.stage + 1)
  end
end, { id = "storm.close" })

-- If a rule fails for one tank, the storm still reaches the others.
local batter = recovery.isolate("storm.batter", function(tank, damage)
  if tank.owner then
    tank.owner:send("battered", {})
  end
  health.damage(tank, damage, { weapon = "storm" })
end)

game.every(1, function()
  local stage = current_stage()
  if not stage then
    return
  end
  -- The weakest go first, so if the storm is to take everyone, the strongest is the last alive.
  local tanks = room:entities("tank")
  table.sort(tanks, function(a, b)
    return a.health < b.health
  end)
  for _, tank in ipairs(tanks) do
    if tank.valid and vec.flat_distance(tank, room.storm_center) >= room.storm_radius then
      batter(tank, stage.damage)
    end
  end
end, { id = "storm.hurt" })

return storm
