game.mode { title = "Cues" }
game.sprite("hero", { file = "hero.svg", frame = 8, clips = { idle = { 1 }, swing = { 2, 1 } } })
game.sound("hit", { synth = { wave = "noise" } })
game.sound("coin", { synth = { notes = "B5 E6" } })
game.entity("hero", { visible = { range = 10 }, look = { sprite = "hero" } })

game.on("join", function(player)
  player.avatar = room:spawn("hero", { x = 100 * #room:players(), owner = player })
end)
