local course = require "course"

--- Ada, standing there once the race is on.
local function climber_at(match, x, top)
  local ada = match:join("Ada")
  match:advance(5.5)
  ada.avatar:teleport { x = x, y = top + 0.5 }
  match:advance(0.1)
  return ada, ada.avatar
end

--- Holds the controls, and returns the highest that her feet got meanwhile.
local function hold(match, player, controls, seconds)
  local highest = -math.huge
  player:act("input", controls)
  for _ = 1, math.max(1, math.floor(seconds / room.dt + 0.5)) do
    match:advance(room.dt)
    highest = math.max(highest, player.avatar.y - 0.5)
  end
  return highest
end

test("a held jump rises three units, and only once", function(match)
  local ada, climber = climber_at(match, 3, 0)
  local highest = hold(match, ada, { jump = true }, 2)
  assert(highest > 3 and highest < 3.5)
  assert(climber.y == 0.5)
end)

test("a tapped jump is lower", function(match)
  local ada = climber_at(match, 3, 0)
  hold(match, ada, { jump = true }, 0)
  assert(hold(match, ada, {}, 1) < 2.2)
end)

test("there is one more jump in mid-air, and no third", function(match)
  local ada, climber = climber_at(match, 3, 0)
  local highest = 0
  for _, rises in ipairs { true, true, false } do
    hold(match, ada, {}, 0)
    hold(match, ada, { jump = true }, 0)
    assert((climber.vy > 0) == rises)
    highest = math.max(highest, hold(match, ada, { jump = true }, 0.35))
  end
  assert(highest > 6)
end)

for late, spare in pairs { [0.05] = 1, [0.2] = 0 } do
  test(("a jump %g seconds after a ledge leaves %d in hand"):format(late, spare), function(match)
    local ada, climber = climber_at(match, 25, 7)
    while climber.y == 7.5 do
      hold(match, ada, { move_x = 1 }, 0)
    end
    hold(match, ada, { move_x = 1 }, late)
    hold(match, ada, { jump = true }, 0)
    assert(climber.vy > 0 and climber.air_jumps == spare)
  end)
end

test("a wall slows a fall, and a jump off it is free", function(match)
  local ada, climber = climber_at(match, 3.5, 28)
  hold(match, ada, { move_x = -1 }, 0.5)
  assert(climber.vy == -5)
  hold(match, ada, { move_x = -1, jump = true }, 0)
  assert(climber.vx > 10 and climber.vy > 0 and climber.air_jumps == 1)
end)

test("a dash goes level, once between two footholds", function(match)
  local ada, climber = climber_at(match, 12, 45)
  local x, y = climber.x, climber.y
  hold(match, ada, { move_x = 1, dash = true }, 0.15)
  assert(climber.x - x > 4 and climber.y == y)
  hold(match, ada, {}, 0.1)
  hold(match, ada, { dash = true }, 0)
  assert(climber.vx < 10 and climber.vy < 0)
end)

test("a fall ends at the last flag", function(match)
  local ada, climber = climber_at(match, 37, 16)
  match:advance(0.5)
  assert(ada.checkpoint == 6)
  climber:teleport { x = 20, y = 13 }
  match:advance(1)
  assert(climber.x == 37.5 and climber.y == 15.5)
end)

test("the first on the summit wins the round, and the next starts at the bottom", function(match)
  local ada, climber = climber_at(match, 20, course.summit.top + 1)
  match:advance(0.5)
  assert(room.phase == "break" and ada.wins == 1)
  match:advance(3.5)
  assert(room.phase == "playing" and climber.y == 0.5 and ada.checkpoint == 1)
end)

test("when time is up, the highest wins", { settings = { round_time = 10 } }, function(match)
  local bo = match:join("Bo")
  local ada = climber_at(match, 17, 5)
  match:advance(10)
  assert(ada.wins == 1 and bo.wins == 0)
end)

test("a bot gets to the summit", { settings = { bots = 1 }, reloads = false }, function(match)
  match:advance(50)
  assert(room:players()[1].wins == 1)
end)
