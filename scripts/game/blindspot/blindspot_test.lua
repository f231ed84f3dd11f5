local health = require "lib.health"
local teams = require "lib.teams"
local tiled = require "lib.tiled"

local QUICK = { settings = { warmup = 0 } }
local LONG = { settings = QUICK.settings, reloads = false } -- too many ticks to reload at each
local LANE = 23 -- open from x = 5 to x = 39

--- Joins players, red and blue by turns, and plays on until the first round has begun.
local function start(match, count)
  local players = {}
  for index = 1, count do
    players[index] = match:join("p" .. index)
  end
  match:advance(0.5)
  assert(room.phase == "playing")
  return table.unpack(players)
end

local function face_off(match, red, blue, distance)
  red.avatar:teleport { x = 10, y = LANE }
  blue.avatar:teleport { x = 10 + distance, y = LANE }
  red:act("input", { yaw = 0 })
  match:advance(0.1)
end

local function shoot(match, player, wait)
  player:act("fire")
  match:advance(wait or 0.2)
end

local function kill(victim, killer)
  health.damage(victim.avatar, 1000, { attacker = killer })
end

test("it is three against three", QUICK, function(match)
  start(match, 6)
  room:add_bot()
  match:advance(0.1)
  assert(#teams.members("red") == 3 and #teams.members("blue") == 3)
  for _, player in ipairs(room:players()) do
    assert((player.avatar.x < 22) == (player.team == "red"))
    assert(#room:query { center = player.avatar, radius = 1, kind = "agent" } == 1)
  end
end)

test("a wall stops feet, shots and sight", QUICK, function(match)
  local red, blue = start(match, 2)
  red.avatar:teleport { x = 5, y = 14 }
  blue.avatar:teleport { x = 10, y = 14 }
  red:act("input", { move_x = 1, yaw = 0 })
  match:advance(2)
  shoot(match, red)
  assert(math.abs(red.avatar.x - 6.5) < 0.01)
  assert(blue.avatar.health == 100)
  assert(not red:sees(blue.avatar) and not blue:sees(red.avatar))
  assert(#blue:received("shot") == 0, "a hidden shooter's tracer would give them away")
end)

test("an enemy is sent only while some teammate sees them", QUICK, function(match)
  local red, blue, scout = start(match, 4)
  match:advance(0.2)
  assert(red:sees(scout.avatar) and not red:sees(blue.avatar))
  face_off(match, scout, blue, 8)
  assert(red:sees(blue.avatar))
  kill(scout, blue)
  match:advance(0.5)
  assert(not red:sees(blue.avatar) and not scout:sees(blue.avatar))
end)

test("the rifle hits at once, from afar", QUICK, function(match)
  local red, blue = start(match, 2)
  face_off(match, red, blue, 14)
  shoot(match, red, room.dt * 2)
  assert(blue.avatar.health == 86 and red.avatar.ammo == 17)
end)

test("the shotgun spreads, so it hurts most up close", QUICK, function(match)
  local red, blue = start(match, 2)
  red:act("equip_shotgun")
  face_off(match, red, blue, 2)
  shoot(match, red, 1)
  assert(blue.avatar.health == 20 and #red:received("shot") == 8)
  health.heal(blue.avatar, 100)
  face_off(match, red, blue, 11)
  shoot(match, red)
  assert(blue.avatar.health > 40)
end)

test("a rocket takes time to arrive", QUICK, function(match)
  local red, blue = start(match, 2)
  red:act("equip_launcher")
  face_off(match, red, blue, 11)
  shoot(match, red)
  assert(#room:entities("rocket") == 1 and blue.avatar.health == 100)
  match:advance(0.5)
  assert(#room:entities("rocket") == 0 and blue.avatar.health < 50)
end)

test("an empty magazine reloads from the spare rounds", QUICK, function(match)
  local red = start(match, 2)
  for _ = 1, 20 do
    shoot(match, red)
  end
  assert(#red:received("shot") == 18 and red.avatar.ammo == 0)
  match:advance(1.5)
  assert(red.avatar.ammo == 18 and red.avatar.spare == 54)
  shoot(match, red)
  red:act("reload")
  match:advance(1.6)
  assert(red.avatar.ammo == 18 and red.avatar.spare == 53)
end)

test("teammates can't hurt each other", QUICK, function(match)
  local red, _, mate = start(match, 3)
  face_off(match, red, mate, 3)
  shoot(match, red)
  assert(mate.avatar.health == 100)
end)

test("the map's medkit heals", QUICK, function(match)
  local red = start(match, 2)
  red.avatar.health = 30
  red.avatar:teleport(tiled.object("medkit"))
  match:advance(0.1)
  assert(red.avatar.health == 80)
end)

test("a pickup is sent only to a team that sees it", QUICK, function(match)
  local red, blue = start(match, 2)
  for _, kind in ipairs { "medkit", "ammo" } do
    local item = room:entities(kind)[1]
    red.avatar:teleport(item)
    assert(red:sees(item) and not blue:sees(item))
  end
end)

test(
  "the warm-up waits for an opponent, and its kills don't count",
  { reloads = false },
  function(match)
    local red = match:join("red")
    match:advance(9)
    assert(room.phase == "warmup")
    local blue = match:join("blue")
    kill(blue, red)
    match:advance(3)
    assert(room.phase == "warmup" and blue.avatar)
    match:advance(5.5)
    assert(room.phase == "playing" and room.round == 1 and red.score == 0)
  end
)

test("the dead watch a teammate until the round is over", LONG, function(match)
  local red, blue, second, _, third = start(match, 6)
  kill(red, blue)
  assert(red.camera == second.avatar)
  kill(second, blue)
  match:advance(15)
  assert(red.avatar == nil and red.camera == third.avatar)
  kill(third, blue)
  match:advance(0.3)
  assert(room.phase == "break" and room.blue_score == 1 and blue.score == 3)
  match:advance(3.3)
  assert(room.round == 2 and red.avatar.health == 100)
end)

test("four rounds win the match", LONG, function(match)
  local red, blue = start(match, 2)
  for round = 1, 4 do
    assert(room.phase == "playing" and room.round == round)
    kill(blue, red)
    match:advance(3.6)
  end
  assert(room.phase == "over" and room.banner == "Red wins the match")
end)

test("time favours the healthier", { settings = { warmup = 0, round_time = 5 } }, function(match)
  local red = start(match, 2)
  red.avatar.health = 99
  match:advance(5)
  assert(room.blue_score == 1 and room.red_score == 0)
end)

test("a latecomer waits for the next round, which evens the teams", LONG, function(match)
  local red, blue, _, gone, _, also_gone = start(match, 6)
  match:advance(11)
  match:leave(gone)
  local late = match:join("late")
  assert(late.team == "blue" and late.avatar == nil and late.camera == blue.avatar)
  assert(late.respawn_watching == blue and late.respawn_why:find("mid%-round"))
  assert(math.abs(late.respawn_by - room.phase_ends_at - 8) < 0.01)
  match:leave(late)
  match:leave(also_gone)
  kill(blue, red)
  match:advance(3.6)
  assert(#teams.living("red") == 2 and #teams.living("blue") == 2)
end)

test("/t reaches only the team", QUICK, function(match)
  local red, blue, mate = start(match, 3)
  red:act("say", { text = "/t go left" })
  match:advance(0.1)
  assert(mate:received("said")[1].text == "(team) go left" and #blue:received("said") == 0)
end)

local BOTS = { settings = { bots = 4, rounds_to_win = 2 }, reloads = false }

test("bots play a match to its end", BOTS, function(match)
  repeat
    match:advance(1)
  until room.phase == "over" or room.time > 140
  assert(room.phase == "over", "rounds should end by combat, well before their time is up")
end)
