--- Three players and a rigged table: Ada is to play on the five of spades.
local function table_for_three(match)
  local ada, bo, cy = match:join("Ada"), match:join("Bo"), match:join("Cy")
  match:advance(3.5)
  room.turn, room.top, room.suit = ada, { rank = "5", suit = "♠" }, "♠"
  ada.hand = {
    { rank = "K", suit = "♥" },
    { rank = "5", suit = "♦" },
    { rank = "2", suit = "♠" },
    { rank = "8", suit = "♣" },
  }
  return ada, bo, cy
end

--- Makes a move, and gives the last thing that the player was told.
local function move(match, player, packet, fields)
  player:act(packet, fields)
  match:advance(0.3)
  local notices = player:received("notice")
  return #notices > 0 and notices[#notices].text or nil
end

local function cards_in_play()
  local count = #room.state.deck + #room.state.played + 1
  for _, player in ipairs(room:players()) do
    count = count + #player.hand
  end
  return count
end

test("a hand is hidden from the others, and its size is not", function(match)
  local ada, bo = table_for_three(match)
  assert(ada:sees(ada, "hand") and not bo:sees(ada, "hand") and bo:sees(ada, "cards"))
end)

test("all 52 cards stay in play as people come and go", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  match:advance(3.5)
  assert(#ada.hand == 6 and bo.cards == 6 and cards_in_play() == 52 and #room:entities() == 0)
  assert(#match:join("Cy").hand == 6)
  match:leave(room.turn)
  assert(room.turn and cards_in_play() == 52)
  for _ = 1, 45 do
    move(match, room.turn, "draw")
  end
  assert(#room.state.deck == 0 and cards_in_play() == 52)
end)

test("a card must match the suit or the rank", function(match)
  local ada, bo = table_for_three(match)
  assert(move(match, ada, "play", { card = 1 }) == "Play a ♠, a 5 or an eight")
  assert(move(match, ada, "play", { card = 9 }) == "You have no such card")
  move(match, ada, "play", { card = 2 })
  assert(room.suit == "♦" and room.turn == bo and ada.cards == 3)
  assert(move(match, ada, "draw") == "It isn't your turn")
end)

test("an eight is wild, and calls a suit", function(match)
  local ada, bo = table_for_three(match)
  assert(move(match, ada, "call", { suit = "♥" }) == "Only an eight calls a suit")
  move(match, ada, "play", { card = 4 })
  assert(move(match, ada, "draw") == "Call a suit first")
  move(match, ada, "call", { suit = "♥" })
  assert(room.suit == "♥" and room.turn == bo)
end)

test("a slow player draws", function(match)
  local ada, bo = table_for_three(match)
  match:advance(20.5)
  assert(#ada.hand == 5 and room.turn == bo)
end)

test("an empty hand wins", { settings = { hands_to_win = 1 } }, function(match)
  local ada = table_for_three(match)
  ada.hand = { { rank = "8", suit = "♦" } }
  match:reload()
  move(match, ada, "play", { card = 1 })
  assert(room.banner == "Ada wins the match" and ada.wins == 1 and room.turn == nil)
end)

local BOTS = { settings = { bots = 3 }, reloads = false }

test("bots play a match to its end", BOTS, function(match)
  repeat
    match:advance(1)
  until room.phase == "over" or room.time > 900
  assert(room.phase == "over" and cards_in_play() == 52)
end)

test("all hear a move, and only the next player their turn", function(match)
  local ada, bo, cy = table_for_three(match)
  local function last_heard(player)
    local sounds = player:received("mt.play")
    return sounds[#sounds].sound
  end
  move(match, ada, "play", { card = 2 })
  assert(last_heard(bo) == "your_turn" and last_heard(cy) == "lay")
end)
