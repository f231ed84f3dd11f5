local ui = require "lib.ui"

local function visit(match, player, place)
  player.avatar:teleport(room:entities(place)[1])
  match:advance(0.1)
end

local function press(match, player, ...)
  player:click(...)
  match:advance()
end

--- Goes down as the leader, and gives them and their run.
local function descend(match, player)
  visit(match, player, "stairs")
  press(match, player, "stairs", "Depth 1")
  match:advance(1.5)
  return match:follow(player)
end

test("what is bought can be worn, and neither gold nor items come from nowhere", function(match)
  local ada = match:join("Ada")
  visit(match, ada, "merchant")
  press(match, ada, "merchant", "Buy Leather coat")
  for _, item in ipairs { "leather", "moonblade", "nothing" } do
    ada:act("buy", { item = item })
  end
  ada:act("sell", { item = "mail" })
  press(match, ada, "merchant", "Sell for 5")
  ada:open("bag")
  press(match, ada, "bag", "Equip")
  expect(ada.profile.bag):to_equal { "potion" }
  assert(ada.gold == 25 and ada.avatar.health == 130)
  match:leave(ada)
  expect(match:join("Ada").avatar.health):to_equal(130)
end)

test("a party goes down alone, under its leader, and comes back as a party", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  require("lib.party").add(ada, bo)
  assert(not match:open("delve", { settings = { depth = 1 } }).room.joinable)
  visit(match, bo, "stairs")
  assert(not ui.find(bo:screen("stairs"), "Depth 1"))
  local _, run = descend(match, ada)
  assert(#run.room:players() == 3 and select(2, match:follow("Bo")) == run)
  assert(select(2, descend(match, match:join("Cy"))) ~= run)
  for _, hero in ipairs(run.room:entities("hero")) do
    run:require("lib.health").damage(hero, 100)
  end
  match:advance(7.5)
  expect(match:follow("Bo").party_leader):to_be((match:follow("Ada")))
  assert(#room:players() == 2 and match:follow("Ada").profile.deepest == 0)
end)

test(
  "a newcomer with two bots can slay the lich, and keeps the loot",
  { reloads = false },
  function(match)
    local ada, run = descend(match, match:join("Ada"))
    local goals, memory = {}, {}
    while ada.valid and room.time < 240 do
      goals[run.room.goal] = true
      run:require("ally")(ada, memory)
      match:advance(0.15)
    end
    assert(goals["Wave 2 of 2"] and goals["The lich calls the dead"] and goals["The lich rages"])
    local home = match:follow("Ada")
    assert(home.profile.deepest == 1 and home.gold > 150 and #match:leaderboard("fastest") == 1)
    expect(home.profile.bag):to_contain("moonblade")
  end
)

test(
  "monsters find their way round walls",
  { settings = { depth = 2, heroes = 1 } },
  function(match)
    local ada = match:join("Ada")
    ada.avatar:teleport { x = 20, y = 10 }
    match:advance(1.1)
    ada.avatar:teleport { x = 8, y = 13 }
    match:advance(8)
    expect(ada:received("wound")[1].amount):to_equal(11)
  end
)
