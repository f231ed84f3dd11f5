-- A screen with one button, which counts its presses.
local ui = require "lib.ui"
game.mode {}
game.player_fields { presses = "u8" }
game.packet("press", { screen = "board", fields = { by = "u8" } })
game.on_packet("press", function(player, press)
  player.presses = player.presses + press.by
end)
game.screen("board", { label = "Board" }, function(player)
  return ui.panel { title = player.presses, ui.action("Press", "press", { by = 2 }) }
end)
