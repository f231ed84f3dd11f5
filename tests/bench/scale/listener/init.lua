--- Hears a topic. One room is told to publish on it, so many times in each tenth of a second.
local settings = game.settings { messages = 0 }
game.mode { title = "Listener" }

game.on_topic("news", function()
  room.state.done = (room.state.done or 0) + 1
end)

game.every(0.1, function()
  for _ = 1, settings.messages do
    room:publish("news", { tick = room.tick })
  end
end)
