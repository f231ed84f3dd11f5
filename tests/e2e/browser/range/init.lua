-- Has a control of each sort, and keeps what they last did where a test can read it.
require "lib.chat"

local settings = game.settings {
  mover = { default = "walk", one_of = { "walk", "fly" } },
  move = { default = "keys", one_of = { "keys", "cursor" } },
  speed = { default = 10, min = 0, max = 20 },
  bots = { default = 0, min = 0, max = 9, whole = true },
  doomed = false,
}

if settings.doomed then
  error("no room today")
end

game.mode {
  title = "Range",
  tick_rate = 20,
  join_fields = { motto = { type = "string", max = 8, default = "" } },
  look = { span = 39, move = settings.move },
}
game.entity("hero", { mover = settings.mover, speed = settings.speed })
game.input_fields { duck = { type = "bool", bind = "space" } }
game.packet("fire", { from = "client", rate = 10, bind = "mouse1", look = { hold = true } })
game.packet("wave", { from = "client", label = "Wave" })
game.packet("lob", {
  from = "client",
  bind = "g",
  fields = { power = { type = "u8", max = 9, source = "charge", look = { seconds = 0.01 } } },
})

game.on("join", function(player)
  player.avatar = room:spawn("hero", {})
  room.state.speed, room.state.flies = settings.speed, settings.mover == "fly"
  room.state.bots = settings.bots
end)

game.on("input", function(_, input)
  room.state.ducking = input.duck
end)

game.on_packet("fire", function(player)
  room.state.shots = (room.state.shots or 0) + 1
  room.state.first_aim = room.state.first_aim or player.avatar.yaw
end)

game.on_packet("lob", function(_, packet)
  room.state.power = packet.power
end)

game.on_packet("wave", function()
  room.state.waves = (room.state.waves or 0) + 1
end)
