test("each player has one vote, and the most win", function(match)
  local ada = match:join("Ada")
  for _ = 1, 3 do
    ada:act("vote", { map = "meadow" })
  end
  match:join("Bo"):act("vote", { map = "desert" })
  match:join("Cy"):act("vote", { map = "desert" })
  match:advance(20.1)
  expect({ room.map, ada.vote }):to_equal { "desert", "" }
end)
