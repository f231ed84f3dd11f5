-- A small game that keeps still unless it is played, in colours that a test can find on a canvas.
local settings = game.settings {
  reward = { default = 1, min = 1, max = 9, doc = "Points for a hit" },
  speed = { default = 6, min = 0, max = 20 },
}

local paint = { type = "string", one_of = { "pink", "lime", "cyan" }, default = "pink" }

game.mode {
  title = "Arena",
  tick_rate = 20,
  max_players = 8,
  join_fields = { paint = paint },
  look = { span = 30, leaderboards = { { board = "best", label = "Best ever" } } },
}
game.map("yard", {
  bounds = { min = { x = -12, y = -6 }, max = { x = 12, y = 6 } },
  walls = { { min = { x = -2, y = 3 }, max = { x = 2, y = 4 } } },
})
game.entity("runner", {
  radius = 1,
  mover = "walk",
  speed = settings.speed,
  fields = { paint = paint },
  look = { color = { by = "paint", pink = "#ff00aa", lime = "#00ff11", cyan = "#00eeff" } },
})
game.player_fields { points = { type = "u16", show = "score" } }
game.room_fields { motto = { type = "string", default = "first edition", show = "hud" } }

game.packet(
  "fire",
  { from = "client", bind = "mouse1", fields = { at = { type = "entity", source = "target" } } }
)
game.packet("say", {
  from = "client",
  bind = "enter",
  fields = { text = { type = "string", max = 80, source = "text" } },
})
game.packet("said", {
  from = "server",
  fields = { who = "player", text = "string" },
  look = { effect = "log", text = "{who}: {text}" },
})

game.on("join", function(player, choice)
  player.avatar = room:spawn("runner", { x = 4 * #room:entities() - 4, paint = choice.paint })
  room:broadcast("said", { who = player, text = "I am here" })
end)

game.on_packet("fire", function(player, shot)
  if shot.at and shot.at ~= player.avatar then
    player.points = player.points + settings.reward
    room:submit("best", player, player.points)
  end
end)

game.on_packet("say", function(player, line)
  room:broadcast("said", { who = player, text = line.text })
end)
