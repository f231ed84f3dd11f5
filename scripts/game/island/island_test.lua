local health = require "lib.health"
local vec = require "lib.vec"

local QUICK = { settings = { warmup = 0 } }
local LONG = { settings = QUICK.settings, reloads = false } -- too many ticks to reload at each
local SEA = -197 -- along this line the ground is level

local function start(match, count)
  local players = {}
  for index = 1, count do
    players[index] = match:join("p" .. index)
  end
  match:advance(0.5)
  assert(room.phase == "playing")
  return table.unpack(players)
end

local function place(player, x, y)
  player.avatar:teleport { x = x, y = y, z = room:height(x, y) + player.avatar.radius }
end

--- Fires along +x, with no storm to muddle the damage, and gives the point where the shell burst.
local function lob(match, player, charge)
  room.state.storm = nil
  local before = #player:received("blast")
  player:act("input", { yaw = 0 })
  player:act("fire", { charge = charge })
  match:advance(3)
  return player:received("blast")[before + 1].at
end

test("a hundred land on an island with hills, apart and dry", LONG, function(match)
  start(match, 100)
  room:add_bot()
  match:advance(0.3)
  assert(#room:players() == 100 and room.alive == 100)
  local highest = 0
  for _, tank in ipairs(room:entities("tank")) do
    assert(room:height(tank.x, tank.y) > 0)
    assert(#room:query { center = tank, radius = 3, kind = "tank" } == 1)
    highest = math.max(highest, room:height(tank.x, tank.y))
  end
  assert(highest > 10 and room:height(195, 195) < 0)
end)

test("a possible position is believed, and an impossible one refused", QUICK, function(match)
  local ada = start(match, 2)
  place(ada, 0, SEA)
  ada:act("input", { x = 0.2, y = SEA, z = ada.avatar.z })
  match:advance(0.1)
  assert(math.abs(ada.avatar.x - 0.2) < 1e-6)
  ada:act("input", { x = 50, y = SEA, z = ada.avatar.z })
  match:advance(0.1)
  assert(math.abs(ada.avatar.x - 0.2) < 1e-6)
end)

test("a shell keeps to the arc that its start and velocity give", QUICK, function(match)
  local ada = start(match, 2)
  place(ada, 0, SEA)
  ada:act("fire", { charge = 1 })
  match:advance(0.1)
  local shell = room:entities("shell")[1]
  local x, z, vx, vz, since = shell.x, shell.z, shell.vx, shell.vz, room.time
  match:advance(1.5)
  local age = room.time - since
  assert(math.abs(shell.x - (x + vx * age)) < 1e-4)
  assert(math.abs(shell.z - (z + vz * age - 10 * age * age)) < 1e-4)
end)

test("more charge throws farther", LONG, function(match)
  local ada = start(match, 2)
  place(ada, 0, SEA)
  local tap, half, full = lob(match, ada, 0).x, lob(match, ada, 0.5).x, lob(match, ada, 1).x
  assert(tap < 10 and half > 20 and half < 30 and full > 50)
  assert(ada.avatar.health == 100)
end)

test("splash falls off with distance", QUICK, function(match)
  local ada, near, far, clear = start(match, 4)
  place(ada, 0, SEA)
  local x = lob(match, ada, 1).x
  for player, offset in pairs { [near] = 2, [far] = 5, [clear] = 8 } do
    place(player, x + offset, SEA)
    player.avatar.health = 100
  end
  lob(match, ada, 1)
  assert(near.avatar.health < far.avatar.health and far.avatar.health < 100)
  assert(clear.avatar.health == 100)
end)

test("far players are not sent", QUICK, function(match)
  local ada, near, far = start(match, 3)
  place(ada, 0, SEA)
  place(near, 60, SEA)
  place(far, 70, SEA)
  match:advance(0.3)
  assert(ada:sees(near.avatar) and not ada:sees(far.avatar))
end)

test("the storm hurts only those outside it", QUICK, function(match)
  local inside, outside = start(match, 2)
  place(inside, 0, 0)
  place(outside, 190, 190)
  match:advance(3)
  assert(inside.avatar.health == 100 and outside.avatar.health == 91)
end)

test("the storm forces an end, even if nobody shoots", LONG, function(match)
  start(match, 5)
  local radius = room.storm_radius
  repeat
    match:advance(1)
    assert(room.storm_radius <= radius)
    radius = room.storm_radius
  until room.phase ~= "playing" or room.time > 150
  assert(room.phase == "over" and #room:entities("tank") == 1)
end)

test("the dead stay dead, and the last one alive wins", LONG, function(match)
  local ada, bo, cy = start(match, 3)
  ada.avatar.health = 50
  health.damage(bo.avatar, 100, { attacker = ada })
  match:advance(10)
  assert(room.phase == "playing" and bo.avatar == nil and bo.camera == ada.avatar)
  assert(ada.avatar.health == 70 and room.alive == 2)
  health.damage(ada.avatar, 100, { attacker = cy })
  match:advance(0.3)
  assert(room.banner == "p3 wins the match" and bo.camera == cy.avatar)
  match:advance(8.5)
  assert(room.phase == "playing" and room.alive == 3)
end)

test("a latecomer watches", { settings = { warmup = 0, late_join = 5 } }, function(match)
  start(match, 2)
  local early = match:join("early")
  assert(vec.flat_distance(early.avatar, room.storm_center) < room.storm_radius)
  match:advance(5)
  local late = match:join("late")
  assert(late.avatar == nil and late.camera.kind == "tank")
  assert(late.respawn_watching == late.camera.owner and late.respawn_why:find("mid%-round"))
  assert(late.respawn_by > 132 and late.respawn_by < 150, "the storm's course, and the podium")
end)

local BOTS = { settings = { bots = 20, warmup = 0 }, reloads = false }

test("bots fight to the end", BOTS, function(match)
  repeat
    match:advance(1)
  until room.phase == "over" or room.time > 150
  local kills = 0
  for _, player in ipairs(room:players()) do
    kills = kills + player.score
  end
  assert(room.phase == "over" and kills >= 10, "most should fall to shells, not to the storm")
end)
