test("only its owner sees a hero in the bush", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  for _, x in ipairs { 0, 5, 0 } do
    ada.avatar:teleport { x = x, y = 0 }
    match:advance(0.3)
    expect({ ada:sees(ada.avatar), bo:sees(ada.avatar) }):to_equal { true, x == 0 }
  end
end)
