--- The course of a match: "warmup", "playing", a "break" after each round, and "over".
---
--- Rules:  ready_to_start(), round_winner(time_is_up), match_winner()
--- Events: rounds.warmup(), rounds.match_started(), rounds.started(round), rounds.ended(winner?),
---         rounds.match_ended(winner)
local options = require "lib.options"

local rounds = {}

---@alias Winner Player|string a player, or the name of a team

---@class RoundOptions
---@field min_players? integer the warm-up lasts until this many are here
---@field warmup? number seconds from then until the first round
---@field length? number the most seconds that a round lasts; 0 is no limit
---@field pause? number seconds between rounds
---@field podium? number seconds for which the match's winner is shown
---@field to_win? integer rounds that win the match

local config = { min_players = 2, warmup = 5, length = 0, pause = 3, podium = 8, to_win = 1 }

-- In the room's state, what comes next in a change of phase. If that is interrupted, it goes on from
-- there.
local NEXT = "rounds.next"

--- What `round_winner` returns to end a round that nobody has won.
rounds.DRAW = false

game.room_fields {
  phase = {
    type = "string",
    one_of = { "warmup", "playing", "break", "over" },
    default = "warmup",
    show = "hud",
    label = "Warm-up",
    look = {
      when = "room.phase == warmup",
      text = {
        when = "room.phase_ends_at",
        value = "Starting soon",
        default = "Needs another player",
      },
    },
  },
  phase_ends_at = { type = "float", show = "countdown", label = "Time" },
  round = "u16",
  banner = { type = "string", show = "banner" },
}

---@param given RoundOptions
function rounds.setup(given)
  options.apply(config, given, {
    min_players = "number",
    warmup = "number",
    length = "number",
    pause = "number",
    podium = "number",
    to_win = "number",
  })
  game.declared("rounds", "setup", given)
  if config.to_win > 1 then
    local goal = ("first to %d"):format(math.ceil(config.to_win))
    local text = { when = "room.round", value = "{round}, " .. goal, default = goal }
    game.room_fields {
      round = { type = "u16", show = "hud", label = "Round", look = { text = text } },
    }
  end
  if config.min_players ~= 2 then
    local need = config.min_players > 2
      and ("Needs %d players"):format(math.ceil(config.min_players))
    game.room_fields { phase = { look = { text = { default = need or "Waiting" } } } }
  end
end

--- Is a round being fought?
---@return boolean
function rounds.playing()
  return room.phase == "playing"
end

--- How many rounds of this match a player or a team has won.
---@param winner Winner
---@return integer
function rounds.wins(winner)
  return (room.state.round_wins or {})[winner] or 0
end

--- May the warm-up end?
---@return boolean
function game.rules.ready_to_start()
  return #room:players() >= config.min_players
end

--- Who has won this round? nil plays on, or is a draw if time is up. Asked five times a second.
---@param _time_is_up boolean
---@return Winner|false|nil
function game.rules.round_winner(_time_is_up)
  return nil
end

--- Who has won the match? Asked after each round.
---@return Winner?
function game.rules.match_winner()
  for winner, wins in pairs(room.state.round_wins) do
    if wins >= config.to_win then
      return winner
    end
  end
  return nil
end

---@param winner Winner
---@return string
local function name_of(winner)
  if type(winner) == "string" then
    return (winner:gsub("^%l", string.upper))
  end
  return winner.name
end

--- Says how long a round with no `length` is likely to go on, for the sake of those who wait.
---@param seconds number
function rounds.expect_end(seconds)
  room.state.next_round_by = room.time + seconds + math.max(config.pause, config.podium)
end

---@param phase string
---@param seconds? number without it, the phase has no end in sight
---@param banner string
local function enter(phase, seconds, banner)
  room.state[NEXT] = nil
  room.phase, room.banner = phase, banner
  room.phase_ends_at = seconds and room.time + seconds or 0
  room.state.phase_is_timed = seconds ~= nil
  room.state.next_round_by = room.phase_ends_at
  if phase == "playing" and seconds then
    rounds.expect_end(seconds)
  end
end

---@return boolean
local function time_is_up()
  return room.state.phase_is_timed == true and room.time + room.dt / 2 >= room.phase_ends_at
end

local function start_round()
  enter("playing", config.length > 0 and config.length or nil, "")
  room.round = room.round + 1
  game.emit("rounds.started", room.round)
end

--- Starts a new match now, whatever the phase.
function rounds.start_match()
  room.round, room.state.round_wins = 0, {}
  room.state[NEXT] = { step = "start_round" }
  game.emit("rounds.match_started")
  start_round()
end

--- Drops the match and goes back to warming up.
function rounds.warm_up()
  room.round, room.state.round_wins = 0, {}
  enter("warmup", nil, "")
  game.emit("rounds.warmup")
end

---@param champion Winner
local function end_match(champion)
  room.state[NEXT] = nil
  game.emit("rounds.match_ended", champion)
end

---@param winner? Winner
local function end_round(winner)
  local champion = game.rules.match_winner()
  if champion then
    enter("over", config.podium, name_of(champion) .. " wins the match")
    room.state[NEXT] = { step = "end_match", winner = champion }
  else
    enter("break", config.pause, winner and name_of(winner) .. " wins the round" or "A draw")
  end
  log.info(room.banner)
  game.emit("rounds.ended", winner)
  if champion then
    end_match(champion)
  end
end

local steps = { start_round = start_round, end_round = end_round, end_match = end_match }

--- Ends the round now; with no winner, it is a draw. Does nothing between rounds.
---@param winner? Winner
function rounds.finish(winner)
  if not rounds.playing() or room.state[NEXT] then
    return
  end
  if winner and not (pcall(name_of, winner) and name_of(winner)) then
    error("a round's winner is a player, or the name of a team", 2)
  end
  room.state[NEXT] = { step = "end_round", winner = winner }
  if winner then
    room.state.round_wins[winner] = rounds.wins(winner) + 1
  end
  end_round(winner)
end

--- What each phase looks out for.
local watch = {}

function watch.warmup()
  if not game.rules.ready_to_start() then
    enter("warmup", nil, "")
    return
  end
  if not room.state.phase_is_timed then
    enter("warmup", config.warmup, "")
  end
  if time_is_up() then
    rounds.start_match()
  end
end

function watch.playing()
  local winner = game.rules.round_winner(time_is_up())
  if winner ~= nil or time_is_up() then
    rounds.finish(winner or nil)
  end
end

watch["break"] = function()
  if time_is_up() then
    (game.rules.ready_to_start() and start_round or rounds.warm_up)()
  end
end

function watch.over()
  if time_is_up() then
    rounds.warm_up()
    watch.warmup()
  end
end

game.on("start", function()
  rounds.warm_up()
  watch.warmup()
end, { id = "rounds.begin", order = 10, catch_up = true })

game.every(0.2, function()
  local unfinished = room.state[NEXT]
  if unfinished then
    steps[unfinished.step](unfinished.winner)
  else
    watch[room.phase]()
  end
end, { id = "rounds.advance" })

return rounds
