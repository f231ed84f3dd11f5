-- This mode starts as $BASE, with its rules and its bots, and changes it from here on. Declaring a
-- setting, a kind or a packet again merges into it; a handler with the same id replaces the old one.
game.extend("$BASE")

game.mode { title = "$TITLE" }

game.packet("greeting", {
  from = "server",
  fields = { name = "string" },
  look = { effect = "toast", text = "Welcome to $TITLE, {name}" },
})

game.on("join", function(player)
  player:send("greeting", { name = player.name })
end, { id = "$NAME.greet" })

-- This runs beside the bots' play in $BASE. Here they only note how long they have been at it.
game.bot(function(player)
  player.state.seconds_played = (player.state.seconds_played or 0) + room.dt
end, { id = "$NAME.bot" })
