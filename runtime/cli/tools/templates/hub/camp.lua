-- The camp: players form parties, buy boots, and take the portal to a cave.
local bots = require "lib.bots"
local party = require "lib.party"
local ui = require "lib.ui"
require "lib.chat"
require "lib.party.screen" -- P opens it, to invite a friend or a bot

local MODE = "$NAME" -- the name of this folder
local BEST_BOOTS = 5

game.map("camp", {
  bounds = { min = { x = -14, y = -9 }, max = { x = 14, y = 9 } },
  look = { ground = "#2f5d3f" },
})
game.entity("shop", {
  body = "trigger",
  radius = 1.3,
  look = { shape = "house", color = "orange", label = "The shop" },
})

game.on("start", function()
  room:spawn("shop", { x = -8 })
  room:spawn("portal", { x = 8 })
end)

game.on("join", function(player, data)
  if data.news then -- they are back from a cave
    player:send("news", { text = data.news })
  end
end)

game.on("touch", function(hero, place)
  local player = hero.owner
  if not player or hero.kind ~= "hero" or player.is_bot then
    return
  elseif place.kind == "shop" then
    player:open("shop")
  elseif place.kind == "portal" and not player.travelling then
    -- `private` opens a new room that only this party enters.
    room:travel(
      party.members(player),
      { mode = MODE, private = true, settings = { in_cave = true } }
    )
  end
end)

-- The shop ---------------------------------------------------------------------------------------

---@param player Player
---@return integer
local function price(player)
  return 5 * (player.profile.boots + 1)
end

---@param player Player
---@return boolean
local function can_buy(player)
  return player.profile.boots < BEST_BOOTS and player.profile.gems >= price(player)
end

-- A screen is a function that says what one player sees. It is called again as things change.
game.screen("shop", { modal = true }, function(player)
  return ui.dialog {
    title = ("Your boots: level %d of %d"):format(player.profile.boots, BEST_BOOTS),
    text = ("Faster ones cost %d gems. You have %d."):format(price(player), player.profile.gems),
    ui.action("Buy", "buy", {}, { disabled = not can_buy(player) }),
  }
end)

-- A client can send a packet even though its button is disabled, so the handler checks too.
game.packet("buy", { screen = "shop" })
game.on_packet("buy", function(player)
  if can_buy(player) then
    player.profile.gems = player.profile.gems - price(player)
    player.profile.boots = player.profile.boots + 1
    player:play("gem")
  end
end)

-- Bots stroll about until someone invites them.
bots.think(1, function(player)
  local me = assert(player.avatar)
  local x, y = math.random(-6, 6) - me.x, math.random(-6, 6) - me.y
  player:act("input", { move_x = x / 20, move_y = y / 20 })
end)
