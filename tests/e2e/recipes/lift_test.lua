test("the lift carries a hero up and down, and fetches one who came late", function(match)
  local hero = match:join("Ada").avatar
  match:advance(3.8)
  expect(hero.y):to_be_near(7.7, 0.1)
  local late = match:join("Bo").avatar
  match:advance(5)
  expect(hero.y):to_be_near(-1.5, 0.1)
  match:advance(4)
  expect(late.y):to_be_near(7.7, 0.1)
end)
