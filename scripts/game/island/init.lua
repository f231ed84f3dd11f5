-- Island: a hundred tanks lob shells over the hills while a storm closes in. The last one wins.
require "lib.chat"
local bots = require "lib.bots"
local health = require "lib.health"
local respawn = require "lib.respawn"
local rounds = require "lib.rounds"
local scoring = require "lib.scoring"
local storm = require "storm"
local terrain = require "terrain"
local vec = require "lib.vec"
local weapons = require "lib.weapons"

local settings = game.settings {
  health = { default = 100, min = 1, max = 1000, whole = true, doc = "Health of a tank" },
  speed = { default = 7, min = 1, max = 30, doc = "The fastest that a tank may report moving" },
  sight = { default = 65, min = 10, max = 500, doc = "Tanks farther than this are not sent" },
  damage = { default = 45, min = 0, max = 1000, doc = "At the centre of a blast" },
  splash = { default = 6, min = 0.5, max = 30, doc = "The radius of a blast" },
  cooldown = { default = 1.6, min = 0.1, max = 10, doc = "Seconds between shells" },
  salvage = { default = 20, min = 0, max = 1000, whole = true, doc = "Health regained for a kill" },
  warmup = { default = 10, min = 0, max = 300, doc = "Seconds of practice before a match" },
  late_join = { default = 45, min = 0, max = 600, doc = "Seconds into a match that one may join" },
  bots = { default = 0, min = 0, max = 99, whole = true, doc = "Bots that a new room starts with" },
}

local GRAVITY = 20
local MUZZLE_HEIGHT = 1.5

game.mode {
  title = "Island",
  tick_rate = 30,
  snapshot_rate = 15,
  max_players = 100,
  look = {
    icon = "🏝️",
    color = "#4fd69c",
    about = "An artillery battle royale for a hundred.",
    help = {
      "The last tank left wins, and each has one life.",
      "Hold fire to charge a shell, and let go to launch it.",
      "The bright dots are shells. Hills stop them, and their blasts.",
      "Stay out of the storm.",
    },
    span = 110,
    minimap = true,
    scoreboard = { sort = "score", when = "room.phase == over" },
    areas = storm.areas,
  },
}

game.map("island", terrain.map)

-- Tanks and shells ------------------------------------------------------------------------------

-- Players say where they are; the server refuses any report that outruns `speed`.
game.entity("tank", {
  radius = 1.3,
  mover = "client",
  speed = settings.speed,
  visible = { range = settings.sight },
  look = { shape = "hexagon", barrel = 1.9, label = "owner.name" },
})
health.give("tank", settings.health)

-- A shell goes out once, as a start and a velocity, and every client draws the same arc.
game.entity("shell", {
  radius = 0.3,
  mover = "ballistic",
  body = "none",
  gravity = GRAVITY,
  lifetime = 10,
  sync = "on_change",
  visible = { range = settings.sight * 1.5 },
  look = {
    shape = "dot",
    color = "#fff1c2",
    radius = 0.55,
    trail = 0.5,
    minimap = false,
    label = { when = "owner == me", value = "Your shell" }, -- dozens are in the air at once
  },
})

local mortar = weapons.define("mortar", {
  label = "Mortar",
  projectile = "shell",
  elevation = math.rad(45),
  min_speed = 11,
  speed = 33,
  damage = settings.damage,
  splash = settings.splash,
  cooldown = settings.cooldown,
  color = "#ff9d45",
})
weapons.arm("tank", { weapons = { "mortar" }, controls = true })

game.packet("fire", {
  look = {
    arc = {
      speed = { by = "charge", scale = mortar.speed - mortar.min_speed, offset = mortar.min_speed },
      pitch = mortar.elevation,
      gravity = GRAVITY,
      height = MUZZLE_HEIGHT,
    },
  },
})

function game.rules.muzzle(tank)
  return vec.new(tank.x, tank.y, tank.z + MUZZLE_HEIGHT)
end

game.on("scoring.killed", function(killer)
  if killer and killer.avatar then
    health.heal(killer.avatar, settings.salvage)
  end
end, { id = "island.salvage" })

-- One life each ---------------------------------------------------------------------------------

game.room_fields { alive = { type = "u8", show = "hud", label = "Alive" } }

respawn.setup { kind = "tank" }

--- The loneliest of a few dry places inside the storm's eye.
function game.rules.spawn_point()
  local best, most = room.storm_center, -1
  for _ = 1, 8 do
    local distance = math.min(room.storm_radius, terrain.SHORE) * math.sqrt(math.random())
    local point = vec.around(room.storm_center, vec.random_yaw(), distance)
    point.z = room:height(point.x, point.y)
    local nearest = room:query({ center = point, radius = 40, kind = "tank" })[1]
    local space = nearest and vec.distance(nearest, point) or 40
    if point.z > terrain.SEA_LEVEL and space > most then
      best, most = point, space
    end
  end
  return best
end

function game.rules.can_spawn()
  return not rounds.playing() or room.time - (room.state.match_began or 0) < settings.late_join
end

function game.rules.respawn_delay()
  return room.phase == "warmup" and 2 or nil
end

--- The killer while they last, and then whoever is left.
function game.rules.spectate(player)
  local killer = player.state.killer
  local watched = killer and killer.valid and killer.avatar or player.camera
  return watched and watched.valid and watched or room:entities("tank")[1] or room.storm_center
end

local can_hurt = game.rules.can_hurt
function game.rules.can_hurt(hit)
  return (rounds.playing() or room.phase == "warmup") and can_hurt(hit)
end

rounds.setup { warmup = settings.warmup }

function game.rules.round_winner(_time_is_up)
  local tanks = room:entities("tank")
  if #tanks <= 1 then
    return tanks[1] and tanks[1].owner or rounds.DRAW
  end
end

-- Decided at the very death, before the same blast or gust can take the winner too.
game.on("health.died", function()
  local winner = game.rules.round_winner(false)
  if winner then
    rounds.finish(winner)
  end
end, { id = "island.last_standing", order = 110 })

game.every(0.25, function()
  room.alive = #room:entities("tank")
end, { id = "island.count" })

game.on("rounds.warmup", function()
  storm.calm()
  respawn.everyone()
end, { id = "island.practise" })

game.on("rounds.started", function()
  room.state.match_began = room.time
  for _, shell in ipairs(room:entities("shell")) do
    shell:destroy()
  end
  scoring.reset()
  storm.begin()
  respawn.everyone()
end, { id = "island.drop" })

bots.think(0.4, require("gunner")(mortar, GRAVITY))
bots.invite(settings.bots)

require "media"
