local rating = require "lib.rating"

test("the worked example of Glickman's paper", function()
  local new = rating.update(rating.new(1500, 200, 0.06), {
    { opponent = rating.new(1400, 30), score = 1 },
    { opponent = rating.new(1550, 100), score = 0 },
    { opponent = rating.new(1700, 300), score = 0 },
  })
  -- The paper rounds the rating to -0.2069 on its own scale, and converts that to 1464.06.
  local scaled = tonumber(("%.4f"):format((new.rating - 1500) / 173.7178))
  expect(scaled):to_equal(-0.2069)
  expect(("%.2f"):format(173.7178 * scaled + 1500)):to_equal("1464.06")
  expect(new.rating):to_be_near(1464.0507, 0.0001)
  expect(new.deviation):to_be_near(151.52, 0.005)
  expect(new.volatility):to_be_near(0.05999, 0.00001)
end)

test("a period with no games only widens the deviation, and never past a newcomer's", function()
  local rested = rating.update(rating.new(1600, 200), {})
  assert(rested.rating == 1600 and rested.volatility == 0.06)
  expect(rested.deviation):to_be_near(200.2714, 0.001)
  expect(rating.update(rating.new(), {}).deviation):to_equal(350)
end)

test("an upset raises volatility, and no gap is too large to rate", function()
  for _, gap in ipairs { 800, 1e5 } do
    local upset = { opponent = rating.new(1500 + gap, 30), score = 1 }
    local new = rating.update(rating.new(1500, 50), { upset, upset, upset })
    assert(new.rating > 1500 and new.rating < 1600 and new.volatility > 0.06)
  end
  expect(function()
    rating.update(rating.new(), { { opponent = rating.new(), score = 3 } })
  end):to_fail("score = 1, 0.5 or 0")
end)

test("a match moves each player by their team's result, and it lasts", function(match)
  local ada, bo = match:join("Ada", nil, { rating = rating.new(1700, 80) }), match:join("Bo")
  local cy, di = match:join("Cy", nil, { rating = rating.new(1600) }), match:join("Di")
  rating.record({ { ada, bo }, { cy, di, room:add_bot() } }, { 3, 1 })
  local gain = rating.of(bo).rating - 1500
  assert(rating.of(ada).rating > 1700 and rating.of(ada).rating - 1700 < gain / 5)
  expect(rating.of(cy).rating - 1600):to_be_near(rating.of(di).rating - 1500)
  assert(rating.of(di).rating < 1500 and rating.chance(rating.of(bo), rating.of(di)) > 0.5)
  match:leave(bo)
  expect(rating.of(match:join("Bo")).rating):to_be_near(1500 + gain)
end)

test("a draw between equals changes only certainty, which fades with the weeks", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  rating.record({ ada, bo }, { 2, 2 })
  local fresh = rating.of(ada)
  assert(fresh.rating == 1500 and fresh.deviation < 300)
  ada.profile.rating.date = room.date - 50 * 7 * 86400
  expect(rating.of(ada).deviation ^ 2 - fresh.deviation ^ 2):to_be_near(50 * 10.423 ^ 2, 5)
end)
