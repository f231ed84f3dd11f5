-- Every widget, in a modal screen and beside the game. What the packets bring goes into `state`.
local ui = require "lib.ui"

game.mode { title = "Bazaar", tick_rate = 20 }
ui.theme { background = "#2b2118", surface = "#46362a", accent = "#e9b44c", font = "serif" }
game.sprite("coin", { file = "coin.svg" })
game.entity("hero", { mover = "walk", speed = 5 })

local WARES = { "sword", "shield", "potion" }
local ICONS = { sword = "⚔", shield = "♜", potion = "⚗" }

game.on("join", function(player)
  player.avatar = room:spawn("hero", {})
  player.state = { bag = { "potion" }, volume = 3, motto = "" }
end)

local function handle(name, fields, handler)
  game.packet(name, { screen = "shop", fields = fields })
  game.on_packet(name, handler)
end
handle("buy", { item = "string" }, function(player, order)
  table.insert(player.state.bag, order.item)
end)
handle("sell", { slot = "u8" }, function(player, order)
  table.remove(player.state.bag, order.slot)
end)
handle("set", {
  volume = { type = "u8", optional = true },
  motto = { type = "string", max = 24, optional = true },
  quiet = { type = "bool", optional = true },
}, function(player, given)
  for key, value in pairs(given) do
    player.state[key] = value
  end
end)

local function trade(player)
  local wares = ui.grid {
    id = "wares",
    columns = 3,
    items = WARES,
    cell = function(item)
      local buy = ui.action("Buy", "buy", { item = item }, { disabled = item == "shield" })
      local about = "A fine " .. item
      return ui.slot { icon = ICONS[item], text = item, sub = "5 gold", tooltip = about, buy }
    end,
  }
  local bag = ui.grid {
    id = "bag",
    columns = 8,
    cells = 16,
    items = player.state.bag,
    cell = function(item, slot)
      local sell = ui.action("Sell", "sell", { slot = slot }, { confirm = "Part with it?" })
      return ui.slot { icon = ICONS[item], text = "my " .. item, count = 1, sell }
    end,
  }
  return ui.tab { title = "Trade", wares, ui.panel { title = "Bag", bag } }
end

game.screen("shop", { bind = "i", modal = true }, function(player)
  local state = player.state
  return ui.panel {
    title = "Bazaar",
    ui.row { ui.image { sprite = "coin", size = 24 }, ui.text { "Welcome, " .. player.name } },
    ui.tabs {
      trade(player),
      ui.tab {
        title = "Options",
        ui.slider {
          text = "Volume",
          max = 9,
          value = state.volume,
          packet = "set",
          field = "volume",
        },
        ui.toggle { text = "Quiet", value = state.quiet, packet = "set", field = "quiet" },
        ui.textbox { id = "motto", text = "Motto" },
        ui.button { "Save", primary = true, packet = "set", inputs = { motto = "motto" } },
        ui.text { state.motto, id = "said", tooltip = state.motto },
      },
    },
  }
end)

game.screen("load", { always = true, place = "left" }, function(player)
  local count = #player.state.bag
  return ui.bar { value = count, max = 4, text = count .. " carried" }
end)

game.screen("keeper", { modal = true, place = "bottom" }, function()
  local bye = ui.button { "Goodbye", close = true }
  local browse = ui.button { "Show me", close = true, open = "shop", primary = true }
  return ui.dialog { title = "Keeper", sprite = "coin", text = "Looking for something?", bye, browse }
end)
