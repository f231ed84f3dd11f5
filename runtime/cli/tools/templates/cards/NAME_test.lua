-- `moontick test` runs these, each in a room of its own.

--- Seats two players and waits for the deal. Whoever leads comes first.
local function deal(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  match:advance(3.3)
  return room.turn, room.turn == ada and bo or ada
end

test("a hand is secret", function(match)
  local first, second = deal(match)
  expect(first.hand):to_have_length(5)
  expect(first:sees(first, "hand")):to_be(true)
  expect(second:sees(first, "hand")):to_be(false)
end)

test("suit must be followed, and its highest card wins", function(match)
  local first, second = deal(match)
  first.hand = { { rank = 9, suit = "♥" } }
  second.hand = { { rank = 14, suit = "♠" }, { rank = 10, suit = "♥" } }
  first:act("play", { card = 1 })
  match:advance()
  second:act("play", { card = 1 })
  match:advance()
  expect(second:received("must_follow")):to_have_length(1)
  second:act("play", { card = 2 })
  match:advance()
  expect(second.tricks):to_equal(1)
end)

test("nobody waits for a player who is slow or gone", function(match)
  local first, second = deal(match)
  match:leave(first)
  match:advance()
  expect(room.turn):to_be(second)
  match:advance(20.1)
  expect(room.trick):to_have_length(2)
end)
