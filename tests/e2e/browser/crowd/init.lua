-- The frame benchmark's room: a hundred tanks on one screen, each with a label and a bar, on hills,
-- under fog. Each fires every two seconds: a shell with a trail, a tracer, and a burst.
game.mode {
  title = "Crowd",
  max_players = 100,
  look = { span = 100, fog = { range = 70 }, minimap = true },
}

local heights = { origin = { x = -64, y = -64 }, cell = 4, columns = 33, rows = 33, values = {} }
for index = 0, 33 * 33 - 1 do
  heights.values[index + 1] = 3 + 3 * math.sin(index % 33 / 3) * math.cos(index // 33 / 4)
end
game.map(
  "hills",
  { bounds = { min = { x = -44, y = -44 }, max = { x = 44, y = 44 } }, heights = heights }
)

game.entity("tank", {
  radius = 1,
  mover = "walk",
  speed = 8,
  fields = { armour = { type = "u8", default = 9, max = 9, show = "bar" } },
  look = { shape = "hexagon", barrel = 1.7, label = "owner.name", color = { by = "owner" } },
})
game.entity("shell", { radius = 0.3, mover = "ballistic", gravity = 20, look = { trail = 0.3 } })
game.player_fields { shots = { type = "u32", show = "score" } }
game.packet("fired", {
  from = "server",
  fields = { from = "vec3", to = "vec3" },
  look = { { effect = "line" }, { effect = "burst", at = "to", radius = 2 } },
})

game.on("join", function(player)
  player.avatar = room:spawn(
    "tank",
    player.is_bot and { x = math.random(-40, 40), y = math.random(-40, 40) } or {}
  )
end)

game.bot(function(bot)
  local tank, yaw = bot.avatar, room.time + bot.id
  local x, y = math.cos(yaw), math.sin(yaw)
  bot:act("input", { move_x = x, move_y = y, yaw = yaw })
  if (room.tick + bot.id) % 60 == 0 then
    bot.shots, tank.armour = bot.shots + 1, math.random(9)
    room:spawn(
      "shell",
      { owner = bot, x = tank.x, y = tank.y, z = tank.z + 1, vx = 12 * x, vy = 12 * y, vz = 12 }
    )
    room:broadcast(
      "fired",
      { from = tank, to = { x = tank.x + 9 * x, y = tank.y + 9 * y, z = tank.z } }
    )
  end
end)
