local health = require "lib.health"

for _, mode in ipairs { "blindspot", "space" } do
  test("in " .. mode .. ", the fallen drop a coin that pays", { mode = mode }, function(match)
    local ada, bo = match:join("Ada"), match:join("Bo")
    health.damage(bo.avatar, 1000, { attacker = ada })
    local coin = room:entities("coin")[1]
    ada.avatar.x, ada.avatar.y, ada.avatar.z = coin.x, coin.y, coin.z
    match:advance(0.3)
    expect(ada.coins):to_equal(5)
    expect(room:entities("coin")):to_have_length(0)
  end)
end
