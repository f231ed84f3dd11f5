local function drive(match, kind, values, input)
  local player = match:join("Ada")
  player.avatar = room:spawn(kind, values)
  player:act("input", input)
  return player.avatar
end

local function count(event)
  local found = 0
  for _, text in ipairs(room.state.events) do
    found = found + (text == event and 1 or 0)
  end
  return found
end

local function logged(match)
  return table.concat(match:log(), "\n")
end

test("a push fades over its velocity divided by drag, and a wall stops it", function(match)
  local near, free = room:spawn("hero", { x = 3 }), room:spawn("hero", { y = 30 })
  near:push { x = 900 }
  free:push { x = -18 }
  match:advance(2)
  expect(near.x):to_equal(4.5)
  expect(free.x):to_be_near(-3, 0.02)
end)

test("an upward push is a jump, and an entity has its own gravity", function(match)
  local thrown, afloat = room:spawn("faller", {}), room:spawn("faller", { y = 9, gravity = 0 })
  local shell = room:spawn("shell", { y = 30, vx = 1, gravity = 2 })
  thrown:push { z = 20 }
  match:advance(1)
  expect(thrown.z):to_be_near(10, 0.5)
  expect(shell.z):to_be_near(-1)
  expect(afloat.z):to_equal(0)
  afloat.gravity = nil
  expect(afloat.gravity):to_equal(20)
end)

test("the old ways get advice, once, with their line", { reloads = false }, function(match)
  local hero = room:spawn("hero", { x = 4.4 })
  match:advance()
  room:spawn("faller", { y = 20, vz = 5, vx = 0 })
  expect(logged(match)):to_equal("")
  hero.vx, hero.vy, hero.x = -20, 3, 5.4
  room:spawn("rock", { vx = 5 })
  room:spawn("old_faller", { gravity = 0 })
  match:advance()
  expect(match:log()):to_have_length(4)
  assert(logged(match):find('bodies_test.lua:%d+: "hero" gets a new velocity.*entity:push'))
  expect(logged(match)):to_contain("through a wall")
  expect(logged(match)):to_contain('mover = "physics"')
  expect(logged(match)):to_contain("remove the field")
end)

test("a ball bounces off a slanted wall", function(match)
  local ball = room:spawn("ball", { x = 95, y = 5, vx = 20 })
  match:advance(1)
  expect(ball.x):to_be_near(105 - math.sqrt(0.5))
  expect(ball.vy):to_be_near(20)
  expect(room:raycast({ from = { x = 95, y = 5 }, dir = { x = 1, y = 0 } }).x):to_be_near(105)
end)

test("a polygon that crosses itself is refused", function()
  local bow = { { x = 0, y = 0 }, { x = 2, y = 2 }, { x = 2, y = 0 }, { x = 0, y = 2 } }
  expect(function()
    room:set_map { walls = { { points = bow } } }
  end):to_fail("crosses itself")
  expect(function()
    room:set_map { walls = { { min = bow[1], max = bow[2], one_way = true } } }
  end):to_fail("no top")
end)

test("a door blocks and touches until it is destroyed", function(match)
  local door = room:spawn("door", { x = -3 })
  local car = drive(match, "car", {}, { move_x = -1 })
  match:advance(1)
  expect(car.x):to_be_near(-2.4)
  expect(room.state.events):to_equal { "touch door car", "touch car door" }
  door:destroy()
  expect(count("untouch car door")):to_equal(1)
  match:advance()
  expect(car.x):to_be_near(-4.4)
end)

test("a blocker carries who stands on it, whatever moves it", function(match)
  local lift, rider = room:spawn("lift", { x = -20 }), room:spawn("faller", { x = -20, z = 1 })
  local ferry = room:spawn("ferry", { y = 40, target = { x = 0, y = 50 } })
  local passenger = room:spawn("faller", { y = 40, z = 2.5 })
  for tick = 1, 30 do
    match:advance()
    lift.x, lift.z = lift.x - 0.2, lift.z + (tick < 10 and 0.5 or -0.5)
    expect(rider.x):to_be_near(lift.x)
    expect(rider.z):to_be_near(lift.z + 1)
  end
  expect(ferry.y):to_be_near(42)
  expect(passenger.y):to_be_near(42)
end)

test("a blocker shoves, but not into a wall", function(match)
  local door, hero = room:spawn("door", {}), room:spawn("hero", { x = 1 })
  match:advance()
  door.x = 3
  expect(hero.x):to_be_near(3.6)
  match:advance()
  door.x = 4.4
  match:advance(1)
  expect(hero.x):to_be_near(4.5)
end)

