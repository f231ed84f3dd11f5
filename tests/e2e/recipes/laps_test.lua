test("a lap counts once its gates are passed in order, and the fastest is kept", function(match)
  local ada = match:join("Ada")
  local function visit(numbers, seconds)
    for _, number in ipairs(numbers) do
      ada.avatar:teleport(room:entities("gate")[number])
      match:advance(seconds)
    end
  end
  visit({ 2, 3, 1, 3 }, 0.5)
  expect(ada.best):to_be(nil)
  visit({ 2, 3, 1, 2, 3 }, 0.5)
  visit({ 1, 2, 3 }, 1)
  expect(ada.best):to_be_near(1.5, 0.05)
end)
