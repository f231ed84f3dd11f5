-- One of each thing that assets_test.ts looks for. It makes a.png, b.webp and bell.wav.
game.mode {
  title = "Gallery",
  look = { span = 8, music = { when = "room.tense", value = "battle", default = "town" } },
}
game.room_fields { tense = "bool" }
require("lib.tiled").load("hall", "hall.tmx", { look = { ground = "#444" } })

game.sprite("a", { file = "a.png" })
game.sprite("b", { file = "b.webp" })
game.sprite("statue", { file = "statue.svg", frame = 8, clips = { blush = { 2, fps = 0.02 } } })

game.sound("town", { synth = { notes = "C4 E4", seconds = 0.5 } })
game.sound("battle", { synth = { wave = "square", notes = "A3 - . A3", seconds = 0.5 } })
game.sound("zap", { synth = { wave = "noise", seconds = 0.1, lowpass = { 8000, 500 } } })
game.sound("bell", { file = "bell.wav" })
game.sound("horn", { file = "horn.ogg" }) -- 0.4 s of a sine at 330 Hz, as Vorbis
game.packet(
  "rung",
  { from = "server", fields = { at = "vec3" }, look = { effect = "sound", sound = "bell" } }
)

game.entity("statue", {
  radius = 1,
  fields = { art = { type = "string", default = "statue" }, gilded = "bool" },
  look = { sprite = { by = "art" }, tint = { when = "gilded", value = "#ff0" } },
})
game.entity("fountain", {
  look = {
    shape = "none",
    particles = { rate = 30, color = "#ff0", size = 0.5, speed = 0.1, seconds = 3 },
  },
})

game.on("start", function()
  room:spawn("statue", { x = 1, y = 6 })
  room:spawn("statue", { x = 3, y = 6, yaw = math.pi })
  room:spawn("statue", { x = 5, y = 6, gilded = true })
  room:spawn("statue", { x = 7, y = 6 })
  room:spawn("statue", { x = 1, y = 1, art = "a" })
  room:spawn("statue", { x = 3, y = 1, art = "b" })
  room:spawn("fountain", { x = 5, y = 1 })
end)

game.on("join", function(player)
  player.camera = { x = 4, y = 4 }
end)
