-- Where the tests of `travel` go. Its tick rate differs from the town's on purpose.
game.mode {
  title = "Cave",
  profile = "world",
  listed = false,
  max_players = 3,
  tick_rate = 20,
  join_fields = { torch = { type = "bool", default = true } },
}
local settings = game.settings { depth = 1 }
local rules = require "rules"
game.entity("miner", {})
game.packet("dig", { from = "client" })
game.packet("dug", { from = "server", fields = { gold = "u32" } })

function game.rules.admit(who)
  return not who.profile.cursed, who.name .. " of " .. (who.from or {}).mode .. " is cursed"
end

game.on("start", function()
  room.state.depth, room.state.arrivals = settings.depth, {}
end)

game.on("join", function(player, data, from)
  player.avatar = room:spawn("miner", { x = settings.depth })
  player.state.data, player.state.from = data, from
  table.insert(room.state.arrivals, player.name)
end)

game.on_packet("dig", function(player)
  rules.pay(player)
  player:send("dug", { gold = player.profile.gold })
end)
