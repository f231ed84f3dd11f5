test("the turret shoots once a second at whoever is in range", function(match)
  local hero = match:join("Ada").avatar
  match:advance(1)
  expect(hero.health):to_equal(100)
  hero:teleport { x = 10, y = 5 }
  match:advance(1.5)
  expect(hero.health):to_equal(80)
end)
