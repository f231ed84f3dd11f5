-- A mover in Lua, with a predicted field and an event, which goes wrong when asked to.
game.mode { up = "y", tick_rate = 60, look = { aim = false } }
game.map("floor", { bounds = { min = { x = -20, y = 0 }, max = { x = 20, y = 20 } } })
game.input_fields { jump = { type = "bool", bind = "space" }, fault = "string" }
game.player_fields { hops = { type = "u32", show = "score" } }

game.mover("hopper", { module = "hopper" })
game.entity("hero", {
  mover = "hopper",
  fields = { jumps = { type = "u8", predicted = true, show = "hud" } },
  look = {
    color = "#ff00aa",
    emits = {
      ["hero.jumped"] = { { effect = "ring" }, { effect = "log", text = "Hop, {jumps} left" } },
    },
  },
})

game.on("join", function(player)
  player.avatar = room:spawn("hero", { y = 0.5 })
end)

game.on("hero.jumped", function(hero)
  hero.owner.hops = hero.owner.hops + 1
end)
