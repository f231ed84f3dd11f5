test("a player buys what they can afford, and only at the stall", function(match)
  local ada = match:join("Ada")
  ada.avatar:teleport { x = 5, y = 0 }
  match:advance(0.1)
  ada:click("shop", "sword: 40 gold")
  ada:act("buy", { item = "sword" })
  ada:act("buy", { item = "moon" })
  match:advance(0.1)
  ada.avatar:teleport { x = 0, y = 0 }
  match:advance(0.1)
  ada:act("buy", { item = "potion" })
  match:advance(0.1)
  expect({ ada.gold, ada.bag }):to_equal { 10, { "sword" } }
end)

test("a player may leave at the stall", function(match)
  local ada = match:join("Ada")
  ada.avatar:teleport { x = 5, y = 0 }
  match:advance(0.1)
  match:leave(ada)
  match:advance(0.1)
  expect(room:entities("hero")):to_have_length(0)
end)
