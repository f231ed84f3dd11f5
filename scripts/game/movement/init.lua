-- Movement: walk around and see the others. The smallest mode, and a good one to copy.
require "lib.chat"

local settings = game.settings {
  sync = {
    default = "A",
    one_of = { "A", "B" },
    doc = "A sends positions at a fixed interval, B only when the keys change",
  },
  rate = { default = 15, min = 1, max = 30, doc = "Snapshots a second" },
  speed = { default = 8, min = 1, max = 50, doc = "In units a second" },
}

local FIRST_NUMBER = 1000

-- Under B a client sends its keys when they change, the server passes on the new position and
-- velocity, and everyone carries the motion on by themselves.
local sync = settings.sync == "A" and "tick" or "on_change"

game.mode {
  title = "Movement",
  tick_rate = 30,
  snapshot_rate = settings.rate,
  input = sync,
  look = {
    aim = false,
    icon = "👣",
    color = "#4fd69c",
    about = "Walk around and see the others.",
  },
}

game.map("yard", { bounds = { min = { x = -30, y = -20 }, max = { x = 30, y = 20 } } })

game.entity("walker", {
  mover = "walk",
  speed = settings.speed,
  sync = sync,
  look = { shape = "circle", label = "{owner.number} {owner.name}" },
})

game.player_fields { number = { type = "u32", show = "score", label = "Number" } }

game.sound("arrived", { synth = { wave = "triangle", notes = "C5 G5 -", seconds = 0.08 } })
game.sound("departed", { synth = { wave = "triangle", notes = "G4 C4 -", seconds = 0.08 } })

for name, text in pairs { arrived = "{name} arrives as {number}", departed = "{name} leaves" } do
  game.packet(name, {
    from = "server",
    fields = { name = "string", number = "u32" },
    look = { effect = "log", text = text, sound = name },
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
