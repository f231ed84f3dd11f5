-- Has a packet for each way of filling one, and writes what it gets in the log.
game.mode { title = "Controls", tick_rate = 20, look = { span = 50 } }
game.entity("post", {})
game.player_fields {
  hand = { type = "string", list = true, default = { "ace", "king" }, show = "list" },
  ready_at = { type = "float", show = "countdown", label = "Ready in" },
}
game.room_fields { open = "bool", notes = "any" }
game.input_fields { duck = { type = "bool", bind = "c" } }
game.packet(
  "got",
  { from = "server", fields = { text = "string" }, look = { effect = "log", text = "{text}" } }
)

local function echo(name, options, describe)
  options.from = "client"
  game.packet(name, options)
  game.on_packet(name, function(player, packet)
    player:send("got", { text = name .. " " .. describe(packet) })
  end)
end

echo("build", {
  fields = {
    what = {
      type = "string",
      one_of = { "hut", "mill" },
      source = "choice",
      look = { keys = { "1", "2" } },
    },
    at = { type = "vec3", source = "cursor" },
  },
}, function(packet)
  return ("%s at %.0f %.0f"):format(packet.what, packet.at.x, packet.at.y)
end)

echo("play", {
  fields = {
    card = { type = "u8", source = "choice", look = { options = "me.hand", order = 1 } },
    suit = {
      type = "string",
      one_of = { "cups", "coins" },
      default = "cups",
      source = "choice",
      look = { order = 2, when = "card == king" },
    },
  },
}, function(packet)
  return packet.card .. " " .. packet.suit
end)

echo("throw", {
  bind = "space",
  fields = {
    power = { type = "u8", min = 2, max = 9, source = "charge", look = { seconds = 0.01 } },
  },
}, function(packet)
  return packet.power
end)

echo("enter", { label = "Go in", look = { when = "room.open" } }, function()
  return "at last"
end)

game.on("join", function(player)
  player.avatar = room:spawn("post", {})
end)

game.on("input", function(player, input)
  if input.duck and not player.state.ducked then
    player.state.ducked = true
    player:send("got", { text = "ducked" })
  end
end)
