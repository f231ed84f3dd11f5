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
local STAGES = game.define("storm.stages", {
  { wait = 20, close = 25, radius = 115, damage = 3 },
  { wait = 12, close = 20, radius = 65, damage = 6 },
  { wait = 10, close = 15, radius = 30, damage = 10 },
  { wait = 10, close = 20, radius = 0, damage = 20 },
})
local WIDEST = terrain.EDGE
local STEP = 0.1
local LAST_STAND = 5 -- seconds that a tank lasts once there is no eye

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
---@param radius number
local function pick_eye(radius)
  local leeway = math.max(math.min(room.storm_radius, terrain.SHORE - 20) - radius, 0)
  room.eye_center = vec.around(room.storm_center, vec.random_yaw(), leeway * math.random() * 0.8)
  room.eye_radius = radius
end

game.task("storm", function(current)
  while STAGES[current.stage] do
    local stage = STAGES[current.stage]
    pick_eye(stage.radius)
    room.storm_moves_at = room.time + stage.wait / settings.storm_pace
    wait(stage.wait / settings.storm_pace, "rest")

    local center, radius, closed = vec.copy(room.storm_center), room.storm_radius, 0
    while closed < 1 do
      wait(STEP, "close")
      if not rounds.playing() then
        return
      end
      closed = math.min(closed + STEP * settings.storm_pace / stage.close, 1)
      room.storm_center = vec.lerp(center, room.eye_center, closed)
      room.storm_radius = radius + (room.eye_radius - radius) * closed
    end
    current.stage = current.stage + 1
  end
end)

--- Pulls the storm back to the edge of the map, and stops it.
function storm.calm()
  room:cancel(room.state.storm and room.state.storm.task)
  room.state.storm, room.storm_moves_at = nil, 0
  room.storm_center, room.storm_radius = vec.new(), WIDEST
  room.eye_center, room.eye_radius = vec.new(), WIDEST
end

---@param stage integer
local function start_at(stage)
  room.state.storm = { stage = stage }
  room.state.storm.task = room:run("storm", room.state.storm)
end

function storm.begin()
  storm.calm()
  start_at(1)
  local seconds = 0
  for _, stage in ipairs(STAGES) do
    seconds = seconds + stage.wait + stage.close
  end
  rounds.expect_end(seconds / settings.storm_pace + LAST_STAND)
end

-- For a match that was saved while the storm was no task.
game.migrate("storm.task", function()
  if room.state.storm then
    start_at(room.state.storm.stage)
  end
end)

---@return table? stage nil unless a match is on
local function current_stage()
  local current = rounds.playing() and room.state.storm
  return current and STAGES[math.min(current.stage, #STAGES)] or nil
end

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
