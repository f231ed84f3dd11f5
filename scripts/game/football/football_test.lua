local vec = require "lib.vec"

local function ball()
  return room:entities("ball")[1]
end

--- Ada is red and Bo is blue. Both stand well clear of the ball.
local function kick_off(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  match:advance(3.5)
  assert(room.phase == "playing" and ada.team == "red" and bo.team == "blue")
  ada.avatar:teleport { x = -10, y = -9 }
  bo.avatar:teleport { x = 10, y = -9 }
  return ada, bo
end

test("a kick goes where the player points, and only within reach", function(match)
  local ada = kick_off(match)
  ada:act("input", { kick = true, yaw = math.pi / 2 })
  match:advance(0.1)
  expect(ball().vy):to_equal(0)
  ada.avatar:teleport { x = -1.4, y = 0 }
  match:advance()
  expect(ball().vy):to_be_near(24, 0.5)
  expect(ball().vx):to_be_near(0)
end)

test("running into the ball dribbles it", function(match)
  local ada = kick_off(match)
  ada.avatar:teleport { x = -3, y = 0 }
  ada:act("input", { move_x = 1 })
  for _ = 1, 90 do
    match:advance()
    expect(ball().x - ada.avatar.x):to_be_above(1.04)
  end
  expect(ball().x):to_be_above(8)
end)

test("a goal counts once, for its scorer, and play starts again", function(match)
  local ada, bo = kick_off(match)
  ball():teleport { x = 14, y = 0 }
  ada.avatar:teleport { x = 12.6, y = 0 }
  ada:act("input", { kick = true, yaw = 0 })
  match:advance(1.5)
  assert(room.red_score == 1 and room.blue_score == 0 and ada.score == 1)
  expect(bo:received("goal")):to_have_length(1)
  match:advance(1)
  assert(ball().x == 0 and ada.avatar.x < 0 and bo.avatar.x > 0)
end)

test("the ball follows a corner round, however hard it is hit", function(match)
  kick_off(match)
  ball():teleport { x = 10, y = 11.6 }
  ball():push { x = 40 }
  match:advance(0.45)
  assert(ball().vy < -15 and ball().x > 18)
  ball():push { x = 5000, y = 3000 }
  for _ = 1, 60 do
    match:advance()
    assert(math.abs(ball().y) <= 11.601 and math.abs(ball().x) <= 22.101)
  end
end)

test("the team ahead wins when the clock runs out", { settings = { length = 5 } }, function(match)
  kick_off(match)
  ball():push { x = -60 }
  match:advance(5)
  assert(room.phase == "over" and room.blue_score == 1)
  expect(room.banner:lower()):to_contain("blue")
end)

test("bots pass, defend and score", { settings = { bots = 4 }, reloads = false }, function(match)
  local passes, guarded, last = 0, 0, nil
  for _ = 1, 1200 do
    match:advance(0.1)
    local owner = ball().owner
    passes = passes + (owner and last and owner ~= last and owner.team == last.team and 1 or 0)
    last = owner
    for _, bot in ipairs(room:players()) do
      local goal = vec.new(bot.team == "red" and -20 or 20, 0)
      local is_back = vec.distance(bot.avatar, goal) < vec.distance(ball(), goal) - 3
      guarded = guarded + (vec.distance(ball(), goal) < 15 and is_back and 1 or 0)
    end
  end
  assert(passes >= 5 and guarded >= 100 and room.red_score + room.blue_score >= 2)
end)
