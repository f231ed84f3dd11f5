-- `moontick test` runs these, each in a room of its own.

test("a newcomer is greeted", function(match)
  local ada = match:join("Ada")
  expect(ada:received("greeting")):to_equal { { name = "Ada" } }
end)

test("a bot plays", function(match)
  local bot = assert(room:add_bot())
  match:advance(1)
  expect(bot.state.seconds_played):to_be_near(1, 0.1)
end)
