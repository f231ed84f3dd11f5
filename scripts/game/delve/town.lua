-- The town: parties form here, shop, and take the stairs.
local bag = require "bag"
local party = require "lib.party"
local tiled = require "lib.tiled"
local ui = require "lib.ui"
require "lib.chat"
require "lib.party.screen"

tiled.load("town", "town.tmx", { look = { outside = "#1d3a2c" } })
game.mode { look = { music = "town", aim = false, minimap = false } }
game.entity("merchant", { radius = 0.9, look = { sprite = "merchant", label = "Shop" } })
game.entity("stairs", { radius = 1.4, look = { sprite = "stairs", label = "The crypt" } })
game.entity("hero", { body = "trigger" })

game.on("start", function()
  for _, kind in ipairs { "merchant", "stairs" } do
    room:spawn(kind, { x = tiled.object(kind).x, y = tiled.object(kind).y })
  end
end, { id = "delve.town" })

game.on("touch", function(place, hero)
  if hero.kind == "hero" and place.kind ~= "hero" and not hero.owner.is_bot then
    hero.owner:open(place.kind)
  end
end, { id = "delve.visit" })

game.screen("merchant", { modal = true }, function(player)
  local wares = {}
  for name, item in pairs(bag.ITEMS) do
    local disabled = player.gold < (item.price or 0) or #player.profile.bag >= bag.SIZE
    local buy = ui.action("Buy " .. item.title, "buy", { item = name }, { disabled = disabled })
    wares[#wares + 1] = item.price and bag.slot(name, buy, item.price .. " g")
  end
  return ui.panel {
    title = ("Shop: you have %d gold"):format(player.gold),
    ui.grid { id = "wares", columns = 6, wares },
    ui.text { "Your bag", style = "muted" },
    bag.grid(player, "sell", function(item)
      return "Sell for " .. item.worth
    end),
  }
end)

game.packet("buy", { screen = "merchant", fields = { item = "string" } })
game.on_packet("buy", function(player, packet)
  local price = (bag.ITEMS[packet.item] or {}).price
  if price and price <= player.gold and #player.profile.bag < bag.SIZE then
    bag.pay(player, -price)
    table.insert(player.profile.bag, packet.item)
    player:play("coin")
  end
end, { id = "delve.buy" })

game.packet("sell", { screen = "merchant", fields = { item = "string" } })
game.on_packet("sell", function(player, packet)
  if bag.take(player, packet.item) then
    bag.pay(player, bag.ITEMS[packet.item].worth)
    player:play("coin")
  end
end, { id = "delve.sell" })

game.screen("stairs", { modal = true }, function(player)
  local leader, depths = party.leader(player), {}
  for depth = 1, leader == player and math.min(player.profile.deepest + 1, 20) or 0 do
    depths[depth] = ui.action("Depth " .. depth, "descend", { depth = depth }, { close = true })
  end
  local text = leader == player and "Your party comes with you. Clear a depth to open the next."
    or leader.name .. " leads, and chooses when to go down."
  return ui.panel { title = "The crypt", text, ui.grid { columns = 4, depths } }
end)

game.packet("descend", { screen = "stairs", fields = { depth = { type = "u8", min = 1 } } })
game.on_packet("descend", function(player, packet)
  if party.leader(player) == player and packet.depth <= player.profile.deepest + 1 then
    room:travel(party.members(player), { mode = "delve", private = true, settings = packet })
  end
end, { id = "delve.descend" })

game.on("travel_failed", function(players, reason)
  for _, player in ipairs(players) do
    player:send("news", { text = "The way is shut: " .. reason })
  end
end, { id = "delve.shut" })
