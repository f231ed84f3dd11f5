-- How Space sounds, and the sparks of its ships. Change a number and save to hear it.
require "lib.jingles"

game.sound("laser", {
  synth = { wave = "sawtooth", hz = { 1500, 180 }, seconds = 0.16, lowpass = { 6000, 900 } },
  pitch = { 0.92, 1.08 },
  volume = 0.6,
})
game.sound("explosion", {
  synth = {
    { wave = "noise", seconds = 1.1, lowpass = { 2500, 60 }, volume = 2 },
    { hz = { 110, 30 }, seconds = 0.7, volume = 1.5 },
  },
})
game.sound("drift", {
  synth = {
    {
      notes = "A3 E4 B4 C5 . E4 B4 . F3 C4 G4 A4 . C4 G4 . D3 A3 E4 F4 . A3 E4 . E3 B3 G#4 B4 . E4 D4 .",
      seconds = 0.4,
      volume = 0.6,
    },
    {
      wave = "sawtooth",
      notes = "A1 F1 D2 E2",
      seconds = 3.2,
      attack = 1,
      sustain = 0.6,
      lowpass = 260,
    },
  },
})

game.mode { look = { music = "drift" } }
game.packet("shot", { look = { sound = "laser" } })
game.packet("destroyed", { look = { sound = "explosion" } })
game.entity("ship", {
  look = {
    particles = {
      when = "health <= 2",
      rate = 14,
      color = "#ff9d45",
      glow = 1,
      size = 0.9,
      speed = 9,
    },
  },
})
