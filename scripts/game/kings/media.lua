-- How Kings looks and sounds. Change a number or a drawing, and save.
require "lib.jingles"

local CLIPS = { idle = { 1 }, walk = { 2, 1, 3, 1, fps = 8 }, swing = { 4, 4, 1, loop = false } }

for kind, scale in pairs { king = 1.5, soldier = 1.9 } do
  game.sprite(
    kind,
    { file = "art/" .. kind .. ".svg", frame = 32, anchor = { 0.5, 0.65 }, clips = CLIPS }
  )
  game.entity(kind, {
    look = {
      sprite = kind,
      clip = { when = "moving", value = "walk" },
      tint = true,
      scale = scale,
      icon = false,
      barrel = false,
    },
  })
end

for _, kind in ipairs { "home", "mine" } do
  local look = { sprite = kind, tint = true, icon = false, scale = 1.2 }
  game.sprite(kind, { file = "art/" .. kind .. ".svg" })
  game.entity(kind, { look = look })
  game.packet("build_" .. kind, { look = { preview = look } })
end

game.sound("clash", {
  synth = {
    { wave = "square", hz = 1900, seconds = 0.07, volume = 0.3 },
    { wave = "noise", seconds = 0.05 },
  },
  pitch = { 0.75, 1.3 },
  volume = 0.5,
})
game.sound(
  "hammer",
  { synth = { wave = "triangle", notes = "A3 . A3 . D4", seconds = 0.06, volume = 2 } }
)
game.sound(
  "fall",
  { synth = { wave = "noise", seconds = 0.3, lowpass = { 900, 100 }, volume = 1.5 } }
)
game.sound(
  "refusal",
  { synth = { wave = "square", notes = "D3 A2", seconds = 0.09, volume = 0.4 } }
)
game.sound("court", {
  synth = {
    {
      wave = "triangle",
      notes = "D4 - F4 G4 A4 - | C5 B4 G4 A4 - . | D5 - C5 A4 G4 F4 | E4 F4 E4 D4 - .",
      seconds = 0.32,
      volume = 0.7,
    },
    {
      wave = "sawtooth",
      notes = "D3 A2 F2 C3 Bb2 F2 A2 D2",
      seconds = 0.96,
      lowpass = 400,
      volume = 0.7,
    },
  },
})

game.mode { look = { music = "court" } }
game.packet("blow", { look = { sound = "clash" } })
game.packet("destroyed", { look = { sound = "fall" } })
game.packet("refused", { look = { sound = "refusal" } })

game.on("spawn", function(entity)
  if entity.kind == "home" or entity.kind == "mine" then
    room:play("hammer", { at = entity })
  end
end, { id = "kings.hammer" })
