-- Climb: a race up a tower, seen from the side. The first to stand on the summit wins the round.
require "lib.chat"
local bots = require "lib.bots"
local course = require "course"
local rounds = require "lib.rounds"

local settings = game.settings {
  speed = { default = 10, min = 1, max = 40, doc = "Of a run, in units a second" },
  jump = { default = 19, min = 1, max = 60, doc = "The upward speed of a jump" },
  gravity = { default = 55, min = 1, max = 200, doc = "In units a second, each second" },
  air_jumps = { default = 1, min = 0, max = 9, whole = true, doc = "Jumps in mid-air" },
  dash = { default = 28, min = 1, max = 80, doc = "The speed of a dash" },
  grace = { default = 0.1, min = 0, max = 1, doc = "Seconds to jump in, after leaving a ledge" },
  drop = { default = 6, min = 1, max = 100, doc = "A fall this far below a checkpoint ends on it" },
  round_time = { default = 120, min = 10, max = 3600, doc = "Seconds until the highest wins" },
  to_win = { default = 3, min = 1, max = 20, whole = true, doc = "Rounds that win the match" },
  bots = { default = 0, min = 0, max = 7, whole = true, doc = "Bots that a new room starts with" },
}

local flags = {}
for number, ledge in ipairs(course.ledges) do
  flags[#flags + 1] = ledge.flag
      and {
        shape = ledge == course.summit and "star" or "flag",
        x = (ledge.left + ledge.right) / 2,
        y = ledge.top + (ledge == course.summit and 1.6 or 0.9),
        radius = 0.9,
        glow = { when = "me.checkpoint >= " .. number, value = 1, default = 0.25 },
        color = { when = "me.checkpoint >= " .. number, value = "#6ee7a0", default = "#ffd24d" },
      }
    or nil
end

game.mode {
  title = "Climb",
  up = "y",
  tick_rate = 60,
  max_players = 8,
  look = {
    icon = "🧗",
    color = "#ffb454",
    about = "A race up a tower, with a double jump, a wall jump and a dash.",
    help = {
      "Hold jump to go higher. Jump again in mid-air, or off a wall.",
      "Land by a flag, and a fall brings you back to it. The first to the star wins the round.",
    },
    aim = false,
    span = 24,
    minimap = true,
    areas = flags,
    scoreboard = { sort = "height", when = "room.phase == over" },
  },
}

game.map("tower", {
  bounds = { min = { x = 0, y = -3 }, max = { x = course.WIDTH, y = course.HEIGHT } },
  walls = course.walls(),
  look = { stars = true, ground = "#141a38", wall = "#7d6f9e" },
})

-- Climbers --------------------------------------------------------------------------------------

game.input_fields {
  jump = { type = "bool", bind = "space", label = "Jump" },
  dash = { type = "bool", bind = "shift", label = "Dash" },
}

-- What the mover keeps from one step to the next. Its timers stop at 0.
local timer = { type = "float", min = 0, predicted = true, visible = "owner" }

game.mover("climber", { module = "climber", turns = true })
game.entity("climber", {
  mover = "climber",
  radius = 0.5,
  fields = {
    air_jumps = { type = "u8", predicted = true, visible = "owner" },
    can_dash = { type = "bool", predicted = true },
    grace = timer,
    wants_jump = timer,
    dash = { type = "float", min = 0, step = 0.05, predicted = true },
  },
  look = {
    shape = "runner",
    label = "owner.name",
    trail = { when = "dash > 0", value = 0.3, default = 0.08 },
    glow = { when = "can_dash", value = 0.5, default = 0 },
    emits = {
      ["climb.flipped"] = { effect = "ring", radius = 1.3, color = "#ffffff" },
      ["climb.kicked"] = { effect = "ring", radius = 0.9, color = "#ffb454" },
      ["climb.dashed"] = { effect = "burst", radius = 0.8, color = "#7fd8ff", shake = 0 },
    },
  },
})

game.player_fields {
  wins = { type = "u8", show = "score", label = "Rounds" },
  height = { type = "u8", show = "score", label = "Height" },
  checkpoint = { type = "u8", default = 1 }, -- the number of a ledge
}

---@param player Player
---@return Ledge
local function checkpoint_of(player)
  return course.ledges[player.checkpoint] or course.ledges[1]
end

---@param player Player
local function put_on_checkpoint(player)
  local ledge = checkpoint_of(player)
  local x = ledge.flag and (ledge.left + ledge.right) / 2 or 1 + math.random() * 6
  local climber = player.avatar or room:spawn("climber", {})
  climber:teleport { x = x, y = ledge.top + climber.radius }
  climber.vx, climber.vy, climber.dash = 0, 0, 0
  player.avatar = climber
end

game.on("join", put_on_checkpoint, { id = "climb.join" })

-- The race --------------------------------------------------------------------------------------

rounds.setup { min_players = 1, warmup = 5, length = settings.round_time, to_win = settings.to_win }

game.packet("reached", {
  from = "server",
  look = { effect = "toast", text = "Checkpoint!", color = "#6ee7a0" },
})

game.on("climb.landed", function(climber)
  local player, number = climber.owner, course.under(climber)
  if not player or not number or not course.ledges[number].flag or number <= player.checkpoint then
    return
  end
  player.checkpoint = number
  if course.ledges[number] == course.summit then
    rounds.finish(player)
  else
    player:send("reached")
  end
end, { id = "climb.checkpoint" })

game.every(0.1, function()
  for _, player in ipairs(room:players()) do
    if not player.avatar or player.avatar.y < checkpoint_of(player).top - settings.drop then
      put_on_checkpoint(player)
    end
    player.height = player.avatar.y - player.avatar.radius
  end
end, { id = "climb.catch" })

function game.rules.round_winner(time_is_up)
  local highest
  for _, player in ipairs(time_is_up and room:players() or {}) do
    if player.height > (highest and highest.height or 0) then
      highest = player
    end
  end
  return highest
end

game.on("rounds.started", function()
  for _, player in ipairs(room:players()) do
    player.checkpoint, player.wins = 1, rounds.wins(player)
    put_on_checkpoint(player)
  end
end, { id = "climb.start" })

game.on("rounds.ended", function(winner)
  if winner then
    winner.wins = rounds.wins(winner)
  end
end, { id = "climb.count" })

bots.think(1 / 30, require "racer")
bots.invite(settings.bots)

require "media"
