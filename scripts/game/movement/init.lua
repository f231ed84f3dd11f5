-- Movement: walk around and see the others. The smallest mode, and a good one to copy.
local settings = game.settings {
  sync = { default = "A", doc = "A sends positions at a fixed interval, B only when keys change" },
  interval = { default = 0.1, min = 0.04, max = 1, doc = "Seconds between positions under A" },
  speed = { default = 8, min = 1, max = 50, doc = "In units a second" },
}
assert(settings.sync == "A" or settings.sync == "B", 'the setting "sync" must be "A" or "B"')

local FIRST_NUMBER = 1000
local TICK_RATE = 30

-- Under B a client sends its keys when they change, the server passes on the new position and
-- velocity, and everyone carries the motion on by themselves.
local sync = settings.sync == "A" and "tick" or "on_change"

game.mode {
  title = "Movement",
  tick_rate = TICK_RATE,
  snapshot_rate = settings.sync == "A" and math.floor(1 / settings.interval + 0.5) or TICK_RATE,
  input = sync,
  look = { icon = "👣", color = "#4fd69c", about = "Walk around and see the others." },
}

game.map("yard", { bounds = { min = { x = -16, y = -10 }, max = { x = 16, y = 10 } } })

game.entity("walker", {
  mover = "walk",
  speed = settings.speed,
  sync = sync,
  look = { shape = "circle", label = "{owner.number} {owner.name}" },
})

game.player_fields { number = { type = "u32", show = "score", label = "Number" } }

for name, text in pairs { arrived = "{name} arrives as {number}", departed = "{name} leaves" } do
  game.packet(name, {
    from = "server",
    fields = { name = "string", number = "u32" },
    look = { effect = "log", text = text },
  })
end

game.on("join", function(player)
  player.number = room.state.next_number or FIRST_NUMBER
  room.state.next_number = player.number + 1
  player.avatar = room:spawn("walker", { x = math.random(-8, 8), y = math.random(-5, 5) })
  room:broadcast("arrived", { name = player.name, number = player.number })
end, { id = "movement.arrive" })

game.on("leave", function(player)
  room:broadcast("departed", { name = player.name, number = player.number }, { except = player })
end, { id = "movement.depart" })

-- A bot presses other keys about once a second.
game.bot(function(player)
  if math.random() < room.dt then
    player:act("input", { move_x = math.random(-1, 1), move_y = math.random(-1, 1) })
  end
end)
