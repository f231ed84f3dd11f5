"""Plays a moment of `space` against bots, on the installed program that $MOONTICK names."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import TRANSPORTS, Server

server = Server(Path("server.log").resolve(), "--bots", "2")
try:
    for transport in TRANSPORTS:
        player = server.player(transport, transport).join(mode="space")
        player.input(move_x=1)
        player.snapshot(lambda seen: seen["input"] and any(p["is_bot"] for p in seen["players"]))
    assert server.http("GET", "/play.js")[0] == 200
finally:
    status = server.stop()
assert status == 0, server.log
print("played a match on", server.process.args[0])
