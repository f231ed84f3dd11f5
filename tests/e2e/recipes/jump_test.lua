test("a second jump goes higher, and a third does nothing", function(match)
  local ada, heights = match:join("Ada"), {}
  for jumps = 1, 3 do
    heights[jumps] = 0
    for tick = 0, 89 do
      ada:act("input", { jump = tick % 20 == 5 and tick < jumps * 20 })
      match:advance()
      heights[jumps] = math.max(heights[jumps], ada.avatar.y)
    end
  end
  expect(heights[1]):to_be_near(2.5, 0.2)
  expect(heights[2]):to_be_near(5, 0.4)
  expect(heights[3]):to_be_near(heights[2])
end)
