local pickups = require "lib.pickups"

local APPLE, RELIC = { name = "apple", x = 0, y = 0 }, { name = "relic", x = 0, y = 0 }

test("an item lies until it is of use, and comes back", function(match)
  local ada = match:join("Ada")
  pickups.stock { APPLE }
  match:advance(1)
  assert(#room:entities("apple") == 1)
  ada.avatar.health = 50
  match:advance(0.3)
  assert(ada.avatar.health == 60 and #room:entities("apple") == 0)
  match:reload()
  match:advance(2.5)
  assert(ada.avatar.health == 60)
  match:advance(1)
  assert(ada.avatar.health == 70)
end)

test("only an avatar takes it, and only one", function(match)
  room:spawn("crate", { health = 1 })
  pickups.stock { APPLE }
  match:advance(0.5)
  local ada, bo = match:join("Ada"), match:join("Bo")
  ada.avatar.health, bo.avatar.health, bo.avatar.x = 50, 50, 0
  match:advance(0.5)
  assert(ada.avatar.health + bo.avatar.health == 110)
end)

test("stocking again changes only what differs", function(match)
  local ada = match:join("Ada")
  pickups.stock { APPLE, RELIC, { name = "lookout", x = 1, y = 1 } }
  local apple = room:entities("apple")[1]
  match:advance(9)
  pickups.stock { APPLE, RELIC }
  assert(apple.valid and #room:entities("relic") == 0)
  ada.avatar.x = 20
  pickups.stock { RELIC }
  pickups.restock()
  assert(not apple.valid and #room:entities("relic") == 1)
end)

test("an item that a script drops works too", function(match)
  match:join("Ada")
  local relic = room:spawn("relic", {})
  match:advance(0.1)
  assert(not relic.valid)
end)
