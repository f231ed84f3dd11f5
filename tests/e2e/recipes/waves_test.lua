test("ghouls come round the wall, and more follow once they are dead", function(match)
  local hero = match:join("Ada").avatar
  match:advance(11)
  expect(hero.health):to_be_below(100)
  expect(room:entities("ghoul")):to_have_length(2)
  for _, ghoul in ipairs(room:entities("ghoul")) do
    require("lib.health").damage(ghoul, 20)
  end
  match:advance(3.6)
  expect({ room.wave, #room:entities("ghoul") }):to_equal { 2, 4 }
end)
