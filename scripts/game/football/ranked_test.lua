local QUICK = { settings = { ranked_wait = 1 }, reloads = false }

local function queue_up(match, name)
  local player = match:join(name)
  player:act("queue")
  return player
end

test("a ranked match is rated, and then everyone comes back", QUICK, function(match)
  queue_up(match, "Ada")
  queue_up(match, "Bo")
  match:advance(6)
  local ada, ranked = match:follow("Ada")
  local pitch = ranked.room
  assert(ranked ~= match and pitch.phase == "playing" and #pitch:players() == 4)
  assert(ada.team ~= match:follow("Bo").team)
  pitch[ada.team .. "_score"], pitch.phase_ends_at = 9, pitch.time
  match:advance(6)
  assert(#room:players() == 2 and #match:rooms() == 1)
  assert(match:follow("Ada").rating > 1600 and match:follow("Bo").rating < 1400)
  expect(match:leaderboard("rating")[1].name):to_equal("Ada")
end)

test("players on different pitches meet in one match", { reloads = false }, function(match)
  for _, name in ipairs { "Ada", "Bo", "Cy", "Di" } do
    queue_up(match:open("football"), name)
  end
  match:advance(2)
  local _, ranked = match:follow("Ada")
  assert(ranked:require("lib.queue").ready() and ranked == select(2, match:follow("Di")))
  expect(ranked.room:players()):to_have_length(4)
end)

test("a latecomer takes a bot's place, and walking out is a loss", QUICK, function(match)
  queue_up(match, "Ada")
  match:advance(6)
  queue_up(match, "Bo")
  match:advance(1)
  local bo, ranked = match:follow("Bo")
  assert(ranked == select(2, match:follow("Ada")) and #ranked.room:players() == 4)
  ranked:leave(bo)
  expect(match:join("Bo").rating):to_be_below(1500)
end)
