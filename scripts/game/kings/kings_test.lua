local health = require "lib.health"
local vec = require "lib.vec"

local RICH = { settings = { start_gold = 1000, truce = 0 } }
local LONG = { settings = RICH.settings, reloads = false } -- too many ticks to reload at each

local function crown(match, name, x)
  local player = match:join(name)
  player.avatar:teleport { x = x, y = 0 }
  return player
end

--- Builds at an offset from the king, and gives the reason if that was refused.
local function build(match, player, kind, x, y)
  local before, king = #player:received("refused"), player.avatar or vec.new()
  player:act("build_" .. kind, { at = vec.add(king, vec.new(x, y)) })
  match:advance(0.25)
  local refusal = player:received("refused")[before + 1]
  return refusal and refusal.reason
end

test("a building costs its price", { settings = { tribute = 0 } }, function(match)
  local ada = crown(match, "Ada", 0)
  assert(build(match, ada, "home", 3, 0) == nil and ada.gold == 100)
  assert(build(match, ada, "mine", -3, 0) == nil and ada.gold == 40)
  assert(room:entities("home")[1].owner == ada and room:entities("mine")[1].x == -3)
end)

test("a Mine earns every second, until it falls", { settings = { tribute = 0 } }, function(match)
  local ada = crown(match, "Ada", 0)
  build(match, ada, "mine", 3, 0)
  for second = 1, 3 do
    match:advance(1)
    assert(ada.gold == 90 + 2 * second)
  end
  health.damage(room:entities("mine")[1], 1000)
  match:advance(2)
  assert(ada.gold == 96)
end)