test("a crate is pushed to the wall, and then stops its pusher", function(match)
  local crate = room:spawn("crate", { x = 1 })
  local player = drive(match, "player", {}, { move_x = 1 })
  match:advance(3)
  expect(crate.x):to_be_near(4.5)
  expect(player.x):to_be_near(3.5)
end)

for _, places in ipairs { { 1, 2, 3 }, { 4, 3, 2, 1, 0, -1 }, { 2, 0, 3, -1, 1 } } do
  test(("a heavy body can't squeeze a row of %d light ones"):format(#places), function(match)
    local row = {}
    for index, x in ipairs(places) do
      row[index] = room:spawn("carton", { x = x })
    end
    table.sort(row, function(a, b)
      return a.x > b.x
    end)
    row[#row + 1] = drive(match, "giant", { x = -3 }, { move_x = 1 })
    match:advance(3)
    for _ = 1, 10 do
      match:advance()
      for index, body in ipairs(row) do
        expect(body.x):to_be_near(5.5 - index, 0.001)
      end
    end
  end)
end

test("who falls onto a body rests on it, and gains no speed", function(match)
  local carton, jumper = room:spawn("carton", {}), room:spawn("jumper", { x = 0.2, z = 3 })
  match:advance(3)
  expect(jumper.z - carton.z):to_be_near(1)
  expect(jumper.vz):to_equal(0)
end)

test("a crowd that presses against a wall comes to rest", { reloads = false }, function(match)
  local crowd = {}
  for i = 0, 59 do
    local x, y = 3 - i // 8 * 1.1, i % 8 * 1.1 - 4
    crowd[i + 1] = room:spawn("zombie", { x = x, y = y, target = { x = 15, y = 0 } })
  end
  match:advance(15)
  for _, zombie in ipairs(crowd) do
    zombie.state.x, zombie.state.y = zombie.x, zombie.y
  end
  match:advance()
  for _, zombie in ipairs(crowd) do
    expect(math.abs(zombie.x - zombie.state.x) + math.abs(zombie.y - zombie.state.y)):to_be_below(
      0.005
    )
  end
end)

test("a kind's option can't be assigned, and the error says what can be done", function()
  expect(function()
    room:spawn("door", {}).blocks = false
  end):to_fail("spawn one of another kind")
end)

test("a fast car crosses every line", function(match)
  for i = 1, 20 do
    room:spawn("line", { x = -i * 4.13 })
  end
  drive(match, "car", {}, { move_x = -1 })
  match:advance(2)
  expect(count("touch line car")):to_equal(20)
  expect(count("untouch line car")):to_equal(20)
end)

test("a line is crossed there and back in one tick, or on the way to a wall", function(match)
  room:spawn("line", { x = 3 })
  room:spawn("line", { x = 6.1 })
  local ball = room:spawn("ball", { vx = 270 })
  room:spawn("shell", { y = 3, vx = 900 })
  match:advance()
  expect(ball.x):to_be_near(0)
  expect(count("touch line ball")):to_equal(1)
  expect(count("touch line shell")):to_equal(1)
  expect(count("untouch line shell")):to_equal(1)
  expect(count("hit shell map")):to_equal(1)
end)

test("a teleport crosses nothing", function(match)
  room:spawn("line", { x = -3 })
  local hero = room:spawn("hero", {})
  match:advance()
  hero:teleport { x = -6, y = 0 }
  match:advance()
  expect(room.state.events):to_equal {}
end)

test("there is no untouch without its touch", function(match)
  room:spawn("hero", {})
  room:spawn("coin", {})
  room:spawn("hero", { x = 0.9, y = 0.2, ignore = room:entities("hero") })
  match:advance(0.1)
  expect(room.state.events):to_equal { "touch hero coin", "untouch hero coin" }
end)

test("layers say who meets whom", function(match)
  room:spawn("door", { x = 2 })
  room:spawn("hero", { x = -2, y = 5 })
  local spared = room:spawn("imp", { x = -4, y = 5 })
  local struck = room:spawn("imp", { x = -6, y = 5 })
  local bolt = room:spawn("bolt", { y = 5, vx = -20, ignore = spared })
  local ghost = drive(match, "ghost", {}, { move_x = 1 })
  match:advance(0.25)
  expect(bolt.ignore):to_be(spared)
  match:advance(1.7)
  expect(ghost.x):to_be_above(10)
  expect(room.state.events):to_equal { "hit bolt imp" }
  local from, dir = { x = 0, y = 5 }, { x = -1, y = 0 }
  expect(room:raycast({ from = from, dir = dir, layer = "monster" }).entity):to_be(spared)
  expect(room:query { center = from, radius = 9, layer = { "monster" } }):to_equal { spared, struck }
  expect(function()
    room:query { center = from, radius = 9, layer = "monstr" }
  end):to_fail('did you mean "monster"')
end)
