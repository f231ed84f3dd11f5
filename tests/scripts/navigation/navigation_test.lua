local steering = require "lib.steering"
local vec = require "lib.vec"

local WEST, EAST = vec.new(-5, -5), vec.new(6, -5)

local function send(kind, from, target)
  local monster = room:spawn(kind, from)
  monster.target = target
  return monster
end

local function turns(path)
  local all = {}
  for index, point in ipairs(path) do
    all[index] = ("%g,%g"):format(point.x, point.y)
  end
  return table.concat(all, " ")
end

test("a path is its turns and its end", function()
  assert(turns(room:path(WEST, EAST)) == "-0.5,-6.5 1.5,-6.5 6,-5")
  assert(turns(room:path(WEST, vec.new(-9, 3))) == "-9,3")
  assert(turns(room:path(WEST, vec.new(0.2, 0))) == "-0.5,0", "the end is in the wall")
end)

test("a body that is too wide has no path, or one to the nearest place", function()
  assert(room:path(WEST, EAST, { radius = 1 }))
  assert(room:path(WEST, EAST, { radius = 1.1 }) == nil)
  local path = room:path(WEST, EAST, { radius = 1.1, nearest = true })
  assert(vec.distance(path[#path], vec.new(-1.1, -5)) < 1.5)
  assert(select(2, pcall(room.path, room, WEST, EAST, { raduis = 1 })):find('mean "radius"'))
end)

test(
  "a gate that shuts sends a monster the long way, but not one that passes gates",
  function(match)
    room:spawn("gate", { x = 0.5, y = -7 })
    local ghoul, ghost = send("ghoul", WEST, EAST), send("ghost", WEST, EAST)
    assert(room:path(WEST, EAST)[1].y == 7.5)
    match:advance(1.7)
    assert(ghoul.y > 5 and vec.distance(ghost, EAST) < 0.01)
    match:advance(2.3)
    assert(vec.distance(ghoul, EAST) < 0.01)
  end
)

test("a gate that opens is used at once", function(match)
  local gate = room:spawn("gate", { x = 0.5, y = -7 })
  local ghoul = send("ghoul", WEST, EAST)
  match:advance(0.2)
  gate:destroy()
  match:advance(1.8)
  assert(vec.distance(ghoul, EAST) < 0.01)
end)

test("a monster follows a target out of a polygon's hollow, over a floor", function(match)
  room:set_map("cave")
  local lure = room:spawn("lure", { x = 8, y = 0 })
  local ghoul = send("ghoul", vec.new(0, 0), lure)
  match:advance(1)
  lure.x = 9
  match:advance(2.5)
  assert(vec.distance(ghoul, lure) < 0.01)
end)

test("a target that blocks is reached from the near side", function(match)
  local gate = room:spawn("gate", { x = 10, y = 0 })
  local ghoul = send("ghoul", vec.new(18, 0), gate)
  match:advance(1.5)
  assert(math.abs(ghoul.x - 11) < 0.01 and math.abs(ghoul.y) < 1)
end)

test("a pack from one spot ends around its goal, apart and still", function(match)
  for _ = 1, 12 do
    send("ghoul", WEST, EAST)
  end
  match:advance(5)
  local pack = room:entities("ghoul")
  for index, ghoul in ipairs(pack) do
    assert(vec.distance(ghoul, EAST) < 5 and ghoul.vx == 0 and ghoul.vy == 0)
    for other = 1, index - 1 do
      assert(vec.distance(ghoul, pack[other]) > 0.9)
    end
  end
end)

test("two that meet head on pass each other", function(match)
  local near, far = vec.new(5, 0), vec.new(15, 0)
  local going, coming = send("ghoul", near, far), send("ghoul", far, near)
  for _ = 1, 40 do
    match:advance(0.05)
    assert(vec.distance(going, coming) > 0.4)
  end
  assert(vec.distance(going, far) < 0.01 and vec.distance(coming, near) < 0.01)
end)

test("lib.steering walks a flock of fifty round the wall", function(match)
  for index = 1, 50 do
    room:spawn("sheep", { x = 3 + index % 10, y = index // 10 * 3 - 8 }).state.route = {}
  end
  for _ = 1, 70 do
    for _, sheep in ipairs(room:entities("sheep")) do
      local x, y = steering.toward(sheep, WEST, sheep.state.route)
      sheep.target = { x = sheep.x + x, y = sheep.y + y }
    end
    match:advance(0.1)
  end
  for _, sheep in ipairs(room:entities("sheep")) do
    assert(vec.distance(sheep, WEST) <= 0.5)
  end
end)
