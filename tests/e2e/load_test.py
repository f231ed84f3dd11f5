"""`moontick load`, against a server on loopback."""

import json
import signal
import socket
import subprocess

from harness import BINARY, TIMEOUT, moontick, write

# Packets with a field of each sort, and a count of what got past the core's checks.
PICKY = """\
game.mode { tick_rate = 20, max_players = 10, join_fields = { hat = "u8" } }
game.entity("pawn", { mover = "client", speed = 5 })
game.input_fields { duck = "bool" }
game.packet("order", { from = "client", rate = 4, fields = {
  what = { type = "string", one_of = { "tea", "jam" } }, count = { type = "u8", min = 40, max = 50 },
  note = "string", at = "vec3", turn = "quat", rest = { type = "u8", list = true },
  box = { fields = { lid = "bool" } }, blob = "bytes", extra = "any",
} })
game.on("join", function(player, data) player.avatar = room:spawn("pawn", { z = data.hat }) end)
game.on_packet("order", function(player)
  local pawn = player.avatar
  if pawn.x ~= 0 and pawn.z == 3 then print("ordered on the move") end
end)
"""


def test_it_plays_a_mode_that_it_has_never_seen(start, tmp_path):
    write(tmp_path / "picky" / "init.lua", PICKY)
    server = start(tmp_path / "picky")
    crowd = ["--clients", 25, "--decode", 10, "--threads", 2, "--join-data", '{"hat": 3}']
    result = moontick("load", "picky", "--port", server.port, *crowd, "--seconds", 2.5, "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    report = json.loads(result.stdout)
    assert (report["playing"], report["rooms"], report["error_codes"]) == (25, 3, {})
    assert report["update_rate"]["expected"] == 20
    assert 0 < report["update_rate"]["slowest"] <= report["update_rate"]["mean"] < 25
    assert 0 < report["round_trip_ms"]["p50"] <= report["round_trip_ms"]["p99"]
    assert report["bytes_in"] > 0
    assert "/25 playing" in result.stderr
    server.wait_log("ordered on the move")


def test_an_interrupt_still_gives_the_report(server):
    command = [BINARY, "load", "counter", "--tcp", "--port", str(server.tcp_port), "--clients", "4"]
    with subprocess.Popen(
        [*command, "--seconds", "30"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert any("4/4 playing" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        report, _ = process.communicate(timeout=TIMEOUT)
    assert process.returncode == 0
    assert "4 of 4 playing, in 2 rooms" in report


def test_refusals_are_counted_and_explained(server):
    result = moontick("load", "chess", "--port", server.port, "--clients", 3)
    assert result.returncode == 1
    assert "3     no_such_mode: " in result.stdout


def test_a_port_with_no_server_is_named():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        result = moontick("load", "space", "--tcp", "--port", port, "--clients", 2)
    assert result.returncode == 1
    assert f"connection: 127.0.0.1:{port}: " in result.stdout


def test_clients_that_a_stopped_server_left_behind_are_counted(server):
    command = [BINARY, "load", "counter", "--tcp", "--port", str(server.tcp_port), "--clients", "2"]
    with subprocess.Popen(
        [*command, "--seconds", "30"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert any("2/2 playing" in line for line in process.stderr)
        server.stop()
        assert any("0/2 playing" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        report, _ = process.communicate(timeout=TIMEOUT)
    assert process.returncode == 1
    assert "2     resuming: " in report


def test_a_wrong_call_says_what_to_give():
    assert "name either a mode" in moontick("load").stderr
    assert moontick("load", "space", "--join-data", "{oops").returncode == 2
