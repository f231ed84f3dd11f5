--- Bots who change course all the time, and score whenever they touch.
game.mode { title = "Chase" }
game.map("field", { bounds = { min = { -8, -8 }, max = { 8, 8 } } })
game.entity("runner", { mover = "walk", speed = 6, fields = { touches = "u32" } })

game.on("join", function(player)
  player.avatar = room:spawn("runner", {})
end)

game.on("touch", function(runner)
  runner.touches = runner.touches + 1
end)

game.bot(function(player)
  if math.random(10) == 1 then
    player:act("input", { move_x = math.random(-1, 1), move_y = math.random(-1, 1) })
  end
end)
