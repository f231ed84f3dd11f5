local health = require "lib.health"
local tiled = require "lib.tiled"
local vec = require "lib.vec"

local QUICK = { settings = { warmup = 0 } }
local LONG = { settings = QUICK.settings, reloads = false } -- too many ticks to reload at each
local MIDFIELD = { x = 22, y = 23 }

local function start(match)
  local red, blue = match:join("Ada"), match:join("Bo")
  match:advance(0.5)
  return red, blue, room.state.flags.red, room.state.flags.blue
end

local function go(match, player, point)
  player.avatar:teleport(point)
  match:advance(0.1)
end

local function capture(match, player)
  go(match, player, tiled.object("blue_base"))
  go(match, player, tiled.object("red_base"))
end

test("the enemy's flag is carried, a little slowly, and one's own is not", QUICK, function(match)
  local red, _, red_flag, blue_flag = start(match)
  go(match, red, red_flag)
  assert(red_flag.carrier == nil)
  go(match, red, blue_flag)
  go(match, red, MIDFIELD)
  assert(blue_flag.carrier == red and vec.distance(blue_flag, MIDFIELD) < 0.01)
  assert(red.avatar.speed < 6)
end)

test("a capture scores, and sends the flag home", QUICK, function(match)
  local red, _, _, blue_flag = start(match)
  capture(match, red)
  assert(room.red_score == 1 and red.score == 1 and red.avatar.speed == 6)
  assert(blue_flag.at_home and vec.distance(blue_flag, tiled.object("blue_base")) < 0.01)
end)

test("a capture waits until one's own flag is home", LONG, function(match)
  local red, blue, red_flag = start(match)
  go(match, blue, red_flag)
  go(match, blue, MIDFIELD)
  capture(match, red)
  assert(room.red_score == 0)
  match:leave(blue)
  match:advance(14.5)
  assert(room.red_score == 0 and not red_flag.at_home)
  match:advance(1)
  assert(room.red_score == 1)
end)

test("a kill scores nothing, drops the flag, and doesn't end the round", QUICK, function(match)
  local red, blue, _, blue_flag = start(match)
  go(match, red, blue_flag)
  go(match, red, MIDFIELD)
  health.damage(red.avatar, 100, { attacker = blue })
  match:advance(6.1)
  assert(blue.score == 0 and room.blue_score == 0 and room.phase == "playing" and red.avatar)
  assert(blue_flag.carrier == nil and vec.distance(blue_flag, MIDFIELD) < 0.01)
  go(match, blue, MIDFIELD)
  assert(blue_flag.at_home)
end)

test("three captures win the match", QUICK, function(match)
  local red = start(match)
  for _ = 1, 3 do
    capture(match, red)
  end
  match:advance(0.3)
  assert(room.banner == "Red wins the match" and room.red_score == 3)
end)

local BOTS = { settings = { bots = 4, captures_to_win = 1 }, reloads = false }

test("bots capture", BOTS, function(match)
  repeat
    match:advance(1)
  until room.phase == "over" or room.time > 200
  assert(room.red_score + room.blue_score == 1)
end)
