-- The soak's mode: it keeps counts that clients can check, and makes plenty of garbage meanwhile.
-- soak.py appends its edits to a copy of this file, and cuts it short at its blank lines.
game.mode { title = "Tally", tick_rate = 30, snapshot_rate = 3, max_players = 8 }

game.entity(
  "pawn",
  { mover = "walk", speed = 5, visible = { range = 20 }, fields = { taps = "u32" } }
)
game.entity("spark", { mover = "ballistic", radius = 0.1, lifetime = 0.5 })

game.player_fields { score = "u32" }

game.packet("add", { from = "client" })
game.packet(
  "added",
  { from = "server", fields = { score = "u32", total = "u32", taps = "u32", edition = "u32" } }
)

function game.rules.edition()
  return 0
end

game.on("join", function(player)
  player.avatar = room:spawn("pawn", { x = math.random(-9, 9), y = math.random(-9, 9) })
end)

game.on_packet("add", function(player)
  local me = player.avatar
  player.score = player.score + 1
  me.taps = me.taps + 1
  player.profile.total = (player.profile.total or 0) + 1
  player.state.last =
    { spark = room:spawn("spark", { x = me.x, y = me.y, vx = 9, owner = player }) }
  room:after(0.2, "tally.forget", player)
  player:send("added", {
    score = player.score,
    total = player.profile.total,
    taps = me.taps,
    edition = game.rules.edition(),
  })
end)

game.on("tally.forget", function(player)
  if player.valid then
    player.state.last = nil
  end
end)
