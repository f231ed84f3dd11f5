-- `moontick test` runs these, each in a room of its own.
local health = require "lib.health"

test("a shot hurts whoever it is aimed at", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  ada.avatar:teleport { x = -3, y = 3 }
  bo.avatar:teleport { x = 3, y = 3 }
  ada:act("input", { yaw = 0 }) -- a yaw of 0 faces right
  match:advance(0.5)
  ada:act("fire")
  match:advance(0.1)
  expect(bo.avatar.health):to_equal(80)
end)

test("a medkit waits for someone who is hurt", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  ada.avatar:teleport { x = 0, y = 0 }
  match:advance(0.5)
  health.damage(bo.avatar, 70)
  bo.avatar:teleport { x = 0, y = 0 }
  match:advance(0.5)
  expect(bo.avatar.health):to_equal(80)
end)

test("bots fight until one wins", { settings = { kills = 2 }, reloads = false }, function(match)
  room:add_bot()
  room:add_bot()
  while room.phase ~= "over" and room.time < 60 do
    match:advance(1)
  end
  expect(room.banner):to_contain("wins the match")
end)
