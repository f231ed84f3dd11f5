local health = require "lib.health"
local respawn = require "lib.respawn"

test("the dead return where the rule says", function(match)
  local ada = match:join("Ada")
  ada.state.spawn_x = 77
  health.damage(ada.avatar, 100)
  assert(#respawn.living() == 0)
  match:advance(2.05)
  assert(ada.avatar.x == 77 and respawn.living()[1] == ada)
end)

test("the camera stays with the killer through the killer's own death", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  bo.state.benched = true
  health.damage(bo.avatar, 100, { attacker = ada })
  health.damage(ada.avatar, 100)
  match:advance(0.5)
  assert(bo.camera.x == 10)
  match:advance(2)
  assert(bo.avatar == nil and bo.camera == ada.avatar)
end)

test("a fresh start replaces avatars and cancels countdowns", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  local old = ada.avatar
  health.damage(bo.avatar, 100)
  respawn.everyone()
  local new = bo.avatar
  match:advance(3)
  assert(not old.valid and bo.avatar == new and #room:entities("pawn") == 2)
end)
