-- A lobby with parties and queues, for the tests beside it. Its matches are rooms of the same mode.
local queue = require "lib.queue"
require "lib.party.screen"

local settings = game.settings { size = 2, teams = 2, destination = "matchmaking" }

game.mode { title = "Matchmaking", tick_rate = 10, max_players = 200 }

queue.define("here", { teams = settings.teams, size = settings.size, window = 100, widen = 50 })
queue.define("away", { size = 2, bots_after = 5, backfill = true, mode = settings.destination })
queue.define("wide", { size = 2, bots_after = 5, across_rooms = true, mode = settings.destination })
queue.define("duel", { widen = 100, across_rooms = true, mode = settings.destination })

game.on("queue.matched", function(teams)
  room.state.matches = room.state.matches or {}
  table.insert(room.state.matches, teams)
end)

game.on("queue.left", function(_, _, reason)
  room.state.reason = reason
end)