test("a refusal says why, and costs nothing", { settings = { tribute = 0 } }, function(match)
  local ada, bo = crown(match, "Ada", 35), crown(match, "Bo", 25)
  build(match, bo, "home", 5, 0)
  assert(build(match, ada, "mine", -1.1, 0) == "Too close to a Home")
  assert(build(match, ada, "mine", 0, 13) == "Too far from your king")
  assert(build(match, ada, "mine", 11, 0) == "That is beyond the edge of the land")
  assert(ada.gold == 150 and #room:entities("mine") == 0)
  ada.gold = 59
  assert(build(match, ada, "mine", 3, 0) == "A Mine costs 60 gold, and you have 59")
  ada.gold = 60
  assert(build(match, ada, "mine", -1, 0) == nil)
end)

test("two buildings in one tick can't share a spot", RICH, function(match)
  local ada = crown(match, "Ada", 0)
  ada:act("build_home", { at = vec.new(3, 0) })
  assert(build(match, ada, "mine", 3, 0) == "Too close to a Home")
end)

test("Homes raise capacity, and soldiers are trained up to it", LONG, function(match)
  local ada = crown(match, "Ada", 0)
  match:advance(10)
  assert(ada.capacity == 0 and #room:entities("soldier") == 0)
  build(match, ada, "home", 3, 0)
  build(match, ada, "home", -3, 0)
  match:advance(30)
  assert(ada.capacity == 6 and ada.soldiers == 6 and #room:entities("soldier") == 6)
  health.damage(room:entities("soldier")[1], 1000)
  match:advance(0.1)
  assert(ada.soldiers == 5)
  match:advance(5)
  assert(ada.soldiers == 6)
end)

test("soldiers follow their king, each in a place of his own", RICH, function(match)
  local ada = crown(match, "Ada", 0)
  build(match, ada, "home", 3, 0)
  match:advance(15)
  ada:act("input", { move_y = 1 })
  match:advance(5)
  assert(ada.avatar.y > 24 and #room:entities("soldier") == 3)
  for _, soldier in ipairs(room:entities("soldier")) do
    assert(vec.distance(soldier, ada.avatar) < 4)
    assert(#room:query { center = soldier, radius = soldier.radius, kind = "soldier" } == 1)
  end
end)

test("one soldier bears his army's name, and another when he falls", RICH, function(match)
  local ada = crown(match, "Ada", 0)
  local first, second =
    room:spawn("soldier", { owner = ada }), room:spawn("soldier", { owner = ada })
  match:advance(0.25)
  assert(first.leads and not second.leads)
  first:destroy()
  match:advance(0.25)
  assert(second.leads)
end)

test("soldiers kill a king, his realm falls, and the last king wins", LONG, function(match)
  local ada, bo = crown(match, "Ada", -30), crown(match, "Bo", 30)
  build(match, bo, "mine", 5, 0)
  for y = -8, 8, 4 do
    build(match, ada, "home", 3, y)
  end
  match:advance(15)
  bo.avatar:teleport { x = -34, y = 0 }
  match:advance(6)
  assert(bo.avatar == nil and #room:entities("mine") == 0 and ada.score == 1)
  assert(room.banner == "Ada wins the match")
  assert(build(match, bo, "home", 0, 20) == "A fallen king builds nothing")
  match:advance(0.3)
  assert(bo.respawn_why == "You are out until the next round" and bo.respawn_watching == ada)
  assert(bo.respawn_by == room.phase_ends_at)
  match:advance(9)
  assert(bo.respawn_why == "" and bo.respawn_watching == nil and bo.respawn_by == 0)
  assert(bo.avatar and ada.buildings == 0 and ada.soldiers == 0 and #room:entities() == 2)
end)

test("a fallen king watches his conqueror, and then whoever is left", RICH, function(match)
  local ada, bo, cy = crown(match, "Ada", -30), crown(match, "Bo", 0), crown(match, "Cy", 30)
  match:advance(0.3)
  health.damage(bo.avatar, 999, { attacker = cy })
  match:advance(0.3)
  assert(bo.respawn_watching == cy)
  health.damage(cy.avatar, 999)
  match:advance(0.3)
  assert(bo.respawn_watching == ada and cy.camera == ada.avatar)
end)

test("a new king is left in peace for a while", { settings = { truce = 2 } }, function(match)
  local ada = crown(match, "Ada", 0)
  match:advance(2)
  local bo = crown(match, "Bo", 2)
  match:advance(1.9)
  assert(ada.avatar.health == 200 and bo.avatar.health == 200)
  match:advance(0.5)
  assert(ada.avatar.health < 200 and bo.avatar.health < 200)
end)

test("at time, the largest realm wins", { settings = { match_time = 10 } }, function(match)
  crown(match, "Ada", -30)
  build(match, crown(match, "Bo", 30), "mine", 3, 0)
  match:advance(10.2)
  assert(room.banner == "Bo wins the match")
end)

test("a late joiner sees every player and building", RICH, function(match)
  local ada = crown(match, "Ada", -40)
  build(match, ada, "home", 3, 0)
  build(match, ada, "mine", 3, 5)
  match:advance(2)
  local bo = crown(match, "Bo", 40)
  match:advance(0.2)
  assert(bo:sees(ada.avatar) and bo.color ~= ada.color)
  assert(bo:sees(room:entities("home")[1]) and bo:sees(room:entities("mine")[1]))
end)

test("a king who leaves takes his realm along", RICH, function(match)
  local ada, bo = crown(match, "Ada", -30), crown(match, "Bo", 30)
  build(match, ada, "home", 3, 0)
  match:advance(10)
  match:leave(ada)
  match:advance(1)
  assert(#room:entities() == 1 and bo.avatar)
end)

test("everyone reads the chat", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  ada:act("say", { text = "truce?" })
  match:advance(0.1)
  assert(bo:received("said")[1].who == ada and bo:received("said")[1].text == "truce?")
end)

local BOTS = { settings = { bots = 3 }, reloads = false }

test("bots conquer before time is up", BOTS, function(match)
  repeat
    match:advance(1)
  until room.phase == "over" or room.time > 290
  assert(room.phase == "over" and #room:entities("king") == 1)
end)
