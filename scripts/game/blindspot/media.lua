-- How Blindspot looks and sounds. Change a number or a drawing, and save.
require "lib.jingles"

game.sprite("agent", {
  file = "art/agent.svg",
  frame = 48,
  clips = { idle = { 1 }, walk = { 2, 1, 3, 1, fps = 9 } },
})
game.sprite("medkit", { file = "art/medkit.svg" })
game.sprite("ammo", { file = "art/ammo.svg" })

game.entity("agent", {
  look = {
    sprite = "agent",
    clip = { when = "moving", value = "walk" },
    tint = true,
    turn = true,
    scale = 1.25,
    barrel = { rifle = 1.7, shotgun = 1.3, default = 1.5 },
  },
})
game.entity("medkit", { look = { sprite = "medkit" } })
game.entity("ammo", { look = { sprite = "ammo" } })
game.entity(
  "rocket",
  { look = { particles = { rate = 40, color = "#9aa3b5", size = 0.14, speed = 1 } } }
)

local REPORTS = {
  rifle = { wave = "noise", seconds = 0.12, lowpass = { 7000, 500 }, volume = 1.3 },
  shotgun = { wave = "noise", seconds = 0.35, lowpass = { 4000, 150 }, volume = 2 },
  launcher = { wave = "noise", seconds = 0.5, attack = 0.05, lowpass = { 300, 2500 } },
}
for name, crack in pairs(REPORTS) do
  game.sound(name, { synth = { crack, { hz = { 170, 50 }, seconds = 0.1 } }, pitch = { 0.9, 1.1 } })
end
game.sound(
  "blast",
  { synth = { wave = "noise", seconds = 0.9, lowpass = { 1800, 50 }, volume = 3 } }
)
game.sound(
  "wound",
  { synth = { wave = "triangle", hz = { 220, 90 }, seconds = 0.14, volume = 1.5 } }
)
game.sound("fall", { synth = { wave = "square", hz = { 260, 50 }, seconds = 0.4, lowpass = 900 } })
game.sound("pickup", { synth = { wave = "triangle", notes = "E5 B5 -", seconds = 0.06 } })
game.sound("briefing", {
  synth = {
    {
      wave = "sawtooth",
      notes = "D2 . D2 D2 . D2 F2 . D2 . D2 D2 . C2 A1 .",
      seconds = 0.28,
      lowpass = 420,
    },
    { notes = "D4 - A4 - F4 - E4 -", seconds = 0.56, attack = 0.2, volume = 0.4 },
  },
})

-- A round has no music, so that shots can be heard.
game.mode { look = { music = { when = "room.phase == warmup", value = "briefing" } } }
game.packet("blast", { look = { sound = "blast" } })
game.packet("wounded", { look = { sound = "wound" } })
game.packet("destroyed", { look = { sound = "fall" } })

-- Only those who see an agent hear it, so a sound gives nobody away.
game.on("weapons.fired", function(agent, weapon)
  if agent.valid then
    room:play(REPORTS[weapon.name] and weapon.name or "rifle", { at = agent })
  end
end, { id = "blindspot.report" })

game.on("pickups.taken", function(agent)
  if agent.valid then
    room:play("pickup", { at = agent })
  end
end, { id = "blindspot.chime" })
