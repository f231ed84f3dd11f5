game.mode { tick_rate = 20, profile = "realm" }

game.on("start", function()
  room.state.heard = {}
end)

game.task("count", function(times)
  for _ = 1, times do
    repeat
      local count, version = wait_for(room:read("count"))
    until wait_for(room:write("count", (count or 0) + 1, { version = version }))
  end
end)

game.task("fetch", function(request)
  room.state.reply, room.state.reason = wait_for(room:fetch(request))
end)

game.on_topic("news", function(data, from)
  table.insert(room.state.heard, from .. ":" .. data.text)
end)
