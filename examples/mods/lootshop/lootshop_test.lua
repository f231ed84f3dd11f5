test("a heal costs its price, and only when it is needed", { mode = "blindspot" }, function(match)
  local ada = match:join("Ada")
  local function buy(coins, left)
    ada.coins, ada.avatar.health = coins, left
    ada:act("buy_heal")
    match:advance(0.6)
    return { ada.coins, ada.avatar.health }
  end
  expect(buy(9, 40)):to_equal { 9, 40 }
  expect(buy(12, 40)):to_equal { 2, 100 }
  expect(buy(12, 100)):to_equal { 12, 100 }
end)
