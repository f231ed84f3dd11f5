local vec = require "lib.vec"

--- Two pilots, with Bo straight ahead of Ada.
local function duel(match, distance)
  local ada, bo = match:join("Ada"), match:join("Bo")
  ada.avatar:teleport { x = -100, y = 0, z = 0 }
  bo.avatar:teleport { x = -100 + (distance or 50), y = 0, z = 0 }
  ada:act("input", { yaw = 0 })
  bo:act("input", { yaw = math.pi })
  match:advance(0.1)
  return ada, bo
end

local function shoot(match, pilot, shots)
  for _ = 1, shots or 1 do
    match:advance(0.25)
    pilot:act("fire")
    match:advance(room.dt)
  end
end

test("it runs at 75 Hz and seats ten", function(match)
  assert(math.abs(room.dt - 1 / 75) < 1e-9)
  for _ = 1, 11 do
    room:add_bot()
    match:advance(room.dt)
  end
  assert(#room:players() == 10)
end)

test("a ship flies in three dimensions, at the server's speed", function(match)
  local ada = match:join("Ada")
  ada.avatar:teleport { x = 0, y = 0, z = 0 }
  ada:act("input", { move_x = 1, move_y = 1, move_z = 1, yaw = 1, pitch = 0.3 })
  match:advance(1)
  assert(math.abs(vec.length(ada.avatar) - 45) < 1)
  assert(ada.avatar.z > 10)
end)

test("a late joiner finds everyone's name, skin and material", function(match)
  local ada = match:join("Ada", { skin = "manta", material = "jade" })
  match:advance(2)
  local bo = match:join("Bo")
  match:advance(0.1)
  assert(bo:sees(ada.avatar))
  assert(ada.name == "Ada" and ada.skin == "manta" and ada.material == "jade")
  assert(bo.skin == "falcon" and bo.material == "steel")
end)

test("a shot takes 1 of 5 health", function(match)
  local ada, bo = duel(match)
  assert(bo.avatar.health == 5)
  shoot(match, ada)
  assert(bo.avatar.health == 4 and ada.avatar.health == 5)
end)

test("a shot follows the ship's pitch", function(match)
  local ada, bo = duel(match)
  bo.avatar.z = 50
  shoot(match, ada)
  assert(bo.avatar.health == 5)
  ada:act("input", { pitch = math.pi / 4 })
  shoot(match, ada)
  assert(bo.avatar.health == 4)
end)

test("a shot reaches 200 and no farther", function(match)
  local ada, bo = duel(match, 200 + 4.5)
  shoot(match, ada)
  assert(bo.avatar.health == 5)
  bo.avatar.x = bo.avatar.x - 1
  shoot(match, ada)
  assert(bo.avatar.health == 4)
end)

test("a miss costs energy, shows a tracer and hurts nobody", function(match)
  local ada, bo = duel(match)
  ada:act("input", { yaw = 0.5 })
  shoot(match, ada)
  assert(bo.avatar.health == 5 and ada.avatar.energy < 100)
  assert(#bo:received("shot") == 1)
end)

test("energy runs out and refills", { settings = { shot_energy = 60 } }, function(match)
  local ada, bo = duel(match)
  shoot(match, ada, 2)
  assert(bo.avatar.health == 4)
  match:advance(1)
  shoot(match, ada)
  assert(bo.avatar.health == 3)
  match:advance(5)
  assert(ada.avatar.energy == 100)
end)

test("a kill scores 1, bursts, and has the victim watch the killer", function(match)
  local ada, bo = duel(match)
  shoot(match, ada, 5)
  assert(ada.score == 1 and bo.score == 0 and bo.deaths == 1)
  assert(bo.avatar == nil and bo.camera == ada.avatar)
  assert(math.abs(bo.respawn_at - room.time - 5) < 0.1)
  assert(#ada:received("destroyed") == 1 and #bo:received("destroyed") == 1)
  assert(bo:received("killed")[1].killer == ada)
end)

test("the victim is back after 5 seconds, at full health", function(match)
  local ada, bo = duel(match)
  shoot(match, ada, 5)
  match:advance(4.9)
  assert(bo.avatar == nil)
  match:advance(0.2)
  assert(bo.avatar.health == 5 and bo.camera == nil and bo.respawn_at == 0)
end)

test("ships appear at any angle, 50 to 200 from the centre", function(match)
  local ada = match:join("Ada")
  local quadrants, nearest, farthest = {}, math.huge, 0
  for _ = 1, 200 do
    local ship = require("lib.respawn").now(ada)
    quadrants[math.floor(math.atan(ship.y, ship.x) / (math.pi / 2)) % 4 + 1] = true
    nearest, farthest = math.min(nearest, vec.length(ship)), math.max(farthest, vec.length(ship))
  end
  assert(nearest >= 50 and nearest < 60 and farthest > 190 and farthest <= 200)
  assert(quadrants[1] and quadrants[2] and quadrants[3] and quadrants[4])
end)

test("a dead ship can't be killed again, and can't shoot", function(match)
  local ada, bo = duel(match)
  shoot(match, ada, 7)
  shoot(match, bo)
  assert(ada.score == 1 and bo.deaths == 1 and ada.avatar.health == 5)
end)

test("the killer may leave during the countdown", function(match)
  local ada, bo = duel(match)
  local wreck = vec.copy(bo.avatar)
  shoot(match, ada, 5)
  match:leave(ada)
  match:advance(1)
  assert(vec.distance(bo.camera, wreck) < 0.01)
  match:advance(4.1)
  assert(bo.avatar.health == 5)
end)

test("the victim may leave during the countdown", function(match)
  local ada, bo = duel(match)
  shoot(match, ada, 5)
  match:leave(bo)
  match:advance(6)
  assert(#room:entities("ship") == 1 and ada.score == 1)
end)

test("a reload keeps scores, health and the countdown", function(match)
  local ada, bo = duel(match)
  shoot(match, bo, 2)
  shoot(match, ada, 5)
  match:advance(2)
  match:reload()
  assert(ada.score == 1 and ada.avatar.health == 3 and bo.avatar == nil)
  match:advance(3.1)
  assert(bo.avatar)
end)

test("the score limit ends the match", { settings = { score_limit = 1 } }, function(match)
  local ada, bo = duel(match)
  shoot(match, ada, 5)
  match:advance(0.3)
  assert(room.phase == "over" and room.banner == "Ada wins the match")
  match:advance(8.5)
  assert(room.phase == "playing" and ada.score == 0 and bo.avatar)
end)

test("lifetime kills outlast the match", { settings = { score_limit = 1 } }, function(match)
  local ada = duel(match)
  ada.profile.kills = 41
  shoot(match, ada, 5)
  match:advance(9)
  assert(ada.score == 0 and ada.profile.kills == 42 and ada.lifetime_kills == 42)
end)

local BOTS = { settings = { bots = 6, score_limit = 5 }, reloads = false }

test("bots play a match to its end", BOTS, function(match)
  repeat
    match:advance(1)
  until room.phase == "over" or room.time > 180
  assert(room.phase == "over")
end)
