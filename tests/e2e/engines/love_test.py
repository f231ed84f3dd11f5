"""examples/love, played under Xvfb against a server."""

import os
import shutil

from engines import HERE, needs, run
from harness import ROOT, TIMEOUT, write
from visit import visit

pytestmark = needs("love", "xvfb-run")

PARK = """\
game.mode {}
game.entity("walker", { mover = "walk", speed = 8, look = { color = "#f0f", label = "owner.name" } })
game.packet("wave", { from = "client", bind = "mouse1" })
game.packet("say", { from = "client", fields = { text = { type = "string", source = "text" } } })
game.packet("heard", {
  from = "server",
  fields = { who = "player", text = "string" },
  look = { effect = "log", text = "{who}{text}" },
})
game.on("join", function(player)
  player.avatar = room:spawn("walker")
end)
game.packet("descend", { from = "client" })
game.on_packet("descend", function(player)
  room:travel(player, { mode = "park", private = true })
end)
game.on_packet("wave", function(player)
  room:broadcast("heard", { who = player, text = " waved" })
end)
game.on_packet("say", function(player, packet)
  room:broadcast("heard", { who = player, text = ": " .. packet.text })
end)
"""


def test_lobby_walking_drawing_packets_resume_and_travel(start, tmp_path):
    server = start(write(tmp_path / "park" / "init.lua", PARK).parent)
    game = shutil.copytree(ROOT / "examples" / "love", tmp_path / "game")
    player = (HERE / "love_player.lua").read_bytes()
    write(game / "main.lua", (game / "main.lua").read_bytes() + b"do\n" + player + b"end\n")
    command = ("xvfb-run", "-a", "timeout", 2 * TIMEOUT, "love", game, f"127.0.0.1:{server.port}")
    output = run(*command, env=os.environ | {"XDG_DATA_HOME": str(tmp_path)})
    assert output.splitlines() == [
        "walked, drawn in 1.0 0.0 1.0",
        "LÖVE waved",
        "LÖVE: hé",
        "resumed true",
        "travelled",
    ]


def test_a_large_map_a_last_packet_a_kick_and_a_key(start, tmp_path):
    game = shutil.copytree(ROOT / "examples" / "love", tmp_path / "game")
    shutil.copy(HERE / "love_visit.lua", game / "main.lua")
    write(game / "conf.lua", "function love.conf(t) t.window, t.modules.audio = false, false end")

    def command(server, key, _):
        love = ("xvfb-run", "-a", "timeout", TIMEOUT, "love", game)
        return [*love, f"127.0.0.1:{server.port}", "key=" + key]

    visit(start, command, env=os.environ | {"XDG_DATA_HOME": str(tmp_path)})
