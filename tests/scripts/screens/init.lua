-- A screen for each thing that the tests beside this try.
local ui = require "lib.ui"

game.mode { tick_rate = 20 }
game.entity("keeper", {})
game.player_fields { marks = { type = "u8", list = true } }

game.packet("pick", { fields = { who = "player", from = "entity" }, screen = { "talk", "form" } })
game.packet("set", {
  fields = {
    volume = { type = "u8", max = 10, optional = true },
    name = { type = "string", optional = true },
    ready = { type = "bool", optional = true },
  },
})
for _, name in ipairs { "pick", "set" } do
  game.on_packet(name, function(player, packet)
    player.state.got = packet
  end)
end

game.screen("talk", { closable = false }, function(player, data)
  local pick = ui.action("You", "pick", { who = player, from = data.keeper })
  return ui.dialog { title = data.keeper, text = data.words, pick }
end)

game.screen("form", { bind = "f" }, function()
  return ui.panel {
    ui.slider { text = "Volume", max = 20, packet = "set", field = "volume" },
    ui.textbox { id = "name", value = "Nobody" },
    ui.toggle { id = "ready" },
    ui.button { "Send", packet = "set", inputs = { name = "name", ready = "ready" }, close = true },
    ui.button { "Shelf", open = "shelf" },
    ui.row { disabled = true, ui.action("Locked", "set") },
    ui.row { "Low", ui.action("Use", "set", { volume = 1 }) },
    ui.row { "High", ui.action("Use", "set", { volume = 9 }) },
  }
end)

game.screen("marks", { always = true }, function(player)
  table.sort(player.marks)
  return player.marks[1] and ui.row { items = player.marks, cell = ui.text }
end)

local SHELF = ui.column { id = "shelf", ui.text { "a", id = "a" }, ui.text { "b", id = "b" }, "c" }
game.screen("shelf", { label = "Shelf" }, function()
  return SHELF
end)
game.change_screen("shelf", "shelf", function(shelf, player)
  table.insert(shelf.children, ui.text { player.name, id = "added" })
end)
game.change_screen("shelf", "a", function()
  return false
end)
game.change_screen("shelf", "added", function(added)
  return ui.text(added.text .. "!")
end)

for _, event in ipairs { "screen.opened", "screen.closed" } do
  game.on(event, function(player, name)
    player.state.events = (player.state.events or "") .. event:sub(8, 8) .. ":" .. name .. " "
  end)
end

game.task("errand", function(player)
  player:open("form")
  wait_for("screen.closed", { match = player })
  player.state.done = true
end)
