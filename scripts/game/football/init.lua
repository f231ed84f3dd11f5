-- Football: red against blue, on a pitch with rounded corners. Most goals when time is up wins.
require "lib.chat"
local bots = require "lib.bots"
local respawn = require "lib.respawn"
local rounds = require "lib.rounds"
local scoring = require "lib.scoring"
local teams = require "lib.teams"
local vec = require "lib.vec"
local pitch = require "pitch"

local settings = game.settings {
  speed = { default = 8, min = 1, max = 30, doc = "Of a player, in units a second" },
  kick = { default = 24, min = 1, max = 100, doc = "The speed of a kicked ball" },
  reach = { default = 1.2, min = 0.7, max = 4, doc = "From a player's middle to the ball's edge" },
  drag = { default = 0.9, min = 0, max = 10, doc = "How quickly the ball slows down" },
  length = { default = 180, min = 5, max = 5400, doc = "Seconds in a match" },
  bots = { default = 0, min = 0, max = 9, whole = true, doc = "Bots that a new room starts with" },
}

game.mode {
  title = "Football",
  tick_rate = 60,
  max_players = 10,
  look = {
    icon = "⚽",
    color = "#58c46b",
    about = "Two teams, one ball, three minutes.",
    help = { "Run into the ball to dribble.", "A kick goes where you point." },
    span = 2 * pitch.WIDTH + 6,
    minimap = false,
    allies = "team",
    player_color = { by = "team", red = "#ff6b5e", blue = "#5aa9ff" },
  },
}

game.input_fields { kick = { type = "bool", bind = "mouse1" } }
game.packet("goal", {
  from = "server",
  fields = { team = "string", at = "vec3" },
  look = {
    { effect = "banner", text = "Goal for {team}!", color = { by = "team" }, sound = "cheer" },
    { effect = "burst", radius = 4, shake = 0.4, color = { by = "team" } },
    { effect = "particles", count = 80, speed = 12, seconds = 1.4, color = { by = "team" } },
  },
})

game.mover("runner", { module = "runner" })
game.entity("footballer", {
  mover = "runner",
  speed = settings.speed,
  radius = 0.65,
  mass = 70,
  predict = true,
  fields = { rest = { type = "float", predicted = true } },
  look = { label = "owner.name", barrel = 1.4 },
})
game.entity("ball", {
  mover = "physics",
  radius = 0.4,
  mass = 5,
  bounce = 0.55,
  drag = settings.drag,
  predict = true,
  look = { color = "white", outline = "#222", trail = 0.2 },
})
game.entity("net", {
  body = "trigger",
  shape = "box",
  size = { x = 1.7, y = 2 * pitch.POST, z = 1 },
  fields = { team = "string" },
  look = { color = { by = "team" }, opacity = 0.7 },
})

teams.setup { names = { "red", "blue" } }
respawn.setup { kind = "footballer" }
rounds.setup { length = settings.length, warmup = 3 }

function game.rules.spawn_point(player)
  return vec.new(pitch.SIDE[player.team] * vec.between(5, 10), vec.between(-7, 7))
end

local function kick_off()
  for _, ball in ipairs(room:entities("ball")) do
    ball:destroy()
  end
  room:spawn("ball", {})
  respawn.everyone()
end

game.on("start", function()
  for team, side in pairs(pitch.SIDE) do
    -- A ball's width back, so that the whole ball has to cross the line.
    room:spawn("net", { team = team, x = side * (pitch.LENGTH + 1.65) })
  end
  kick_off()
end, { id = "football.start" })

game.on("rounds.match_started", function()
  teams.balance()
  teams.reset_scores()
  scoring.reset()
  kick_off()
end, { id = "football.restart" })

game.on("football.kick_off", kick_off, { id = "football.kick_off" })

game.on("football.kicked", function(footballer, ball_id)
  local ball = room:entity(ball_id)
  if ball then
    ball.owner = footballer.owner
  end
end, { id = "football.kicked" })

game.on("touch", function(ball, other)
  if ball.kind ~= "ball" or ball.state.scored then
    return
  elseif other.kind == "footballer" then
    ball.owner = other.owner
  elseif other.kind == "net" then
    local team, scorer = other.team == "red" and "blue" or "red", ball.owner
    ball.state.scored = true
    room:broadcast("goal", { team = team, at = ball })
    room:after(2, "football.kick_off")
    if rounds.playing() then
      teams.add_score(team, 1)
      if scorer and scorer.team == team then
        scoring.add(scorer, 1)
      end
    end
  end
end, { id = "football.goal" })

function game.rules.round_winner(time_is_up)
  return time_is_up and teams.best(teams.score) or nil
end

bots.think(0.1, require "coach")
bots.invite(settings.bots)

require "media"
require "ranked"
