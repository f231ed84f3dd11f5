-- Crazy Eights: match the top card's suit or rank, or play an eight and call a suit.
-- The first to empty their hand wins. There are no entities here, only fields and packets.
require "lib.chat"
require "lib.jingles"
local bots = require "lib.bots"
local rounds = require "lib.rounds"

local settings = game.settings {
  hand_size = { default = 6, min = 1, max = 8, whole = true, doc = "Cards dealt to each player" },
  turn_time = { default = 20, min = 1, max = 600, doc = "Seconds until a turn is played for you" },
  hands_to_win = { default = 2, min = 1, max = 20, whole = true, doc = "Hands that win the match" },
  bots = { default = 0, min = 0, max = 4, whole = true, doc = "Bots that a new room starts with" },
}

local SUITS = { "♠", "♥", "♦", "♣" }
local RANKS = { "A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K" }
local WILD = "8"

---@class Card
---@field rank string
---@field suit string
---@field playable? boolean so that the page can dim the others

local MY_MOVE = "room.turn == me and not room.calling"
local MY_CALL = "room.turn == me and room.calling"

game.mode {
  title = "Crazy Eights",
  tick_rate = 10,
  max_players = 5,
  look = {
    icon = "🃏",
    color = "#e5484d",
    about = "A card game: be the first to empty your hand.",
    help = { "Match the suit or the rank, or else draw.", "An eight is wild, and calls a suit." },
    hud = { { text = "Your turn", color = "#ffd479", when = MY_MOVE } },
  },
}

-- What the players see --------------------------------------------------------------------------

local CARD = { rank = "string", suit = "string", playable = "bool" }
local INK = { by = "suit", ["♥"] = "#e5484d", ["♦"] = "#e5484d", default = "#39425a" }
local FACE = { text = "{rank}", icon = { by = "suit" }, color = INK }
local FACE_IN_HAND = { text = FACE.text, icon = FACE.icon, color = INK, when = "playable" }

game.player_fields {
  -- `visible = "owner"` is all the secrecy needed: the server never sends a hand to anyone else.
  hand = {
    fields = CARD,
    list = true,
    max = #SUITS * #RANKS,
    visible = "owner",
    show = "list",
    look = { item = FACE_IN_HAND },
  },
  cards = { type = "u8", show = "list", look = { when = "self ~= me" } },
  wins = { type = "u8", show = "score", label = "Won" },
}

-- The deck is in room.state, which no client ever gets.
game.room_fields {
  top = { fields = CARD, optional = true, show = "list", label = "Pile", look = { item = FACE } },
  suit = { type = "string", show = "hud", label = "Suit", look = { when = "room.turn" } },
  turn = { type = "player", show = "hud", label = "Turn", look = { when = "room.turn" } },
  turn_ends_at = { type = "float", show = "countdown", label = "To play" },
  calling = "bool",
}

game.packet("play", {
  from = "client",
  rate = 5,
  fields = { card = { type = "u8", source = "choice", look = { options = "me.hand" } } },
  look = { when = MY_MOVE },
})
game.packet("draw", {
  from = "client",
  rate = 5,
  bind = "space",
  label = "Draw and pass",
  look = { when = MY_MOVE },
})
game.packet("call", {
  from = "client",
  rate = 5,
  label = "Call a suit",
  fields = { suit = { type = "string", one_of = SUITS, source = "choice" } },
  look = { when = MY_CALL },
})
game.packet("moved", {
  from = "server",
  fields = { who = "player", what = "string" },
  look = { effect = "log", text = "{who} {what}" },
})
game.packet("notice", {
  from = "server",
  fields = { text = "string" },
  look = { effect = "toast", text = "{text}", sound = "refused" },
})

game.sound("lay", {
  synth = {
    { wave = "noise", seconds = 0.06, lowpass = { 5000, 800 } },
    { hz = { 190, 90 }, seconds = 0.07 },
  },
  pitch = { 0.9, 1.1 },
})
game.sound("draw", {
  synth = { wave = "noise", seconds = 0.16, attack = 0.08, lowpass = { 1500, 6000 } },
  volume = 0.5,
})
game.sound("call", { synth = { wave = "triangle", notes = "E5 G#5 B5 -", seconds = 0.06 } })
game.sound("your_turn", { synth = { notes = "A5 D6 - -", seconds = 0.08, delay = 0.25 } })
game.sound("refused", { synth = { wave = "triangle", notes = "D3 . D3", seconds = 0.06 } })

-- The deck --------------------------------------------------------------------------------------

--- Takes a random card from the deck, which the played cards refill when it runs out.
---@return Card?
local function take()
  local state = room.state
  if #state.deck == 0 then
    state.deck, state.played = state.played, {}
  end
  return #state.deck > 0 and table.remove(state.deck, math.random(#state.deck)) or nil
end

