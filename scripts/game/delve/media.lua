-- What the game looks and sounds like. The pictures are in art/, and the sounds need no files.
local ui = require "lib.ui"

ui.theme { accent = "#43d5b0", background = "#1b1526", surface = "#2b2740", border = "#5f5a80" }

local walker = { idle = { 1, 2, fps = 2 }, walk = { 3, 4, 5, 6, fps = 10 } }
walker.swing = { 7, 8, 9, fps = 14, loop = false }
local looping = { idle = { 1, 2, 3, 4, fps = 7 } }
local items = { potion = { 1 }, sword = { 2 }, ember = { 3 }, moonblade = { 4 } }
items.leather, items.mail, items.shroud, items.coin = { 5 }, { 6 }, { 7 }, { 8, 9, 10, 9, fps = 8 }
for names, clips in pairs {
  ["hero ally skeleton"] = walker,
  ["slime bat stairs"] = looping,
  lich = { idle = looping.idle, cast = { 5, 6, fps = 6, loop = false } },
  merchant = { idle = walker.idle },
  gate = { idle = { 1 } },
  items = items,
} do
  for name in names:gmatch("%a+") do
    game.sprite(name, { file = "art/" .. name .. ".svg", frame = { 64, 64 }, clips = clips })
  end
end

local function tune(seconds, melody, bass)
  local lead = { wave = "triangle", notes = melody, seconds = seconds, volume = 0.2 }
  return { lead, { wave = "sine", notes = bass, seconds = 4 * seconds, volume = 0.25 } }
end
for name, synth in pairs {
  swing = { wave = "noise", seconds = 0.12, lowpass = 2500, volume = 0.2 },
  hurt = { wave = "square", hz = { 220, 70 }, seconds = 0.1, volume = 0.2 },
  cast = { wave = "sawtooth", hz = { 200, 700 }, seconds = 0.25, lowpass = 1500, volume = 0.2 },
  coin = { wave = "square", notes = "B5 E6", seconds = 0.07, volume = 0.12 },
  fanfare = { wave = "triangle", notes = "C5 E5 G5 C6 - -", seconds = 0.1 },
  town = tune(0.35, "E4 G4 A4 - C5 B4 A4 G4 F4 A4 C5 - B4 - G4 .", "A2 C3 F2 G2"),
  crypt = tune(0.45, "D4 . F4 E4 D4 . A3 . D4 . G4 F4 E4 - - .", "D2 D2 G2 A2"),
  lich = tune(0.16, "D4 A4 F4 A4 D4 A#4 F4 A#4 E4 A#4 G4 A#4 E4 A4 C#4 A4", "D2 A#1 G2 A2"),
} do
  game.sound(name, { synth = synth })
end

return { GAIT = { when = "moving", value = "walk", default = "idle" } }
