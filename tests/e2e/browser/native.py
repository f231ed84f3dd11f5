"""An ENet player for the browser tests: native.py PORT ROOM.

It prints each snapshot's players as a line of JSON. Once both others have scored, it steps north
and shoots one of them.
"""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness import EnetClient


def main(port, room):
    client = EnetClient(int(port))
    client.hello("native")
    client.join(room=room, data={"paint": "cyan"})
    fired = False
    while True:
        snapshot = client.snapshot()
        places = {entity["id"]: entity["y"] for entity in snapshot["entities"]}
        players = snapshot["players"]
        print(json.dumps({p["name"]: places[p["avatar"]] for p in players}), flush=True)
        scorers = [p for p in players if p["points"] > 0 and p["name"] != "native"]
        if len(scorers) == 2:
            client.input(move_y=1)
            if not fired:
                client.send("fire", at=scorers[0]["avatar"])
                fired = True


if __name__ == "__main__":
    main(*sys.argv[1:])
