-- A mode that uses every module of the library, for the tests beside it.
local bots = require "lib.bots"
local chat = require "lib.chat"
local health = require "lib.health"
local pickups = require "lib.pickups"
local respawn = require "lib.respawn"
local rounds = require "lib.rounds"
local steering = require "lib.steering"
local teams = require "lib.teams"
local weapons = require "lib.weapons"

local settings = game.settings { friendly_fire = false, min_players = 99, bots = 0 }

game.mode { title = "Library", tick_rate = 20 }

local function wall(left, bottom, right, top)
  return { min = { x = left, y = bottom }, max = { x = right, y = top } }
end

game.map("field", { walls = { wall(-100, 50, 100, 51) } })

-- A cup that opens to the west, a paper-thin fence, and a sealed cell.
local maze = {
  bounds = wall(0, 0, 30, 20),
  walls = {
    wall(4, 4, 10, 5),
    wall(4, 15, 10, 16),
    wall(10, 4, 11, 16),
    wall(17.3, 0, 17.35, 17),
    wall(24, 14, 30, 15),
    wall(24, 14, 25, 20),
  },
}
game.map("maze", maze)
steering.chart("maze", maze)

game.entity("pawn", { mover = "walk", speed = 5 })
game.entity("crate", {})
game.entity("rock", {})
game.entity("ball", { mover = "ballistic", body = "none", radius = 0.1, lifetime = 5 })
health.give("pawn", 100)
health.give("crate", 100)
health.give("knight", 100, { varies = true })

weapons.define("pistol", { damage = 99, magazine = 2, spare = 3, reload = 1, cooldown = 0.25 })
weapons.define("pistol", { damage = 10 })
weapons.define("beam", { energy = 40, cooldown = 0 })
weapons.define("fan", { pellets = 20, spread = 0.2 })
weapons.define("bomb", { damage = 80, splash = 4 })
weapons.define("sling", { damage = 30, projectile = "ball", min_speed = 10, speed = 30 })
weapons.arm("pawn", {
  weapons = { "pistol", "beam", "fan", "bomb", "sling" },
  energy = 100,
  refill = 10,
  controls = true,
})

game.entity("turret", { radius = 1 })
weapons.define("sieve", { damage = 5, hits = { "crate" } })
weapons.arm("turret", { weapons = { "sling", "sieve" } })

respawn.setup { kind = "pawn", delay = 2 }
teams.setup { names = { "red", "blue" }, friendly_fire = settings.friendly_fire }
rounds.setup { min_players = settings.min_players, warmup = 2, length = 10, to_win = 2 }

pickups.define("apple", {
  returns_after = 3,
  take = function(pawn)
    return health.heal(pawn, 10) > 0
  end,
})
pickups.define("relic", { take = function() end })

chat.command("echo", {
  help = "says it back",
  run = function(_, rest)
    return "[" .. rest .. "]"
  end,
})

bots.think(0.25, function(_, memory)
  memory.thoughts = (memory.thoughts or 0) + 1
end)
bots.invite(settings.bots)

-- Rules that a test steers through state.

function game.rules.spawn_point(player)
  return { x = player.state.spawn_x or #room:entities("pawn") * 10, y = 0 }
end

function game.rules.can_spawn(player)
  return not player.state.benched
end

function game.rules.damage(hit)
  return hit.amount * (hit.target.state.weakness or 1)
end

function game.rules.round_winner()
  local winner = room.state.verdict
  room.state.verdict = nil
  return winner
end

function game.rules.chat_text(_, text)
  return (text:gsub("darn", "****"))
end

function game.rules.can_hear(listener)
  return not listener.state.deaf
end

function game.rules.can_command(player, name)
  return name ~= player.state.forbidden
end

game.on("health.hurt", function(hit)
  if hit.target.state.immortal then
    hit.target.health = 1
  end
end)

for _, event in ipairs { "warmup", "match_started", "started", "ended", "match_ended" } do
  game.on("rounds." .. event, function()
    room.state.story = (room.state.story or "") .. event .. " "
  end)
end
