--- Short tunes for the turns of lib.rounds: a round starts, and each player wins or loses it.
--- To change one, declare its sound again: "round_start", "victory" or "defeat".
require "lib.rounds"

game.sound("round_start", {
  synth = { wave = "square", notes = "G4 . G4 . D5 - - -", seconds = 0.07, sustain = 0.5 },
  volume = 0.5,
})
game.sound("victory", {
  synth = {
    { wave = "square", notes = "C5 E5 G5 C6 - G5 C6 - - -", seconds = 0.1, volume = 0.5 },
    { wave = "triangle", notes = "C3 - - E3 - G3 C4 - - -", seconds = 0.1, sustain = 0.5 },
  },
})
game.sound("defeat", {
  synth = { wave = "triangle", notes = "E4 D#4 D4 C#4 - -", seconds = 0.18, sustain = 0.4 },
})

game.on("rounds.started", function()
  room:play("round_start")
end, { id = "jingles.start" })

game.on("rounds.ended", function(winner)
  for _, player in ipairs(room:players()) do
    -- A team wins by its name, and only a mode with teams has that field.
    local won = winner == player or type(winner) == "string" and winner == player.team
    player:play(won and "victory" or "defeat")
  end
end, { id = "jingles.end" })
