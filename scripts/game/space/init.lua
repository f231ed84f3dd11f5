-- Space: every ship for itself. The first pilot to reach the score limit wins.
require "lib.chat"
local bots = require "lib.bots"
local health = require "lib.health"
local respawn = require "lib.respawn"
local rounds = require "lib.rounds"
local scoring = require "lib.scoring"
local vec = require "lib.vec"
local weapons = require "lib.weapons"

local settings = game.settings {
  damage = { default = 1, min = 0, max = 100, doc = "Health that one shot takes" },
  range = { default = 200, min = 10, max = 1000, doc = "How far a shot reaches" },
  health = { default = 5, min = 1, max = 100, whole = true, doc = "Health of a new ship" },
  speed = { default = 45, min = 1, max = 200, doc = "Of a ship, in units a second" },
  cooldown = { default = 0.2, min = 0, max = 5, doc = "Seconds between shots" },
  shot_energy = { default = 15, min = 0, max = 100, doc = "What a shot spends, out of 100" },
  energy_refill = { default = 25, min = 0, max = 1000, doc = "Energy regained each second" },
  respawn_delay = { default = 5, min = 0, max = 60, doc = "Seconds from a death to a new ship" },
  spawn_near = { default = 50, min = 0, max = 250, doc = "Least distance from the centre" },
  spawn_far = { default = 200, min = 0, max = 250, doc = "Greatest distance from the centre" },
  score_limit = {
    default = 25,
    min = 1,
    max = 10000,
    whole = true,
    doc = "The score that wins the match",
  },
  bots = { default = 0, min = 0, max = 9, whole = true, doc = "Bots that a new room starts with" },
}

local SKINS = { "falcon", "dart", "manta" }
local MATERIALS = { "steel", "copper", "gold", "jade", "cobalt", "neon" }
local CENTER = vec.new(0, 0, 0)

local skin = { type = "string", one_of = SKINS, default = "falcon", label = "Ship" }
local material = { type = "string", one_of = MATERIALS, default = "steel", label = "Material" }

game.mode {
  title = "Space",
  tick_rate = 75,
  max_players = 10,
  join_fields = { skin = skin, material = material },
  look = {
    icon = "🚀",
    color = "#5cc8ff",
    about = "A dogfight in three dimensions, every ship for itself.",
    help = { "Shots spend energy, so fire in bursts.", "The first to the score limit wins." },
    span = 240,
    player_color = {
      by = "material",
      steel = "#c3ccd9",
      copper = "#e58a5a",
      gold = "#ffd24d",
      jade = "#4fd69c",
      cobalt = "#5b8cff",
      neon = "#ff5ce1",
    },
    scoreboard = { sort = "score", when = "not me.avatar or room.phase == over" },
    hud = { { label = "First to", text = "{settings.score_limit}" } },
    leaderboards = { { board = "kills", label = "Lifetime kills" } },
  },
}

game.map("void", {
  bounds = { min = { x = -260, y = -260, z = -80 }, max = { x = 260, y = 260, z = 80 } },
  look = { stars = true },
})

-- Ships -----------------------------------------------------------------------------------------

game.player_fields { skin = skin, material = material }

game.entity("ship", {
  radius = 4,
  mover = "fly",
  speed = settings.speed,
  look = {
    label = "owner.name",
    trail = 0.5,
    shape = { by = "owner.skin", falcon = "ship", dart = "dart", manta = "wing" },
    material = { by = "owner.material", neon = "glow", jade = "matte", default = "metal" },
  },
})
health.give("ship", settings.health)

weapons.define("laser", {
  label = "Laser",
  damage = settings.damage,
  range = settings.range,
  cooldown = settings.cooldown,
  energy = settings.shot_energy,
  color = "#ff6b6b",
})
weapons.arm("ship", {
  weapons = { "laser" },
  energy = 100,
  refill = settings.energy_refill,
  controls = true,
})

game.on("join", function(player, choice)
  if player.is_bot then
    choice = { skin = SKINS[math.random(#SKINS)], material = MATERIALS[math.random(#MATERIALS)] }
  end
  player.skin, player.material = choice.skin, choice.material
  log.info(("%s joins in a %s %s"):format(player.name, player.material, player.skin))
end, { id = "space.dress" })

respawn.setup { kind = "ship", delay = settings.respawn_delay }

function game.rules.spawn_point()
  return vec.around(CENTER, vec.random_yaw(), vec.between(settings.spawn_near, settings.spawn_far))
end

-- The match -------------------------------------------------------------------------------------

rounds.setup { min_players = 0, warmup = 0 }

function game.rules.round_winner()
  for _, player in ipairs(room:players()) do
    if player.score >= settings.score_limit then
      return scoring.ranking()[1]
    end
  end
end

local can_fire = game.rules.can_fire
function game.rules.can_fire(ship, weapon)
  return rounds.playing() and can_fire(ship, weapon)
end

game.on("rounds.match_started", function()
  scoring.reset()
  respawn.everyone()
end, { id = "space.restart" })

game.on("scoring.killed", function(killer, victim)
  local by = killer and killer.name or "The void"
  log.info(("%s destroyed %s; leaderboard: %s"):format(by, victim.name, scoring.summary(3)))
end, { id = "space.log" })

-- Lifetime kills, which outlast the match and the server -----------------------------------------

game.player_fields {
  lifetime_kills = { type = "u32", show = "score", label = "Lifetime", look = { order = 1 } },
}

game.on("join", function(player)
  player.lifetime_kills = player.profile.kills or 0
end, { id = "space.recall", catch_up = true })

game.on("scoring.killed", function(killer)
  if killer then
    killer.profile.kills = (killer.profile.kills or 0) + 1
    killer.lifetime_kills = killer.profile.kills
    if not killer.is_bot then
      room:submit("kills", killer, killer.profile.kills)
    end
  end
end, { id = "space.remember" })

bots.think(0.125, require "pilot")
bots.invite(settings.bots)

require "media"
