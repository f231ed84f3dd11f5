-- A card game of tricks. Each player lays one card, and the highest in the first card's suit takes
-- them all. There are no entities here, so the page draws a card table.
-- While `moontick run` is going, every save changes the live match. Try the rule `beats` first.
local bots = require "lib.bots"
local deck = require "deck"

-- Each setting also gets a slider in the console.
local settings = game.settings {
  hand_size = { default = 5, min = 1, max = 10, whole = true, doc = "Cards dealt to each player" },
  turn_time = { default = 20, min = 1, max = 600, doc = "Seconds until a card is played for you" },
}

game.mode {
  title = "$TITLE",
  tick_rate = 10,
  max_players = 5,
  look = {
    about = "Take the most tricks.",
    help = { "Follow the first card's suit if you can.", "The highest card of that suit wins." },
    hud = { { text = "Your turn", color = "gold", when = "room.turn == me" } },
  },
}

-- What the players see ---------------------------------------------------------------------------

local CARD = { rank = "u8", suit = "string" }

game.player_fields {
  -- With `visible = "owner"`, the server never sends a hand to anyone else.
  hand = {
    fields = CARD,
    list = true,
    visible = "owner",
    show = "list",
    look = { item = deck.FACE },
  },
  tricks = { type = "u8", show = "score" },
}

game.room_fields {
  trick = { fields = CARD, list = true, show = "list", look = { item = deck.FACE } },
  turn = { type = "player", show = "hud", look = { when = "room.turn" } },
  turn_ends_at = { type = "float", show = "countdown", label = "To play" },
  news = { type = "string", show = "hud", label = "" },
}

game.sound("card", { synth = { wave = "noise", seconds = 0.06, lowpass = 3000 } })

-- The rules --------------------------------------------------------------------------------------

--- A player must follow the suit of the trick's first card, if they can.
---@param player Player
---@param card PlayingCard
---@return boolean
function game.rules.can_play(player, card)
  local first = room.trick[1]
  return not first or card.suit == first.suit or not deck.has_suit(player.hand, first.suit)
end

--- Does this card beat the best so far?
---@param card PlayingCard
---@param best PlayingCard
---@return boolean
function game.rules.beats(card, best)
  return card.suit == best.suit and card.rank > best.rank
end

--- Where in their hand a player has some card that they may play.
---@param player Player
---@return integer
local function any_card(player)
  local allowed = {}
  for position, card in ipairs(player.hand) do
    if game.rules.can_play(player, card) then
      table.insert(allowed, position)
    end
  end
  return allowed[math.random(#allowed)]
end

-- Playing a card ---------------------------------------------------------------------------------

-- A packet is a message. The page sends this one when a card is clicked, with its place in the hand.
game.packet("play", {
  rate = 5,
  fields = { card = { type = "u8", source = "choice", look = { options = "me.hand" } } },
  look = { when = "room.turn == me" },
})
game.packet("must_follow", { from = "server", look = { effect = "toast", text = "Follow suit" } })

-- A client can send anything, so the server checks the turn and the card.
game.on_packet("play", function(player, packet)
  local card = player.hand[packet.card]
  if room.turn ~= player or not card then
    return
  elseif game.rules.can_play(player, card) then
    game.emit("cards.chosen", packet.card)
  else
    player:send("must_follow")
  end
end)

game.on("leave", function(player)
  if room.turn == player then
    game.emit("cards.chosen", any_card(player)) -- so that nobody waits for them
  end
end)

bots.think(1, function(player)
  if room.turn == player then
    player:act("play", { card = any_card(player) })
  end
end)

-- The course of the game -------------------------------------------------------------------------

-- A task is a function that can wait. This one plays a trick, and returns the seat that took it.
game.task("trick", function(seats, leader)
  local best, winner = nil, leader
  for step = 0, #seats - 1 do
    local seat = (leader - 1 + step) % #seats + 1
    local player = seats[seat]
    if player.valid then -- they may have left
      room.turn, room.turn_ends_at = player, room.time + settings.turn_time
      local position = wait_for("cards.chosen", { timeout = settings.turn_time })
      local card = table.remove(player.hand, position or any_card(player))
      table.insert(room.trick, card)
      room:play("card")
      if not best or game.rules.beats(card, best) then
        best, winner = card, seat
      end
    end
  end
  room.turn, room.turn_ends_at = nil, 0
  local taker = seats[winner]
  if taker.valid then
    taker.tricks, room.news = taker.tricks + 1, taker.name .. " takes the trick"
  end
  wait(2, "look at the trick")
  room.trick, room.news = {}, ""
  return winner
end)

-- Whoever joins in the middle of a hand is dealt into the next.
game.task("hand", function()
  local seats, cards, size = room:players(), deck.shuffled(), settings.hand_size
  for _, player in ipairs(seats) do
    player.hand, player.tricks = deck.deal(cards, size), 0
  end
  room.news = ""
  local leader = math.random(#seats)
  for _ = 1, size do
    leader = wait_task("trick", seats, leader)
  end
end)

game.task("evening", function()
  while true do
    while #room:players() < 2 do
      room.news = "Needs another player"
      wait(0.1, "gather")
    end
    room.news = "Dealing"
    wait(3, "shuffle")
    if #room:players() >= 2 then
      wait_task("hand")
    end
  end
end)

game.on("start", function()
  room:run("evening")
end)
