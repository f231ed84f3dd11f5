-- A map of 2.4 MB, more than a connection's backlog may be, and a packet that shows in the log.
local SIDE = 513

local values = {}
for index = 1, SIDE * SIDE do
  values[index] = index % 7 / 10 + 0.01
end

game.mode { title = "Hills", tick_rate = 10 }
game.map("hills", {
  heights = { origin = { x = 0, y = 0 }, cell = 1, columns = SIDE, rows = SIDE, values = values },
})
game.entity("hiker", { mover = "walk", speed = 4, radius = 1, look = { color = "#ff00aa" } })
game.player_fields { steps = { type = "u8", show = "score" } }
game.packet("note", { from = "client", fields = { text = "string" } })

game.on("join", function(player)
  player.avatar = room:spawn("hiker", { x = 20, y = 20, z = 1 })
end)

game.on_packet("note", function(_, note)
  print("noted " .. note.text)
end)
