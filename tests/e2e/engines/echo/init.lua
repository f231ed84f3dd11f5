-- Sends back a packet that has every type of field, and names that no language likes.
game.mode { tick_rate = 60, join_fields = { hat = { type = "string", one_of = { "none", "top" } } } }
game.entity(
  "pawn",
  { mover = "walk", speed = 10, fields = { gold = { type = "u8", visible = "owner" } } }
)
game.input_fields { jump = "bool" }
game.player_fields { hat = "string", jumped = "bool" }

local everything = {
  flag = "bool",
  small = { type = "i8", min = -5, max = 5 },
  large = "u32",
  real = "float",
  text = { type = "string", max = 40 },
  blob = "bytes",
  at = "vec3",
  turn = "quat",
  who = "player",
  extra = "any",
  levels = { type = "u8", list = true },
  pack = {
    list = true,
    fields = { item = "string", holder = { type = "entity", optional = true } },
  },
  maybe = { type = "u16", optional = true },
  default = { type = "u8", default = 7 },
}
game.packet("ask", { from = "client", fields = everything })
game.packet("answer", { from = "server", fields = everything })
game.packet("2.odd", {
  from = "server",
  fields = {
    class = "bool",
    has = "bool",
    to_fields = "bool",
    a_b = "u8",
    a__b = "u8",
    wire = "vec3",
  },
})

game.on("join", function(player, data)
  player.hat, player.avatar = data.hat, room:spawn("pawn", { gold = 9 })
end)
game.on("input", function(player, input)
  player.jumped = player.jumped or input.jump
end)
game.on_packet("ask", function(player, packet)
  packet.large = packet.large + 1
  player:send("answer", packet)
end)
