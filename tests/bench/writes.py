"""How long room:write takes to be answered, as a client sees it, at the default tick rate.

`./dev bench rooms` runs it.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

E2E = Path(__file__).resolve().parents[1] / "e2e"
sys.path[:0] = [str(E2E), str(E2E / "cluster")]

ROOMS, ROUNDS, TARGET_MS = 20, 10, 100
MODE = """\
game.mode {}
game.packet("write", { from = "client" })
game.packet("begun", { from = "server" })
game.packet("written", { from = "server" })
game.task("write", function(player)
  player:send("begun", {})
  assert(wait_for(room:write(room.id, string.rep("x", 1000))))
  player:send("written", {})
end)
game.on_packet("write", function(player)
  room:run("write", player)
end)
"""


def measure(folder, *flags):
    from harness import Server, write

    write(folder / "modes" / "writer" / "init.lua", MODE)
    server = Server(folder / "log", folder / "modes", *flags)
    try:
        players = [server.player().create("writer") for _ in range(ROOMS)]
        times = []
        for player in players * ROUNDS:
            player.send("write")
            player.expect("begun")
            began = time.monotonic()
            player.expect("written")
            times.append(1000 * (time.monotonic() - began))
        return statistics.median(times), statistics.quantiles(times, n=20)[-1]
    finally:
        server.stop()


def main(folder):
    from nodes import Redis

    redis, missed = Redis(folder / "redis"), False
    try:
        for name, flags in {
            "SQLite": ("--data", folder / "data"),
            "Redis": ("--redis", redis.url),
        }.items():
            median, slow = measure(folder, *flags)
            missed |= median > TARGET_MS
            print(
                f"{name}: median {median:.0f} ms (target {TARGET_MS}), 95th percentile {slow:.0f} ms"
            )
    finally:
        redis.stop()
    return int(missed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary)))
