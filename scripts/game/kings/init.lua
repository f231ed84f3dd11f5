-- Kings: mine gold, build homes, raise an army, and march it on the other kings.
-- A king's realm falls with him, and the last king standing wins.
require "army"
require "buildings"
require "lib.chat"
local bots = require "lib.bots"
local health = require "lib.health"
local respawn = require "lib.respawn"
local rounds = require "lib.rounds"
local scoring = require "lib.scoring"
local vec = require "lib.vec"

local settings = game.settings {
  speed = { default = 5, min = 1, max = 20, doc = "A king's walking speed" },
  king_health = { default = 200, min = 1, max = 10000, whole = true, doc = "Health of a king" },
  king_healing = {
    default = 2,
    min = 0,
    max = 100,
    whole = true,
    doc = "Health that he regains each second",
  },
  start_gold = {
    default = 150,
    min = 0,
    max = 100000,
    whole = true,
    doc = "Gold that a king starts with",
  },
  truce = { default = 60, min = 0, max = 600, doc = "Seconds of peace for each new king" },
  match_time = { default = 300, min = 10, max = 7200, doc = "Seconds until the largest realm wins" },
  bots = { default = 0, min = 0, max = 7, whole = true, doc = "Bots that a new room starts with" },
}

local EDGE = 45
local CENTER = vec.new()
local COLORS =
  { "#5ca8ff", "#ff6b6b", "#ffd24d", "#c08bff", "#f2f2f2", "#ff9d45", "#4fe0d6", "#ff8fd0" }

game.mode {
  title = "Kings",
  tick_rate = 30,
  max_players = 8,
  look = {
    icon = "👑",
    color = "#ffd24d",
    about = "Build a realm, raise an army, and be the last king standing.",
    help = {
      "The last king standing wins. If time runs out, the one with the most buildings does.",
      "Your king walks where you point, and his soldiers follow and fight.",
      "Mines earn gold. Homes train soldiers and make room for more.",
    },
    move = "cursor",
    span = 42,
    minimap = true,
    player_color = { by = "color" },
    hud = {
      {
        label = "Truce",
        text = "{me.avatar.truce_ends_at:left}",
        when = "me.avatar.truce_ends_at > room.time",
      },
    },
    scoreboard = { sort = "buildings", when = "room.phase == over" },
  },
}

game.map("meadow", {
  bounds = { min = { x = -EDGE, y = -EDGE }, max = { x = EDGE, y = EDGE } },
  look = { ground = "#2c4a32", outside = "#16251a", grid = 5 },
})

-- Kings -----------------------------------------------------------------------------------------

game.entity("king", {
  radius = 0.9,
  mover = "walk",
  speed = settings.speed,
  look = { shape = "square", icon = "👑", label = "owner.name", turn = false, layer = 2 },
})
health.give("king", settings.king_health)

game.every(1, function()
  for _, king in ipairs(room:entities("king")) do
    health.heal(king, settings.king_healing)
  end
end, { id = "kings.heal" })

-- Armies mingle, so no two kings may wear the same colour.
game.player_fields { color = "string" }

game.on("join", function(player)
  local worn = {}
  for _, other in ipairs(room:players()) do
    worn[other.color] = true
  end
  local free = 1
  while worn[COLORS[free]] and free < #COLORS do
    free = free + 1
  end
  player.color = COLORS[free]
end, { id = "kings.dress" })

respawn.setup { kind = "king" }

--- The most secluded of some places near the edge.
function game.rules.spawn_point()
  local best, most = CENTER, -1
  for _ = 1, 24 do
    local point = vec.around(CENTER, vec.random_yaw(), EDGE * 0.8)
    local nearest = room:query({ center = point, radius = EDGE })[1]
    local space = nearest and vec.distance(nearest, point) or EDGE
    if space > most then
      best, most = point, space
    end
  end
  return best
end

function game.rules.respawn_delay()
  return nil
end

--- The conqueror while he lasts, and then whoever is left.
function game.rules.spectate(player)
  local killer = player.state.killer
  return killer and killer.valid and killer.avatar or room:entities("king")[1] or CENTER
end

game.on("respawn.spawned", function(player)
  player.gold = settings.start_gold
end, { id = "kings.crown" })

-- A new king neither harms nor is harmed for a while, so that even a latecomer gets to build.
game.entity("king", {
  fields = { truce_ends_at = "float" },
  look = { ring = { radius = 2, color = "#ffffff", when = "truce_ends_at > room.time" } },
})

game.on("respawn.spawned", function(_, king)
  king.truce_ends_at = room.time + settings.truce
end, { id = "kings.truce" })

--- Is this player's realm at war?
---@param player? Player
---@return boolean
function game.rules.at_war(player)
  local king = player and player.avatar
  return king ~= nil and room.time >= king.truce_ends_at and rounds.playing()
end

-- The fall of a realm ---------------------------------------------------------------------------

--- Clears away a player's soldiers and buildings.
---@param player Player
local function raze(player)
  for _, entity in ipairs(room:entities()) do
    if entity.valid and entity.owner == player and entity.kind ~= "king" then
      entity:destroy()
    end
  end
end

game.on("scoring.killed", function(_, victim)
  room.state.a_king_fell = true
  raze(victim)
end, { id = "kings.fall" })

game.on("leave", raze, { id = "kings.abdicate" })

-- The match -------------------------------------------------------------------------------------

-- It starts at once, so the first to come can build while waiting for rivals.
rounds.setup { min_players = 0, warmup = 0, length = settings.match_time }

function game.rules.round_winner(time_is_up)
  local living = respawn.living()
  if room.state.a_king_fell and #living <= 1 then
    return living[1] or rounds.DRAW
  elseif time_is_up then
    table.sort(living, function(a, b)
      if a.buildings ~= b.buildings then
        return a.buildings > b.buildings
      end
      return a.gold > b.gold
    end)
    return living[1]
  end
end

game.on("rounds.started", function()
  room.state.a_king_fell = false
  for _, player in ipairs(room:players()) do
    raze(player)
  end
  scoring.reset()
  respawn.everyone()
end, { id = "kings.restart" })

bots.think(0.3, require "regent")
bots.invite(settings.bots)

require "media"
