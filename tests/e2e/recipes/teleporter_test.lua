test("each pad leads to the other, and not back", function(match)
  local hero = match:join("Ada").avatar
  for _, trip in ipairs { { 4, -10 }, { -10, 4 } } do
    hero:teleport { x = trip[1], y = 0 }
    match:advance(0.3)
    expect({ hero.x, hero.y }):to_equal { trip[2], 3 }
  end
end)
