-- Ranked play. Players queue while they kick about, and travel to a room of their own for one match.
local queue = require "lib.queue"
local rating = require "lib.rating"
local rounds = require "lib.rounds"
local teams = require "lib.teams"

local settings = game.settings {
  ranked = { default = false, locked = true, doc = "Whether the queue opened this room" },
  ranked_size = { default = 2, min = 1, max = 4, whole = true, doc = "Players in a ranked team" },
  ranked_wait = { default = 20, min = 1, max = 600, doc = "Seconds until bots fill a ranked match" },
}

game.player_fields { rating = { type = "u16", show = "score", look = { order = 1 } } }
game.mode { look = { scoreboard = { sort = "score" }, leaderboards = { { board = "rating" } } } }
game.packet("notice", {
  from = "server",
  fields = { text = "string" },
  look = { effect = "toast", text = "{text}", seconds = 5 },
})

game.on("join", function(player)
  player.rating = rating.of(player).rating
end, { id = "football.rating", catch_up = true })

queue.define("ranked", {
  size = settings.ranked_size,
  bots_after = settings.ranked_wait,
  backfill = true,
  across_rooms = true,
  mode = "football",
  settings = { ranked = true, bots = 0 },
})

game.on("football.go_back", function()
  for _, player in ipairs(room:players()) do
    if not player.is_bot then
      room:travel(player, { mode = "football" })
    end
  end
  room:close("the match is over")
end, { id = "football.go_back" })

if not settings.ranked then
  require "lib.party.screen"
  game.mode {
    look = { hud = { { label = "Ranked", text = "finding a match", when = "me.queued" } } },
  }

  game.packet("queue", { label = "Play ranked", rate = 2, look = { when = "not me.queued" } })
  game.on_packet("queue", function(player)
    local done, refusal = queue.join(player, "ranked")
    if not done then
      player:send("notice", { text = refusal })
    end
  end, { id = "football.queue" })

  game.packet("unqueue", { label = "Leave the queue", rate = 2, look = { when = "me.queued" } })
  game.on_packet("unqueue", function(player)
    queue.leave(player)
  end, { id = "football.unqueue" })
  return
end

function game.rules.choose_team(player)
  return teams.names()[queue.team(player) or 1]
end

function game.rules.ready_to_start()
  return queue.ready() and not room.state.finished
end

-- Nobody is sent into a match that is half over, or that one side is running away with.
function game.rules.can_backfill()
  local is_early = room.phase_ends_at - room.time > settings.length / 2
  local is_close = math.abs(room.red_score - room.blue_score) < 2
  return not room.state.finished and (not rounds.playing() or is_early and is_close)
end

game.on("rating.changed", function(player, new, old)
  local change = math.floor(new.rating + 0.5) - math.floor(old.rating + 0.5)
  player.rating = new.rating
  player:send("notice", { text = ("Your rating is now %d (%+d)"):format(player.rating, change) })
  room:submit("rating", player, player.rating, "last")
end, { id = "football.rated" })

-- Walking out of a match loses it.
game.on("leave", function(player)
  local side = queue.team(player)
  if side and rounds.playing() then
    local sides = queue.teams()
    local loss = { opponent = rating.team(sides[3 - side]), score = 0 }
    rating.rate(player, rating.team(sides[side]), { loss })
  end
end, { id = "football.walk_out" })

game.on("rounds.ended", function()
  room.state.finished = true
  rating.record(queue.teams(), { room.red_score, room.blue_score })
  room:after(5, "football.go_back")
end, { id = "football.rate" })
