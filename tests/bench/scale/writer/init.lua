--- Adds a key to shared storage five times a second, and reads it back.
game.mode { title = "Writer" }

game.task("keep", function(key)
  assert(wait_for(room:write(key, string.rep("x", 200))))
  assert(wait_for(room:read(key)))
  room.state.done = (room.state.done or 0) + 1
end)

game.every(0.2, function()
  room:run("keep", room.id .. "/" .. room.tick)
end)
