-- A town that players leave for travel_cave, and that notes what it hears.
game.mode { title = "Town", profile = "world", max_players = 6 }
game.settings { size = 1 }
game.packet("go", { from = "client" })

game.on("start", function()
  room.state.failures, room.state.left = {}, {}
end)

game.on("join", function(player, data, from)
  player.state.data, player.state.from = data, from
end)

game.on("leave", function(player, reason)
  room.state.left[player.name] = reason
  player.profile.left_at = room.tick
end)

game.on_packet("go", function(player)
  room:travel(player, { mode = "travel_cave" })
end)

game.on("travel_failed", function(players, reason)
  table.insert(room.state.failures, { players = players, reason = reason })
end)

game.task("errand", function(player)
  room:travel(player, { mode = "nowhere" })
  local _, reason = wait_for("travel_failed")
  player.state.heard = reason
end)

game.on("stop", function()
  if room.state.evacuate then
    room:travel(room:players(), { mode = "travel_cave" })
  end
end)
