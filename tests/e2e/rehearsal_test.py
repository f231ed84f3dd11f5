"""The rehearsal refuses what play would fail on, and nothing else."""

import pytest
from harness import until, write

MODE = 'game.mode {}\ngame.on("start", function() room.state.n = 0 end)\n'
COUNTERS = [
    """game.every(1, function()
      room.state.n = room.state.n + 1
      if room.state.n == 5 then room.state.boss = { hp = 1 } end
    end)
    """,
    """game.on("tick", function(dt)
      room.state.n = room.state.n + dt
      if room.state.n > 3 then room.state.boss = room.state.boss or { hp = 1 } end
    end)
    """,
]
HEAL = "game.every(10, function() room.state.boss.hp = room.state.boss.hp + 1 end)\n"
COINS = """\
game.mode {}
game.packet("add", { from = "client" })
game.packet("total", { from = "server", fields = { n = "u32" } })
game.on_packet("add", function(player)
  player.profile.coins = (player.profile.coins or 0) + 1
  player:send("total", { n = player.profile.coins })
end)
"""
WIPING = COINS.replace("  player:send", "  player.profile.coins = nil; oops()\n  player:send")


def refusal(server, script, source):
    write(script, source)
    return server.api("POST", "reload", {}, 409)["error"]["message"]


@pytest.mark.parametrize("counter", COUNTERS)
def test_an_error_that_only_skipping_time_causes_refuses_nothing(start, tmp_path, counter):
    script = write(tmp_path / "m" / "init.lua", MODE + counter)
    server = start(script.parent, "--no-watch")
    server.player().create("m")
    message = refusal(server, script, MODE + counter + HEAL + HEAL.replace("boss", "bos"))
    assert "'bos'" in message and "skipped" not in message
    write(script, MODE + counter + HEAL)
    assert server.api("POST", "reload", {})["modes"][0]["result"] == "reloaded"


def test_an_error_too_far_ahead_to_check_says_so(start, tmp_path):
    script = write(tmp_path / "m" / "init.lua", MODE)
    message = refusal(start(script.parent, "--no-watch"), script, MODE + HEAL.replace("10", "1e8"))
    assert "'boss'" in message and "skipped time" in message and "--force" in message


def add(player):
    player.send("add")
    return player.expect("total")["n"]


def test_the_packets_that_refused_an_edit_are_tried_on_later_ones(start, tmp_path):
    script = write(tmp_path / "coins" / "init.lua", COINS)
    arguments = (script.parent, "--no-watch", "--data", tmp_path / "data")
    server = start(*arguments)
    ann = server.player().create("coins")
    server.api("POST", f"rooms/{ann.room}/pause")
    ann.send("add")

    def step_delivers():
        server.api("POST", f"rooms/{ann.room}/step", {"ticks": 1})
        return server.eval(ann.room, f"room:player({ann.id}).profile.coins") == "1"

    until(step_delivers)
    assert "oops" in refusal(server, script, WIPING)
    server.api("POST", f"rooms/{ann.room}/step", {"ticks": 100})
    server.api("POST", f"rooms/{ann.room}/resume")
    assert "oops" in refusal(server, script, WIPING + "-- a comment")
    server.stop()

    write(script.with_name("notes.lua"), "-- nothing requires this")
    server = start(*arguments)
    assert add(server.player(key=ann.key).wait_joined()) == 2
    assert "oops" in server.api("GET", "modes")["modes"][0]["error"]
    write(script, COINS + "-- mended")
    assert server.api("POST", "reload", {})["modes"][0]["result"] == "reloaded"
