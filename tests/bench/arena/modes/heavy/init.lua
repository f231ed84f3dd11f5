-- A room whose script takes milliseconds a tick, to show how workers share the load.
game.extend("arena")
game.mode { title = "Heavy", max_players = 1 }

game.on("tick", function()
  -- Not at once: a busy server would rightly refuse to open the other rooms.
  if room.time < 1 then
    return
  end
  local sum = 0
  for i = 1, 200000 do
    sum = sum + math.sqrt(i)
  end
  room.state.sum = sum
end)
