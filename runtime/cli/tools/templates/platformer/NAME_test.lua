-- `moontick test` runs these, each in a room of its own.
local level = require "level"

test("a hero jumps, and lands again", function(match)
  local ada = match:join("Ada")
  match:advance(0.2)
  local ground = ada.avatar.y
  ada:act("input", { jump = true })
  match:advance(0.3)
  expect(ada.avatar.y):to_be_above(ground + 2)
  match:advance(0.6)
  expect(ada.avatar.y):to_be_near(ground)
end)

test("a coin scores, and spikes send a hero back", function(match)
  local ada = match:join("Ada")
  ada.avatar:teleport(room:entities("coin")[1])
  match:advance(0.1)
  expect(ada.score):to_equal(1)
  ada.avatar:teleport(room:entities("spikes")[1])
  match:advance(0.1)
  expect(ada.avatar.x):to_be_near(level.start.x)
end)

test("a bot reaches the flag", { settings = { prize = 100 }, reloads = false }, function(match)
  local bot = assert(room:add_bot())
  match:advance(30)
  expect(bot.score):to_be_above(99)
end)
