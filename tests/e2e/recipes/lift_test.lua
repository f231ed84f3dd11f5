test("the lift carries a hero up and down", function(match)
  local hero = match:join("Ada").avatar
  match:advance(3.8)
  expect(hero.y):to_be_near(7.7, 0.1)
  match:advance(4)
  expect(hero.y):to_be_near(-0.3, 0.1)
end)
