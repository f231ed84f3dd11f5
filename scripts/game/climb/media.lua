-- How Climb looks and sounds. Change a number or a drawing, and save.
require "lib.jingles"

game.sprite("climber", {
  file = "climber.svg",
  frame = 32,
  anchor = { 0.5, 0.6 },
  clips = { idle = { 1 }, run = { 2, 3, fps = 10 }, jump = { 4 }, fall = { 5 } },
})

game.sound("jump", { synth = { wave = "square", hz = { 260, 620 }, seconds = 0.12, volume = 0.4 } })
game.sound("land", { synth = { wave = "noise", seconds = 0.07, lowpass = { 900, 200 } } })
game.sound(
  "dash",
  { synth = { wave = "noise", seconds = 0.22, attack = 0.03, lowpass = { 6000, 700 } } }
)
game.sound("checkpoint", { synth = { wave = "triangle", notes = "C5 G5 C6 - -", seconds = 0.07 } })
game.sound("ascent", {
  synth = {
    {
      wave = "square",
      notes = [[E4 G4 A4 - B4 A4 G4 . | E4 G4 A4 B4 D5 - B4 . | C5 B4 A4 - G4 A4 E4 . | D4 F#4 A4 - B4 - . .]],
      seconds = 0.22,
      lowpass = 1800,
      volume = 0.4,
    },
    {
      wave = "triangle",
      notes = "E2 B2 E2 B2 G2 D3 G2 D3 C2 G2 C2 G2 D2 A2 B1 B2",
      seconds = 0.44,
    },
  },
})

game.mode { look = { music = { when = "room.phase == playing", value = "ascent" } } }
game.packet("reached", { look = { sound = "checkpoint" } })

local on_foot = { when = "moving", value = "run", default = "idle" }
game.entity("climber", {
  look = {
    sprite = "climber",
    tint = true,
    scale = 1.3,
    clip = {
      when = "vy > 1",
      value = "jump",
      default = { when = "vy < -5", value = "fall", default = on_foot },
    },
    emits = {
      ["climb.jumped"] = { effect = "sound", sound = "jump" },
      ["climb.flipped"] = { sound = "jump", pitch = 1.4 },
      ["climb.kicked"] = { sound = "jump", pitch = 1.2 },
      ["climb.dashed"] = { sound = "dash" },
      ["climb.landed"] = {
        effect = "particles",
        count = 6,
        color = "#b9b0d4",
        size = 0.1,
        seconds = 0.3,
        sound = "land",
      },
    },
  },
})
