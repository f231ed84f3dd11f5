-- Delve: meet in town, go down into the crypt as a party, and bring back loot that lasts.
-- A room is the town, or with a depth above 0, one party's run.
local bots = require "lib.bots"
local health = require "lib.health"
local respawn = require "lib.respawn"
local tiled = require "lib.tiled"
local vec = require "lib.vec"

local settings = game.settings {
  depth = { default = 0, min = 0, max = 20, whole = true, locked = true, doc = "0 is the town" },
  heroes = { default = 3, min = 1, max = 4, whole = true, doc = "Bots fill a party up to this" },
  damage = { default = 10, min = 1, max = 999, doc = "Of a swing, before the weapon's" },
  harder = { default = 0.35, min = 0, max = 5, doc = "What each depth adds to monsters and gold" },
}

game.mode {
  title = "Delve",
  max_players = 24,
  look = {
    icon = "🗡️",
    color = "#43d5b0",
    about = "Gather a party, clear the crypt, and keep what you find.",
    help = { "Walk up to the merchant to shop, and to the stairs to go down." },
    span = 15,
    leaderboards = { { board = "fastest", label = "Fastest at depth 1, in seconds" } },
  },
}
game.board("fastest", { order = "low" })
local toast = { effect = "toast", text = "{text}" }
game.packet("news", { from = "server", fields = { text = "string" }, look = toast })

local gait = require("media").GAIT
local sprite = { when = "owner.is_bot", value = "ally", default = "hero" }
game.entity("hero", {
  mover = "walk",
  speed = 5.5,
  radius = 0.4,
  mass = 70,
  look = { sprite = sprite, clip = gait, scale = 2.2, label = "owner.name" },
})
health.give("hero", 100, { varies = true })
respawn.setup { kind = "hero" }

function game.rules.spawn_point()
  return vec.around(room.state.camp or tiled.object("entrance"), vec.random_yaw(), 1)
end

require "bag"
bots.think(0.15, require "ally")
require(settings.depth == 0 and "town" or "crypt")
