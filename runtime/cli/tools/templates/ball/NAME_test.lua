-- `moontick test` runs these, each in a room of its own.
local rounds = require "lib.rounds"

test("a kick from too far away misses", function(match)
  match:join("Ada"):act("kick")
  match:advance(0.1)
  expect(room:entities("ball")[1].vx):to_equal(0)
end)

test("a kick into blue's goal scores for red", function(match)
  local ada = match:join("Ada")
  match:join("Bo")
  rounds.start_match()
  room:entities("ball")[1]:teleport { x = 12, y = 0 }
  ada.avatar:teleport { x = 10.5, y = 0 }
  ada:act("kick")
  match:advance(0.5)
  expect(room.red_score):to_equal(1)
  expect(room.blue_score):to_equal(0)
  expect(ada.score):to_equal(1)
end)

test("bots play until a team wins", { settings = { goals = 2 }, reloads = false }, function(match)
  room:add_bot()
  room:add_bot()
  while room.phase ~= "over" and room.time < 180 do
    match:advance(1)
  end
  expect(room.banner):to_contain("wins the match")
end)
