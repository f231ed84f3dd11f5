test("blocks keep to the grid and the field, and leave a way across", function(match)
  local ada = match:join("Ada")
  for _, at in ipairs { { 0.4, 1.6 }, { -0.9, 2.2 }, { 0, 0 }, { 0, -2 }, { 50, 0 } } do
    ada:act("build", { at = { x = at[1], y = at[2] } })
    match:advance(0.3)
  end
  local places = {}
  for _, block in ipairs(room:entities("block")) do
    table.insert(places, { block.x, block.y })
  end
  expect(places):to_equal { { 0, 2 }, { 0, 0 } }
end)
