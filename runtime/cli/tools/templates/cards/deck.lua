-- The 52 cards, and how the page draws one.
local deck = {}

---@class PlayingCard
---@field rank integer from 2 to 14, which is the ace
---@field suit string

local SUITS = { "♠", "♥", "♦", "♣" }
local RANKS = { "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A" }

-- `by` chooses a value by one of the card's fields.
deck.FACE = {
  text = { by = "rank", values = RANKS },
  icon = { by = "suit" },
  color = { by = "suit", ["♥"] = "#e5484d", ["♦"] = "#e5484d", default = "#39425a" },
}

---@return PlayingCard[]
function deck.shuffled()
  local cards = {}
  for _, suit in ipairs(SUITS) do
    for rank = 2, #RANKS do
      table.insert(cards, math.random(#cards + 1), { rank = rank, suit = suit })
    end
  end
  return cards
end

--- Takes a hand off the top of the cards, and sorts it.
---@param cards PlayingCard[]
---@param count integer
---@return PlayingCard[]
function deck.deal(cards, count)
  local hand = {}
  for position = 1, count do
    hand[position] = table.remove(cards)
  end
  table.sort(hand, function(a, b)
    return a.suit < b.suit or a.suit == b.suit and a.rank < b.rank
  end)
  return hand
end

---@param hand PlayingCard[]
---@param suit string
---@return boolean
function deck.has_suit(hand, suit)
  for _, card in ipairs(hand) do
    if card.suit == suit then
      return true
    end
  end
  return false
end

return deck
