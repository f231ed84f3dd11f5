local health = require "lib.health"

test("the boss gets angry at half health, and stops when it dies", function(match)
  local boss = room:entities("boss")[1]
  expect(room:entities("orb")):to_have_length(8)
  health.damage(boss, 150)
  match:advance(3.1)
  expect(room:entities("orb")):to_have_length(8 + 16 + 16)
  health.damage(boss, 150)
  match:advance(4.1)
  expect(room:entities("orb")):to_have_length(0)
end)

test("an orb hurts", function(match)
  local hero = match:join("Ada").avatar
  hero:teleport { x = 4, y = 0 }
  match:advance(1)
  expect(hero.health):to_equal(80)
end)
