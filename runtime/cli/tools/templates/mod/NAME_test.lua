-- `moontick test` runs these, each in a room of its own.
local health = require "lib.health"

test("a hit does more", { mode = "space", settings = { ["$NAME.factor"] = 3 } }, function(match)
  local ship = assert(match:join("Ada").avatar)
  local before = ship.health
  health.damage(ship, 1)
  expect(ship.health):to_equal(before - 3)
end)
