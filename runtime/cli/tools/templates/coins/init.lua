-- Run around and collect coins. While `moontick run` is going, every save changes the live match.
local settings = game.settings {
  speed = { default = 8, min = 1, max = 30, doc = "How fast a runner moves" },
  coins = { default = 6, min = 1, max = 50, whole = true, doc = "Coins on the field at a time" },
  worth = { default = 1, min = 1, max = 100, whole = true, doc = "Points for one coin" },
}

game.mode { title = "$TITLE", max_players = 8 }

game.map("field", { bounds = { min = { x = -16, y = -10 }, max = { x = 16, y = 10 } } })

game.entity("runner", {
  mover = "walk",
  speed = settings.speed,
  look = { shape = "circle", label = "owner.name" },
})

game.entity("coin", { radius = 0.3, body = "trigger", look = { shape = "gem", color = "gold" } })

game.player_fields { score = { type = "u32", show = "score" } }

---@return Point
local function anywhere()
  return { x = math.random(-15, 15), y = math.random(-9, 9) }
end

game.on("join", function(player)
  player.avatar = room:spawn("runner", anywhere())
end)

game.every(1, function()
  if #room:entities("coin") < settings.coins then
    room:spawn("coin", anywhere())
  end
end)

game.on("touch", function(runner, coin)
  if runner.kind == "runner" and coin.kind == "coin" then
    coin:destroy()
    runner.owner.score = runner.owner.score + settings.worth
  end
end)

-- A bot picks a coin and runs for it. What must outlast a handler goes in a `state` table.
game.bot(function(player)
  local me, coin = player.avatar, player.state.coin
  if me and coin and coin.valid then
    player:act("input", { move_x = coin.x - me.x, move_y = coin.y - me.y })
  else
    local coins = room:entities("coin")
    player.state.coin = coins[1] and coins[math.random(#coins)]
    player:act("input", {})
  end
end)
