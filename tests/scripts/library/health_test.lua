local health = require "lib.health"

test("damage is rounded, and never more than is left", function(match)
  local ada, crate = match:join("Ada"), room:spawn("crate", { y = 9 })
  assert(health.damage(crate, 10.6) == 11 and crate.health == 89)
  assert(health.damage(crate, 0.4) == 0 and health.damage(crate, -5) == 0)
  match:advance(0.1)
  assert(health.damage(crate, math.huge) == 89 and not crate.valid)
  match:advance(0.1)
  assert(ada:received("destroyed")[1].at.y == 9)
end)

test("nothing happens to what is missing, gone, or has no health", function()
  local crate = room:spawn("crate", {})
  crate:destroy()
  assert(health.damage(nil, 5) == 0 and health.damage(crate, 5) == 0 and health.heal(crate, 5) == 0)
  assert(health.damage(room:spawn("rock", {}), 5) == 0)
end)

test("healing stops at full", function()
  local crate = room:spawn("crate", { health = 70 })
  assert(health.heal(crate, 20) == 20 and health.heal(crate, 20) == 10)
  assert(health.heal(crate, 20) == 0 and crate.health == health.full(crate))
end)

test("the rules decide who is hurt, and how much", function(match)
  local ada = match:join("Ada")
  assert(health.damage(ada.avatar, 10, { attacker = ada }) == 0)
  ada.avatar.state.weakness = 3
  assert(health.damage(ada.avatar, 10) == 30)
end)

test("a handler of health.hurt can prevent the death", function()
  local crate = room:spawn("crate", {})
  crate.state.immortal = true
  health.damage(crate, 500)
  assert(health.alive(crate))
end)

test("an attacker who has left gets no credit", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  match:leave(ada)
  health.damage(bo.avatar, 100, { attacker = ada })
  match:advance(0.1)
  assert(bo:received("perished")[1].victim == bo)
end)
