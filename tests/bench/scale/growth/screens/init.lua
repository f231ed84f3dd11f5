--- Each player's screen has so many slots. Their items move on by one each time that it is sent.
local ui = require "lib.ui"
local settings = game.settings { size = 12 }
game.mode { title = "Screens", max_players = 1000 }

game.screen("bag", { always = true }, function(player)
  return ui.grid {
    items = player.state.bag,
    cell = function(item)
      return ui.slot { icon = "*", text = "item " .. item, count = item % 7 }
    end,
  }
end)

game.on("join", function(player)
  player.state.bag, room.state.done = {}, 0
  for item = 1, settings.size do
    player.state.bag[item] = item
  end
end)

game.every(0.1, function()
  for _, player in ipairs(room:players()) do
    table.insert(player.state.bag, table.remove(player.state.bag, 1))
    room.state.done = room.state.done + #player.state.bag
  end
end)
