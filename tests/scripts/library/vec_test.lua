local vec = require "lib.vec"

local function near(a, b)
  return math.abs(a - b) < 1e-9
end

local function is(point, x, y, z)
  return near(point.x, x) and near(point.y, y) and near(point.z, z)
end

test("arithmetic takes points with or without z", function()
  local flat, tall = { x = 1, y = 2 }, vec.new(3, 4, 12)
  assert(is(vec.add(flat, tall), 4, 6, 12) and is(vec.add(flat, tall, 2), 7, 10, 24))
  assert(is(vec.sub(flat, tall), -2, -2, -12) and is(vec.scale(flat, 3), 3, 6, 0))
  assert(is(vec.lerp(flat, tall, 0.5), 2, 3, 6) and vec.dot(flat, tall) == 11)
  assert(is(vec.cross(vec.new(1), vec.new(0, 1)), 0, 0, 1))
  assert(vec.length(tall) == 13 and vec.distance(tall, { x = 0, y = 0 }) == 13)
  assert(vec.flat_distance(tall, vec.new()) == 5)
  assert(near(vec.length(vec.unit(tall)), 1) and is(vec.unit(vec.new()), 0, 0, 0))
end)

test("angles and directions undo each other", function()
  for _ = 1, 50 do
    local yaw, pitch = vec.random_yaw(), vec.between(-1.5, 1.5)
    local found_yaw, found_pitch = vec.angles(vec.new(), vec.direction(yaw, pitch))
    assert(near(found_yaw, yaw) and near(found_pitch, pitch))
  end
  assert(is(vec.around(vec.new(1, 1, 5), math.pi / 2, 2), 1, 3, 5))
end)

test("a turn goes the short way round", function()
  assert(near(vec.turn(3, -3), 2 * math.pi - 6) and near(vec.turn(0.5, 0.2), -0.3))
  assert(vec.clamp(5, 0, 1) == 1 and vec.clamp(-5, 0, 1) == 0 and vec.clamp(0.5, 0, 1) == 0.5)
end)

test("a copy of an entity's place outlives the entity", function()
  local rock = room:spawn("rock", { x = 1, y = 2, z = 3 })
  local place = vec.copy(rock)
  rock:destroy()
  assert(is(place, 1, 2, 3))
end)
