"""The mode `doors`, whose rooms can be told to turn everyone away."""

from harness import write

DOORS = """\
game.mode { tick_rate = 60, max_players = 4, join_fields = { hat = { type = "u8", default = 0 } } }
game.packet("wave", { from = "client" })
game.packet("waved", { from = "server", fields = { hat = "u8" } })
function game.rules.admit(applicant)
  if applicant.name == "spy" or applicant.data.hat == 13 then
    return false, "no spies"
  end
  return not room.state.shut, "the match has begun"
end
game.on("join", function(player, data) player.state.hat = data.hat end)
game.on_packet("wave", function(player) player:send("waved", { hat = player.state.hat }) end)
"""


def write_doors(folder):
    write(folder / "doors" / "init.lua", DOORS)
    return folder


def open_room(server, players, shut, **options):
    """A room with that many players in it. Gives its id."""
    room = server.player().create("doors", **options).room
    for _ in range(players - 1):
        server.player().join(room=room, **options)
    server.eval(room, f"room.state.shut = {str(shut).lower()}")
    return room
