"""examples/python, as a user runs it."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from harness import ROOT, TIMEOUT, until


def run_client(*arguments):
    command = [sys.executable, ROOT / "examples" / "python" / "client.py", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, check=False)


def test_it_flies_to_another_ship_and_shoots_it_down(start):
    spawn = ("--set", "space.spawn_near=0", "--set", "space.spawn_far=0")
    server = start(ROOT / "scripts" / "game" / "space", *spawn)
    target = server.player("target").join(mode="space")
    target.snapshot(lambda snapshot: snapshot["entities"])
    server.eval(target.room, "room:players()[1].avatar:teleport { x = 150, y = 150, z = 40 }")

    result = run_client("--port", server.port, "--score", 1)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("joined Space as player")
    assert result.stdout.endswith("score 1\n")
    server.wait_log("Python destroyed target")


def test_it_says_why_it_cannot_join(server):
    result = run_client("--port", server.port)
    assert result.returncode == 1
    assert result.stderr.startswith("no_such_mode: ")


def test_it_follows_travel_and_a_kick_ends_it(start):
    server = start(ROOT / "scripts" / "game" / "space")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run_client, "--port", server.port)
        (seated,) = until(lambda: [p for p in server.api("GET", "players")["players"] if p["room"]])
        here = seated["room"]
        until(lambda: server.eval(here, "#room:players()") == "1")
        there = server.api("POST", "rooms", {"mode": "space"})["room"]
        server.eval(here, f"room:travel(room:players(), {{ room = '{there}' }})")
        until(lambda: server.eval(there, "#room:players()") == "1")
        server.api("POST", f"players/{seated['player']}/kick")
    assert "travelling to Space\njoined Space" in running.result().stdout
    assert running.result().returncode == 1
    assert "kicked" in running.result().stderr
