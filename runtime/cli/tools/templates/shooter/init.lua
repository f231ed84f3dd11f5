-- A shooter, seen from above: the first to ten kills wins.
-- While `moontick run` is going, every save changes the live match. Try the pistol's damage first.
local health = require "lib.health"
local pickups = require "lib.pickups"
local respawn = require "lib.respawn"
local rounds = require "lib.rounds"
local scoring = require "lib.scoring"
local weapons = require "lib.weapons"
require "lib.jingles" -- tunes for the start and the end of a match
require "bot" -- bot.lua, beside this file

-- Each setting also gets a slider in the console.
local settings = game.settings {
  speed = { default = 8, min = 1, max = 30, doc = "How fast a fighter moves" },
  kills = { default = 10, min = 1, max = 100, whole = true, doc = "Kills that win the match" },
}

game.mode {
  title = "$TITLE",
  max_players = 8,
  look = { about = "Fight bots and friends.", help = { "{settings.kills} kills win." }, span = 28 },
}

-- A wall is a box between two corners. It stops fighters and their shots.
game.map("arena", {
  bounds = { min = { x = -18, y = -12 }, max = { x = 18, y = 12 } },
  walls = {
    { min = { x = -10, y = -6 }, max = { x = -8, y = 2 } },
    { min = { x = 8, y = -2 }, max = { x = 10, y = 6 } },
    { min = { x = -4, y = 5 }, max = { x = 2, y = 7 } },
    { min = { x = -2, y = -7 }, max = { x = 4, y = -5 } },
  },
})

-- Fighters ---------------------------------------------------------------------------------------

game.entity("fighter", {
  mover = "walk",
  speed = settings.speed,
  radius = 0.6,
  look = { barrel = 1.8, label = "owner.name" },
})
health.give("fighter", 100)

-- This gives each player a fighter as they join, and a new one two seconds after each death.
respawn.setup { kind = "fighter", delay = 2 }

-- A rule is a function that answers one of the library's questions. This one is asked where to start.
function game.rules.spawn_point()
  return { x = math.random(2) == 1 and -16 or 16, y = math.random(-10, 10) }
end

-- Weapons and medkits ----------------------------------------------------------------------------

weapons.define("pistol", { damage = 20, cooldown = 0.25, range = 30, magazine = 8, reload = 1 })
weapons.define("shotgun", { damage = 12, cooldown = 0.9, range = 10, pellets = 8, spread = 0.25 })

-- With `controls`, the mouse fires, R reloads, and 1 and 2 choose a weapon.
weapons.arm("fighter", { weapons = { "pistol", "shotgun" }, controls = true })

game.sound("bang", { synth = { wave = "noise", seconds = 0.12, lowpass = { 4000, 300 } } })
game.on("weapons.fired", function(shooter)
  room:play("bang", { at = shooter })
end)

pickups.define("medkit", {
  returns_after = 10,
  look = { shape = "cross", color = "lightgreen" },
  take = function(fighter)
    return health.heal(fighter, 50) > 0 -- false leaves it for someone who is hurt
  end,
})
pickups.add { { name = "medkit", x = 0, y = 0 } }

-- The match --------------------------------------------------------------------------------------

rounds.setup { warmup = 3 }

game.on("rounds.started", function()
  scoring.reset()
  respawn.everyone()
end)

-- lib.scoring counts the kills. While this returns nothing, the match goes on.
function game.rules.round_winner()
  local leader = scoring.ranking()[1]
  if leader and leader.score >= settings.kills then
    return leader
  end
end
