#!/usr/bin/python3
"""How long travel takes on one server with SQLite, from the packet that asks to `joined`.

`./dev bench rooms` runs it.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import Server
from travellers import write_world

TRIPS = 40
TARGET_MS = 200


def time_trip(party: list, options: dict) -> float:
    began = time.monotonic()
    party[0].send("go", all=True, options=options)
    for player in party:
        player.wait_joined()
    return (time.monotonic() - began) * 1000


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        server = Server(folder / "log", write_world(folder / "world"), "--data", folder / "data")
        try:
            party = [server.player().join(mode="town") for _ in range(4)]
            legs = {"to a new private room": {"mode": "cave", "private": True}}
            legs["back, by id"] = {"room": party[0].room}
            times = {leg: [] for leg in legs}
            for _ in range(TRIPS):
                for leg, options in legs.items():
                    times[leg].append(time_trip(party, options))
        finally:
            server.stop()
    for leg, taken in times.items():
        print(f"four {leg}: median {statistics.median(taken):.0f} ms, worst {max(taken):.0f} ms")
    return int(any(statistics.median(taken) > TARGET_MS for taken in times.values()))


if __name__ == "__main__":
    sys.exit(main())
