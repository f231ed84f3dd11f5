test("a team scores only while it is alone in the zone", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  match:advance(1.1)
  ada.avatar:teleport { x = 8, y = 1 }
  match:advance(2)
  bo.avatar:teleport { x = 8, y = -1 }
  match:advance(2)
  expect({ room[ada.team .. "_score"], room[bo.team .. "_score"] }):to_equal { 2, 0 }
end)
