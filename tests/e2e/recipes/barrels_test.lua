test("one shot sets off the row, which hurts only those beside it", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  bo.avatar:teleport { x = 14, y = 0 }
  match:advance(0.5)
  ada:act("fire")
  match:advance(0.2)
  expect(room:entities("barrel")):to_have_length(0)
  expect(ada:received("boom")):to_have_length(3)
  expect({ ada.avatar.health, bo.avatar.health }):to_equal { 100, 40 }
end)
