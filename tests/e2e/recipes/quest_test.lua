test("the witch pays for three herbs, and only the one who picked them", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  local goals = {}
  for step, kind in ipairs { "witch", "herb", "herb", "herb", "witch" } do
    ada.avatar:teleport(room:entities(kind)[1])
    match:advance()
    goals[step] = ada.goal
  end
  expect(goals[2]):to_equal("Herbs to pick: 2")
  expect(goals[4]):to_equal("Go back to the witch")
  expect({ ada.gold, bo.gold, bo.goal }):to_equal { 50, 0, "Find the witch" }
end)
