-- `moontick test` runs these, each in a room of its own.

test("a coin scores, and is gone", { settings = { worth = 5 } }, function(match)
  local ada = match:join("Ada")
  local coin = room:spawn("coin", { x = ada.avatar.x, y = ada.avatar.y })
  match:advance(0.1)
  expect(ada.score):to_equal(5)
  expect(coin.valid):to_equal(false)
end)

test("a bot finds coins", function(match)
  local bot = assert(room:add_bot())
  match:advance(10)
  expect(bot.score):to_be_above(0)
end)
