test("a second pepper starts the five seconds again", function(match)
  local hero = match:join("Ada").avatar
  for _, x in ipairs { 4, -4 } do
    hero:teleport { x = x, y = 0 }
    match:advance(4)
    expect(hero.speed):to_equal(12)
  end
  match:advance(1.5)
  expect(hero.speed):to_equal(6)
end)