---@param player Player
---@param count integer
local function deal(player, count)
  for _ = 1, count do
    player.hand[#player.hand + 1] = take()
  end
  player.cards = #player.hand
end

--- Lays a card face up, on the one that was there.
---@param card Card
local function lay(card)
  if room.top then
    table.insert(room.state.played, { rank = room.top.rank, suit = room.top.suit })
  end
  room.top, room.suit = { rank = card.rank, suit = card.suit }, card.suit
  room:play("lay")
end

-- Turns -----------------------------------------------------------------------------------------

---@param card Card
---@return boolean
function game.rules.can_play(card)
  return card.rank == WILD or card.rank == room.top.rank or card.suit == room.suit
end

---@param player? Player nil stops play
local function give_turn(player)
  room.turn, room.calling = player, false
  room.turn_ends_at = player and room.time + settings.turn_time or 0
  for _, holder in ipairs(room:players()) do
    for _, card in ipairs(holder.hand) do
      card.playable = holder == player and game.rules.can_play(card)
    end
  end
  if player then
    player:play("your_turn")
  end
end

---@param player Player
local function pass_turn(player)
  local players = room:players()
  for _, other in ipairs(players) do
    if other.id > player.id then
      return give_turn(other)
    end
  end
  give_turn(players[1] ~= player and players[1] or nil)
end

--- Handles a move if it is the player's to make. The handler returns a reason to refuse it.
---@param packet string
---@param handler fun(player: Player, fields: table): string?
local function on_move(packet, handler)
  game.on_packet(packet, function(player, fields)
    local refusal
    if room.turn ~= player then
      refusal = "It isn't your turn"
    elseif room.calling ~= (packet == "call") then
      refusal = room.calling and "Call a suit first" or "Only an eight calls a suit"
    else
      refusal = handler(player, fields)
    end
    if refusal then
      player:send("notice", { text = refusal })
    end
  end, { id = "eights." .. packet })
end

on_move("play", function(player, packet)
  local card = player.hand[packet.card]
  if not card then
    return "You have no such card"
  elseif not game.rules.can_play(card) then
    return ("Play a %s, a %s or an eight"):format(room.suit, room.top.rank)
  end
  lay(table.remove(player.hand, packet.card))
  player.cards = #player.hand
  room:broadcast("moved", { who = player, what = "plays " .. card.rank .. card.suit })
  if #player.hand == 0 then
    rounds.finish(player)
  elseif card.rank == WILD then
    room.calling = true
  else
    pass_turn(player)
  end
end)

on_move("call", function(player, packet)
  room.suit = packet.suit
  room:broadcast("moved", { who = player, what = "calls " .. packet.suit })
  room:play("call")
  pass_turn(player)
end)

---@param player Player
local function draw(player)
  deal(player, 1)
  room:broadcast("moved", { who = player, what = "draws" })
  room:play("draw")
  pass_turn(player)
end
on_move("draw", draw)

game.every(0.5, function()
  if room.turn and room.time >= room.turn_ends_at then
    (room.calling and pass_turn or draw)(room.turn)
  end
end, { id = "eights.clock" })

-- Hands and the match ---------------------------------------------------------------------------

rounds.setup { warmup = 3, to_win = settings.hands_to_win }

game.on("rounds.match_started", function()
  for _, player in ipairs(room:players()) do
    player.wins = 0
  end
end, { id = "eights.reset" })

game.on("rounds.started", function()
  room.state.deck, room.state.played, room.top = {}, {}, nil
  for _, suit in ipairs(SUITS) do
    for _, rank in ipairs(RANKS) do
      table.insert(room.state.deck, { rank = rank, suit = suit })
    end
  end
  local players = room:players()
  for _, player in ipairs(players) do
    player.hand = {}
    deal(player, settings.hand_size)
  end
  lay(assert(take()))
  give_turn(players[math.random(#players)])
end, { id = "eights.deal" })

game.on("rounds.ended", function(winner)
  give_turn(nil)
  if winner then
    winner.wins = rounds.wins(winner)
  end
end, { id = "eights.tally" })

function game.rules.round_winner()
  if #room:players() < 2 then
    return rounds.DRAW
  end
end

game.on("join", function(player)
  if rounds.playing() then
    deal(player, settings.hand_size)
  end
end, { id = "eights.deal_in" })

game.on("leave", function(player)
  if rounds.playing() then
    table.move(player.hand, 1, #player.hand, #room.state.deck + 1, room.state.deck)
    if room.turn == player then
      pass_turn(player)
    end
  end
end, { id = "eights.fold" })

-- A bot saves its eights for last, and calls the suit of a card that it holds.
bots.think(1.2, function(player)
  if room.turn ~= player then
    return
  elseif room.calling then
    player:act("call", { suit = player.hand[math.random(#player.hand)].suit })
    return
  end
  local choice
  for position, card in ipairs(player.hand) do
    if card.playable and (not choice or card.rank ~= WILD) then
      choice = position
    end
  end
  player:act(choice and "play" or "draw", { card = choice })
end)
bots.invite(settings.bots)
