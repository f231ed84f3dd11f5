test("the board keeps the fastest run", function(match)
  local ada = match:join("Ada")
  for _, dawdle in ipairs { 1, 0.1, 2 } do
    ada:act("input", {})
    match:advance(dawdle)
    ada:act("input", { move_x = 1 })
    repeat
      match:advance()
    until ada.avatar.x == 0
  end
  match:advance(0.1)
  local rows = match:leaderboard("fastest")
  expect(rows):to_have_length(1)
  expect(rows[1].score):to_be_near(2.1, 0.1)
end)
