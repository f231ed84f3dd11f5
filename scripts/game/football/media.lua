-- How Football looks and sounds. Change a number or a drawing, and save.
local pitch = require "pitch"

game.sprite("ball", {
  file = "art/ball.svg",
  frame = 32,
  clips = { idle = { 1 }, roll = { 1, 2, 3, fps = 14 } },
})
game.sprite("lines", { file = "art/lines.svg" })

game.entity(
  "ball",
  { look = { sprite = "ball", clip = { when = "moving", value = "roll" }, scale = 1.1 } }
)
game.mode {
  look = { areas = { { sprite = "lines", x = 0, y = 0, radius = pitch.LENGTH, layer = -2 } } },
}

game.sound("kick", {
  synth = {
    { hz = { 190, 55 }, seconds = 0.11, volume = 2.5 },
    { wave = "noise", seconds = 0.03, lowpass = 2500 },
  },
  pitch = { 0.9, 1.15 },
})
game.sound("whistle", {
  synth = {
    { hz = 2700, seconds = 0.5, sustain = 0.8 },
    { hz = 2745, seconds = 0.5, sustain = 0.8 },
  },
  volume = 0.3,
})
game.sound("cheer", {
  synth = {
    wave = "noise",
    seconds = 2.5,
    attack = 0.3,
    sustain = 0.3,
    lowpass = { 2200, 900 },
    volume = 1.5,
  },
})
game.sound(
  "crowd",
  { synth = { wave = "noise", seconds = 4, sustain = 1, hz = 120, lowpass = 600, volume = 0.4 } }
)

game.mode { look = { music = { when = "room.phase == playing", value = "crowd" } } }

-- The kicker's own client plays it at once, and the server tells the others.
game.entity(
  "footballer",
  { look = { emits = { ["football.kicked"] = { effect = "sound", sound = "kick" } } } }
)
game.on("football.kicked", function(footballer)
  if footballer.valid then
    room:play("kick", { at = footballer, except = footballer.owner })
  end
end, { id = "football.thump" })

for _, event in ipairs { "rounds.started", "rounds.ended", "football.kick_off" } do
  game.on(event, function()
    room:play("whistle")
  end, { id = "football.whistle." .. event })
end
