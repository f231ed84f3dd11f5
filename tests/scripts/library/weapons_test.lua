local weapons = require "lib.weapons"

--- Ada at the origin with a weapon, facing Bo at x = 10.
local function armed(match, weapon)
  local ada, bo = match:join("Ada"), match:join("Bo")
  ada:act("equip_" .. weapon)
  match:advance(0.1)
  return ada.avatar, bo.avatar, ada
end

test("defining a weapon again changes only what is given", function()
  assert(weapons.get("pistol").damage == 10 and weapons.get("pistol").magazine == 2)
  assert(select(2, pcall(weapons.get, "pistl")):find('did you mean "pistol"'))
end)

test("the cooldown is exact, and switching doesn't dodge it", function(match)
  local ada, bo = armed(match, "pistol")
  assert(weapons.fire(ada) and bo.health == 90)
  match:advance(0.2)
  weapons.equip(ada, "beam")
  assert(not weapons.fire(ada))
  match:advance(0.05)
  assert(weapons.fire(ada))
end)

test("ammunition runs out, and can be resupplied", function(match)
  local ada, bo = armed(match, "pistol")
  assert(ada.ammo == 2 and ada.spare == 3 and not weapons.resupply(ada))
  for _ = 1, 40 do
    weapons.fire(ada)
    match:advance(0.25)
  end
  assert(bo.health == 50 and ada.ammo == 0 and ada.spare == 0 and not weapons.reload(ada))
  assert(weapons.resupply(ada) and weapons.reload(ada))
  match:reload()
  match:advance(1.05)
  assert(ada.ammo == 2 and ada.spare == 1)
end)

test("switching abandons a reload, and each weapon keeps its rounds", function(match)
  local ada = armed(match, "pistol")
  weapons.fire(ada)
  assert(weapons.reload(ada) and ada.reloaded_at > room.time)
  weapons.equip(ada, "beam")
  weapons.equip(ada, "pistol")
  match:advance(2)
  assert(ada.ammo == 1 and ada.reloaded_at == 0)
end)

test("dying in mid-reload is harmless", function(match)
  local ada = armed(match, "pistol")
  weapons.fire(ada)
  weapons.reload(ada)
  ada:destroy()
  match:advance(2)
  assert(not weapons.fire(ada))
end)

test("energy is spent and refills", function(match)
  local ada = armed(match, "beam")
  assert(weapons.fire(ada) and weapons.fire(ada) and not weapons.fire(ada))
  match:advance(1)
  assert(ada.energy == 30)
end)

test("pellets fan out within the spread", function(match)
  local ada, _, player = armed(match, "fan")
  weapons.fire(ada)
  match:advance(0.1)
  local least, most = 0, 0
  for _, shot in ipairs(player:received("shot")) do
    local angle = math.atan(shot.to.y, shot.to.x)
    least, most = math.min(least, angle), math.max(most, angle)
  end
  assert(#player:received("shot") == 20)
  assert(least >= -0.2 and least < -0.1 and most > 0.1 and most <= 0.2)
end)

test("splash falls off, and a wall is cover", function(match)
  local ada = armed(match, "bomb")
  local near, behind = room:spawn("crate", { x = 2.5, y = 49.4 }), room:spawn("crate", { y = 52 })
  weapons.fire(ada, { at = { x = 0, y = 50 } })
  assert(near.health == 61 and behind.health == 100)
end)

test("charge sets a projectile's speed", function(match)
  local _, bo, player = armed(match, "sling")
  player:act("fire", { charge = 0.25 })
  match:advance(0.1)
  assert(room:entities("ball")[1].vx == 15 and bo.health == 100)
  match:advance(0.7)
  assert(bo.health == 70)
end)

test("a projectile outlives its owner and a reload", function(match)
  local ada, bo, player = armed(match, "sling")
  weapons.fire(ada)
  match:leave(player)
  match:reload()
  match:advance(1)
  assert(bo.health == 70)
end)

test("a turret shoots past its own body", function(match)
  local bo = match:join("Bo").avatar
  assert(weapons.fire(room:spawn("turret", { y = 8 }), { at = bo }))
  match:advance(0.5)
  assert(bo.health == 70)
end)

test("a ray passes through what its weapon doesn't hit, but not through a wall", function(match)
  local turret = room:spawn("turret", {})
  room:spawn("rock", { y = 3 })
  local near, far = room:spawn("crate", { y = 6 }), room:spawn("crate", { y = 55 })
  weapons.equip(turret, "sieve")
  assert(weapons.fire(turret, { at = near }) and near.health == 95)
  turret:teleport { x = 0, y = 45 }
  match:advance(1)
  assert(weapons.fire(turret, { at = far }) and far.health == 100)
end)

test("a player can't take up a weapon that their kind doesn't carry", function(match)
  local ada = match:join("Ada")
  ada.avatar = room:spawn("turret", { y = 8 })
  ada:act("equip_bomb")
  match:advance(0.1)
  assert(ada.avatar.weapon == "sling")
end)
