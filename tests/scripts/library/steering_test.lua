local steering = require "lib.steering"
local vec = require "lib.vec"

local function enter_maze(match, x, y)
  room:set_map("maze")
  local ada = match:join("Ada")
  ada.avatar:teleport { x = x, y = y }
  return ada
end

--- Steers until the walker stops, and gives the seconds that it took.
local function walk(match, player, goal)
  local route, began = {}, room.time
  repeat
    local move_x, move_y = steering.toward(player.avatar, goal, route)
    player:act("input", { move_x = move_x, move_y = move_y })
    match:advance(0.1)
  until move_x == 0 and move_y == 0 or room.time - began > 20
  return room.time - began
end

test("a body needs more room than a glance", function(match)
  enter_maze(match, 1, 1)
  assert(steering.clear(vec.new(2, 3.8), vec.new(15, 3.8)))
  assert(not steering.clear(vec.new(2, 3.8), vec.new(15, 3.8), 0.5))
end)

test("a walker backs out of a cup and rounds a thin fence", function(match)
  local ada, goal = enter_maze(match, 9, 10), vec.new(20, 2)
  local seconds = walk(match, ada, goal)
  assert(vec.distance(ada.avatar, goal) <= 0.5)
  assert(seconds < 9, "the shortest way is about 39 long, at 5 a second")
end)

test("it gets from anywhere to anywhere", function(match)
  local ada = enter_maze(match, 1, 1)
  for _ = 1, 25 do
    local goal = vec.new(vec.between(0.5, 23), vec.between(0.5, 19.5))
    local probe = room:spawn("pawn", goal)
    match:advance(0.05) -- which pushes it out of any wall
    goal = vec.copy(probe)
    probe:destroy()
    assert(walk(match, ada, goal) < 12 and vec.distance(ada.avatar, goal) < 1.5)
  end
end)

test("it stops next to a goal that is walled off", function(match)
  local ada, goal = enter_maze(match, 20, 2), vec.new(28, 17)
  assert(walk(match, ada, goal) < 5 and vec.distance(ada.avatar, goal) < 4.5)
end)

test("a map needs neither a chart nor bounds", function(match)
  local ada, goal = match:join("Ada"), vec.new(95, 55)
  ada.avatar:teleport { x = 95, y = 45 }
  assert(walk(match, ada, goal) < 4 and vec.distance(ada.avatar, goal) <= 0.5)
end)
