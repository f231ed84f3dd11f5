-- How Island looks and sounds. Change a number or a drawing, and save.
require "lib.jingles"

game.sprite("tank", {
  file = "tank.svg",
  frame = { 48, 32 },
  anchor = { 0.38, 0.5 },
  clips = { idle = { 1 }, drive = { 1, 2, fps = 12 } },
})

game.sound("thump", {
  synth = {
    { hz = { 150, 40 }, seconds = 0.25, volume = 2 },
    { wave = "noise", seconds = 0.2, lowpass = { 2000, 200 } },
  },
})
game.sound("whistle", {
  synth = { hz = { 1700, 900 }, seconds = 3, attack = 0.3, sustain = 0.8, volume = 0.3 },
  range = 30,
})
game.sound("blast", {
  synth = { wave = "noise", seconds = 1, lowpass = { 1400, 50 }, volume = 2.5 },
  pitch = { 0.8, 1.2 },
  range = 90,
})
game.sound(
  "gust",
  { synth = { wave = "noise", seconds = 0.6, attack = 0.2, lowpass = { 400, 1600 } } }
)
game.sound("landing", {
  synth = {
    {
      wave = "triangle",
      notes = "G4 - B4 D5 - B4 G4 . | A4 - C5 E5 - C5 A4 . | B4 - G4 D4 - G4 B4 . | A4 F#4 D4 G4 - - . .",
      seconds = 0.2,
      volume = 0.7,
    },
    { notes = "G2 D3 A2 E3 G2 D3 D2 G2", seconds = 0.8 },
  },
})

game.mode { look = { music = { when = "room.phase == warmup", value = "landing" } } }
game.packet("blast", { look = { sound = "blast" } })
game.packet("battered", { look = { sound = "gust" } })
game.entity("shell", { look = { sound = "whistle" } })
game.entity("tank", {
  look = {
    sprite = "tank",
    clip = { when = "moving", value = "drive" },
    tint = true,
    turn = true,
    scale = 1.7,
    barrel = false,
    particles = {
      when = "health < 35",
      rate = 8,
      color = "#333a",
      size = 0.6,
      speed = 1.5,
      gravity = -4,
      seconds = 1.2,
    },
  },
})

-- Only the gunner hears it: a hundred tanks would be a din, and a hundred times the packets.
game.on("weapons.fired", function(tank)
  if tank.valid and tank.owner then
    tank.owner:play("thump")
  end
end, { id = "island.thump" })
