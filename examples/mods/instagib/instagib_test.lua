local health = require "lib.health"

for _, mode in ipairs { "space", "blindspot" } do
  test("in " .. mode .. ", a player's lightest hit kills", { mode = mode }, function(match)
    local ada, bo = match:join("Ada"), match:join("Bo")
    health.damage(bo.avatar, 1)
    assert(bo.avatar, "harm from the world stays as it was")
    health.damage(bo.avatar, 1, { attacker = ada })
    assert(bo.avatar == nil and ada.score == 1)
  end)
end
