local rounds = require "lib.rounds"

local PAIR = { settings = { min_players = 2 } }

local function start(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  match:advance(2.5)
  return ada, bo
end

test("the countdown starts with enough players, and stops without", PAIR, function(match)
  match:join("Ada")
  local bo = match:join("Bo")
  match:advance(1)
  assert(room.phase == "warmup" and room.phase_ends_at > room.time)
  match:leave(bo)
  match:advance(5)
  assert(room.phase == "warmup" and room.phase_ends_at == 0)
end)

test("a match runs its course, through a reload", PAIR, function(match)
  local ada = start(match)
  room.state.verdict = ada
  match:advance(0.25)
  assert(room.banner == "Ada wins the round" and rounds.wins(ada) == 1)
  match:reload()
  match:advance(3.25)
  rounds.finish(ada)
  rounds.finish(ada)
  assert(room.phase == "over" and rounds.wins(ada) == 2)
  match:advance(8.25)
  assert(room.state.story == "warmup match_started started ended started ended match_ended warmup ")
  assert(rounds.wins(ada) == 0 and room.banner == "")
end)

test("time running out is a draw, and so is rounds.DRAW", PAIR, function(match)
  start(match)
  match:advance(10)
  assert(room.banner == "A draw")
  match:advance(3.25)
  room.state.verdict = rounds.DRAW
  match:advance(0.25)
  assert(room.banner == "A draw" and room.round == 2)
end)

test("too few players after a round go back to warming up", PAIR, function(match)
  local ada = start(match)
  rounds.finish(ada)
  match:leave(ada)
  match:advance(3.25)
  assert(room.phase == "warmup" and room.round == 0)
end)
