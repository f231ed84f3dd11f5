local bots = require "lib.bots"

test("bots are invited, and think at their pace", { settings = { bots = 3 } }, function(match)
  match:advance(10)
  assert(#room:players() == 3)
  for _, bot in ipairs(room:players()) do
    assert(bots.memory(bot).thoughts >= 38 and bots.memory(bot).thoughts <= 40)
  end
end)

test("the nearest is the nearest wanted one", function(match)
  local ada = match:join("Ada")
  room:spawn("rock", { x = 1 })
  room:spawn("crate", { x = 9 })
  local crate = room:spawn("crate", { x = 3, z = 4 })
  match:advance(0.1)
  local found, distance = bots.nearest(ada, function(entity)
    return entity.kind ~= "rock"
  end)
  assert(found == crate and distance == 5)
  assert(bots.nearest(ada, function() end) == nil)
end)

test("aim leads a target, and turns no faster than allowed", function()
  assert(bots.lead(room:spawn("ball", { x = 1, vx = 4 }), 0.5).x == 3)
  local angle, arrived = bots.swing(3, -2, 0.5, 0)
  assert(math.abs(angle - (3.5 - 2 * math.pi)) < 1e-9 and not arrived)
  assert(select(2, bots.swing(1, 1.4, 0.5, 0)))
end)
