local health = require "lib.health"

local STRONG = { mode = "space", settings = { ["thorns.damage"] = 3 } }

test("a hit stings the attacker, but never to death", STRONG, function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  for _, left in ipairs { 2, 1, 1 } do
    health.damage(bo.avatar, 1, { attacker = ada })
    expect(ada.avatar.health):to_equal(left)
  end
  expect(require("lib.weapons").get("laser").damage):to_equal(1)
end)
