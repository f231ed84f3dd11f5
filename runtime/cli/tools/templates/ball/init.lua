-- A ball game, red against blue: the first team to three goals wins.
-- While `moontick run` is going, every save changes the live match. Try the ball's bounce first.
local bots = require "lib.bots"
local respawn = require "lib.respawn"
local rounds = require "lib.rounds"
local scoring = require "lib.scoring"
local teams = require "lib.teams"
local vec = require "lib.vec"
require "lib.jingles" -- tunes for the start and the end of a round

-- Each setting also gets a slider in the console.
local settings = game.settings {
  speed = { default = 8, min = 1, max = 30, doc = "How fast a player runs" },
  kick = { default = 18, min = 1, max = 60, doc = "The speed that a kick adds to the ball" },
  goals = { default = 3, min = 1, max = 20, whole = true, doc = "Goals that win the match" },
}

local LENGTH, WIDTH = 16, 10 -- from the middle of the pitch to its edges
local REACH = 1.8 -- how near the ball must be for a kick
local SIDE = { red = -1, blue = 1 } -- red defends the left, and blue the right

game.mode {
  title = "$TITLE",
  tick_rate = 60,
  max_players = 6,
  look = {
    about = "Red against blue.",
    help = { "Run into the ball to dribble.", "A kick sends it straight away from you." },
    aim = false,
    span = 2 * WIDTH + 6,
    minimap = false,
  },
}

-- The pitch --------------------------------------------------------------------------------------

-- A wall may be a polygon. These triangles keep the ball out of the corners.
local corners = {}
for _, x in ipairs { -LENGTH, LENGTH } do
  for _, y in ipairs { -WIDTH, WIDTH } do
    table.insert(corners, { points = { vec.new(x, y), vec.new(x * 0.75, y), vec.new(x, y * 0.6) } })
  end
end

game.map("pitch", {
  bounds = { min = { x = -LENGTH, y = -WIDTH }, max = { x = LENGTH, y = WIDTH } },
  walls = corners,
  look = { ground = "#2d7a45", wall = "#1b4a2c", grid = 4 },
})

-- Whatever has a mass pushes, and is pushed. `predict` draws the ball where your own foot meets it.
game.entity("athlete", {
  mover = "walk",
  speed = settings.speed,
  radius = 0.7,
  mass = 70,
  look = { label = "owner.name" },
})
game.entity("ball", {
  mover = "physics",
  mass = 5,
  bounce = 0.7,
  drag = 0.8,
  predict = true,
  look = { color = "white", trail = 0.2 },
})

-- A trigger stops nothing, and raises `touch`.
game.entity("goal", {
  body = "trigger",
  shape = "box",
  size = { x = 1, y = 7, z = 1 },
  fields = { team = "string" },
  look = { color = { by = "team" }, opacity = 0.7 },
})

game.on("start", function()
  room:spawn("ball", {})
  for team, side in pairs(SIDE) do
    room:spawn("goal", { team = team, x = side * (LENGTH - 0.5) })
  end
end)

-- The players ------------------------------------------------------------------------------------

teams.setup { names = { "red", "blue" } }
respawn.setup { kind = "athlete" }

-- A rule is a function that answers one of the library's questions. This one is asked where to start.
function game.rules.spawn_point(player)
  return { x = SIDE[player.team] * math.random(5, 9), y = math.random(-6, 6) }
end

game.sound("kick", { synth = { hz = { 220, 60 }, seconds = 0.1, volume = 2 } })

-- A packet is a message from a player. The page sends this one at a press of the space bar.
game.packet("kick", { bind = "space", label = "Kick", rate = 3 })
game.on_packet("kick", function(player)
  local me, ball = player.avatar, room:entities("ball")[1]
  if me and vec.distance(me, ball) < REACH then
    ball:push(vec.scale(vec.unit(vec.sub(ball, me)), settings.kick))
    ball.owner = player -- whoever kicked last gets the point for a goal
    room:play("kick", { at = ball })
  end
end)

-- The match: each goal ends a round ---------------------------------------------------------------

rounds.setup { warmup = 3, pause = 2, to_win = settings.goals }

game.on("rounds.match_started", function()
  teams.balance()
  teams.reset_scores()
  scoring.reset()
end)

game.on("rounds.started", function()
  room:entities("ball")[1]:destroy()
  room:spawn("ball", {})
  respawn.everyone()
end)

game.on("touch", function(ball, goal)
  if ball.kind == "ball" and goal.kind == "goal" and rounds.playing() then
    local scorers = goal.team == "red" and "blue" or "red"
    teams.add_score(scorers, 1)
    if ball.owner and ball.owner.team == scorers then
      scoring.add(ball.owner, 1)
    end
    rounds.finish(scorers)
  end
end)

-- A bot runs to a place behind the ball, and kicks once the other team's goal lies beyond it.
bots.think(0.15, function(player)
  local me, ball = player.avatar, room:entities("ball")[1]
  if not me then
    return
  end
  local to_goal = vec.unit(vec.sub({ x = -SIDE[player.team] * LENGTH, y = 0 }, ball))
  local is_behind = vec.dot(vec.unit(vec.sub(ball, me)), to_goal) > 0.7
  local place = vec.add(ball, to_goal, is_behind and -0.5 or -2)
  local nearest = room:query({ center = ball, radius = 3 * LENGTH, kind = "athlete" })[1]
  if nearest ~= me and nearest.owner.team == player.team then
    place = vec.add(ball, to_goal, -7) -- it stays back, out of its teammate's way
  end
  local way = vec.unit(vec.sub(vec.around(place, vec.random_yaw(), 0.4), me))
  player:act("input", { move_x = way.x * 0.8, move_y = way.y * 0.8 })
  if is_behind or math.random() < 0.2 then -- a wild kick frees a ball that is stuck
    player:act("kick")
  end
end)
