test("a shove works once in three seconds", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  for _, works in ipairs { true, false, true } do
    bo.avatar:teleport { x = ada.avatar.x + 1.5, y = ada.avatar.y }
    ada:act("shove")
    match:advance(1.6)
    expect(bo.avatar.x - ada.avatar.x > 5):to_be(works)
  end
end)
