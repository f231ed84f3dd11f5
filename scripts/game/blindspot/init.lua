-- Blindspot: three against three among walls that stop feet, shots and sight.
-- A round goes to the last team standing, and the match to the first that wins enough rounds.
local bots = require "lib.bots"
local chat = require "lib.chat"
local health = require "lib.health"
local pickups = require "lib.pickups"
local respawn = require "lib.respawn"
local rounds = require "lib.rounds"
local scoring = require "lib.scoring"
local teams = require "lib.teams"
local tiled = require "lib.tiled"
local vec = require "lib.vec"
local weapons = require "lib.weapons"

local settings = game.settings {
  health = {
    default = 100,
    min = 1,
    max = 1000,
    whole = true,
    doc = "Health at the start of a round",
  },
  speed = { default = 6, min = 1, max = 20, doc = "Walking speed" },
  sight = { default = 22, min = 5, max = 100, doc = "How far an agent sees" },
  warmup = { default = 8, min = 0, max = 300, doc = "Seconds of practice before a match" },
  round_time = { default = 75, min = 5, max = 3600, doc = "The most seconds that a round lasts" },
  rounds_to_win = {
    default = 4,
    min = 1,
    max = 50,
    whole = true,
    doc = "Rounds that win the match",
  },
  late_join = { default = 10, min = 0, max = 3600, doc = "Seconds into a round that one may join" },
  respawn_delay = { default = 2, min = 0, max = 60, doc = "Seconds dead, where the dead return" },
  friendly_fire = { default = false, doc = "Whether teammates can hurt each other" },
  bots = { default = 0, min = 0, max = 5, whole = true, doc = "Bots that a new room starts with" },
}

local IN_SIGHT = { range = settings.sight, sight = true }

game.mode {
  title = "Blindspot",
  tick_rate = 60,
  snapshot_rate = 30,
  max_players = 6,
  look = {
    icon = "🔦",
    color = "#ff6b6b",
    about = "Three against three. You see only what your team sees.",
    help = {
      "The last team standing wins the round. The first to {settings.rounds_to_win} wins the match.",
      "Start a chat line with /t for your team.",
    },
    span = 28,
    minimap = true,
    scoreboard = { sort = "score", when = "room.phase == over" },
  },
}

-- Open the map in Tiled, change it and save it, and live rooms change too.
local warehouse = tiled.load("warehouse", "warehouse.tmx", {
  look = { ground = "#232a38", wall = "#566380" },
})

teams.setup {
  names = { "red", "blue" },
  colors = { red = "#ff6b6b", blue = "#5ca8ff" },
  friendly_fire = settings.friendly_fire,
}

chat.command("t", {
  help = "TEXT speaks to your team alone",
  run = function(player, text)
    if text ~= "" then
      chat.say(player, "(team) " .. text, teams.members(player.team))
    end
  end,
})

-- Agents and what they carry --------------------------------------------------------------------

game.entity("agent", {
  radius = 0.5,
  mover = "walk",
  speed = settings.speed,
  visible = IN_SIGHT,
  look = {
    shape = "circle",
    label = "owner.name",
    barrel = { by = "weapon", rifle = 2.1, shotgun = 1.5, default = 1.8 },
  },
})
health.give("agent", settings.health)

game.entity("rocket", {
  radius = 0.15,
  mover = "ballistic",
  body = "none",
  lifetime = 3,
  visible = IN_SIGHT,
  look = { shape = "bolt", color = "#ffb454", radius = 0.3, trail = 0.25, label = "Rocket" },
})

for name, weapon in pairs(require "arsenal") do
  weapons.define(name, weapon)
end
weapons.arm("agent", { weapons = { "rifle", "shotgun", "launcher" }, controls = true })

game.packet("wounded", { from = "server", look = { effect = "flash", color = "#ff3b3b" } })

game.on("health.hurt", function(hit)
  local victim = health.victim(hit)
  if victim then
    victim:send("wounded", {})
  end
end, { id = "blindspot.wounded" })

-- Seen from anywhere, a pickup would give away whoever took it. Only its place is known to all.
local pads = {}
for _, object in ipairs(warehouse.objects) do
  if object.name == "medkit" or object.name == "ammo" then
    pads[#pads + 1] = { x = object.x, y = object.y, radius = 0.8, color = "#566380" }
  end
end
game.mode { look = { areas = pads } }

pickups.define("medkit", {
  returns_after = 20,
  visible = IN_SIGHT,
  look = { shape = "cross", color = "#4fd69c", label = "Medkit" },
  take = function(agent)
    return health.heal(agent, settings.health // 2) > 0
  end,
})
pickups.define("ammo", {
  returns_after = 15,
  visible = IN_SIGHT,
  look = { shape = "diamond", color = "#ffd24d", label = "Ammo" },
  take = weapons.resupply,
})

for _, event in ipairs { "start", "map", "reload" } do
  game.on(event, function()
    pickups.stock(tiled.objects())
  end, { id = "blindspot.stock." .. event })
end

-- Life and death --------------------------------------------------------------------------------

respawn.setup { kind = "agent", delay = settings.respawn_delay }

--- The team's spawn point that is farthest from any agent.
function game.rules.spawn_point(player)
  local best, most = tiled.object(player.team .. "_spawn"), 0
  for _, point in ipairs(tiled.objects(player.team .. "_spawn")) do
    local nearest = room:query({ center = point, radius = 10, kind = "agent" })[1]
    local distance = nearest and vec.distance(nearest, point) or math.huge
    if distance > most then
      best, most = point, distance
    end
  end
  return best
end

function game.rules.can_spawn()
  return not rounds.playing() or room.time - room.state.round_began < settings.late_join
end

function game.rules.respawn_delay()
  return room.phase == "warmup" and settings.respawn_delay or nil
end

--- The dead watch a teammate. Watching the killer would show them what their team can't see.
function game.rules.spectate(player)
  local teammate = teams.living(player.team)[1]
  return teammate and teammate.avatar or vec.copy(tiled.object(player.team .. "_base"))
end

local can_hurt = game.rules.can_hurt
function game.rules.can_hurt(hit)
  return (rounds.playing() or room.phase == "warmup") and can_hurt(hit)
end

-- Rounds ----------------------------------------------------------------------------------------

rounds.setup {
  warmup = settings.warmup,
  length = settings.round_time,
  to_win = settings.rounds_to_win,
}

--- Agents standing count first, and their health breaks a tie.
---@param team string
---@return number
local function strength(team)
  local total = 0
  for _, player in ipairs(teams.living(team)) do
    total = total + 1 + player.avatar.health / (settings.health * 10)
  end
  return total
end

function game.rules.round_winner(time_is_up)
  if time_is_up or strength("red") == 0 or strength("blue") == 0 then
    return teams.best(strength) or rounds.DRAW
  end
end

local function line_up()
  room.state.round_began = room.time
  teams.balance()
  pickups.restock()
  respawn.everyone()
end

game.on("rounds.warmup", line_up, { id = "blindspot.practise" })
game.on("rounds.started", line_up, { id = "blindspot.line_up" })

game.on("rounds.match_started", function()
  scoring.reset()
  teams.reset_scores()
end, { id = "blindspot.reset" })

game.on("rounds.ended", function(winner)
  if winner then
    teams.add_score(winner, 1)
  end
end, { id = "blindspot.tally" })

bots.think(0.1, require "squad")
bots.invite(settings.bots)

require "media"
