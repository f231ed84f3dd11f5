"""Fixtures for end-to-end tests. harness.py has the server and the clients."""

import signal

import pytest
from harness import Server, write

# A small mode that shows its code's version, its state and its events to clients.
COUNTER = """\
game.mode { title = "Counter", tick_rate = 60, max_players = 3 }
local settings = game.settings {
  step = { default = 1, min = 1, max = 100, whole = true },
  secret = { default = 5, one_of = { 1, 5, 9 }, locked = true },
}
game.entity("pawn", { mover = "walk", speed = 10, fields = { gold = { type = "u8", visible = "none" } } })
game.player_fields { score = "u32" }
game.packet("add", { from = "client" })
game.packet("added", { from = "server", fields = { score = "u32", rules = "string" } })
game.packet("event", { from = "server", fields = { what = "string", who = "u32" } })

game.on("join", function(player)
  player.avatar = room:spawn("pawn", { gold = 7 })
end)
for _, what in ipairs { "join", "leave", "disconnect", "reconnect" } do
  game.on(what, function(player)
    room:broadcast("event", { what = what, who = player.id })
  end)
end
game.on_packet("add", function(player)
  player.score = player.score + settings.step
  player:send("added", { score = player.score, rules = "first" })
end)
"""


@pytest.fixture(autouse=True)
def state_home(tmp_path, monkeypatch):
    """Keeps the default data folder out of the real home."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state-home"))
    return tmp_path / "state-home"


@pytest.fixture
def modes(tmp_path):
    """A folder of modes that holds `counter`."""
    write(tmp_path / "modes" / "counter" / "init.lua", COUNTER)
    return tmp_path / "modes"


@pytest.fixture
def start(tmp_path):
    """start(*arguments) gives a running Server. Each must stop cleanly when the test ends."""
    servers = []

    def start_server(*arguments, **options):
        servers.append(Server(tmp_path / f"server-{len(servers)}.log", *arguments, **options))
        return servers[-1]

    yield start_server
    statuses = [server.stop() for server in servers if not server.meant_to_fail]
    for server in servers:
        print(server.log)  # pytest shows it if the test failed
        for client in server.clients:
            client.close()
    assert set(statuses) <= {0, -signal.SIGKILL}


@pytest.fixture
def server(start, modes):
    """A server of the `modes` folder."""
    return start(modes)
