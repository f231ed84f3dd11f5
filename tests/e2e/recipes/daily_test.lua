test("there is one gift a day", function(match)
  match:leave(match:join("Ada"))
  local ada = match:join("Ada")
  expect(ada.gold):to_equal(10)
end)

test("a streak grows for a week, and a missed day ends it", function(match)
  local today = room.date // 86400
  local function gift(name, days_ago, streak)
    local player = match:join(name, nil, { last_day = today - days_ago, streak = streak, gold = 0 })
    return player:received("reward")[1].gold
  end
  expect({ gift("Ada", 1, 2), gift("Bo", 1, 30), gift("Cy", 2, 5) }):to_equal { 30, 70, 10 }
end)
