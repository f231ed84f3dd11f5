#!/usr/bin/python3
"""A Moontick client in a page: it joins `space`, chases the nearest ship and shoots at it.

sudo apt install python3-enet python3-msgpack
examples/python/client.py --seconds 30
"""

import argparse
import math
import sys
import time

import enet
import msgpack

RELIABLE, UNRELIABLE = 0, 1
PATIENCE = 10  # seconds to wait for a silent server
FINAL_ERRORS = ("replaced", "kicked", "banned")


class Connection:
    """Messages are MessagePack arrays, [name, {fields}], one to an ENet packet."""

    def __init__(self, host, port):
        self.dial(host, port)

    def dial(self, host, port):
        self.host = enet.Host(None, 1, 2, 0, 0)
        self.peer = self.host.connect(enet.Address(host.encode(), port), 2)
        if self.host.service(PATIENCE * 1000).type != enet.EVENT_TYPE_CONNECT:
            sys.exit(f"No server answers at {host}:{port}. Start one with ./dev run.")

    def send(self, name, fields, channel=RELIABLE):
        flags = enet.PACKET_FLAG_RELIABLE if channel == RELIABLE else 0
        self.peer.send(channel, enet.Packet(msgpack.packb([name, fields]), flags))

    def receive(self):
        event = self.host.service(PATIENCE * 1000)
        if event.type != enet.EVENT_TYPE_RECEIVE:
            sys.exit("The connection to the server was lost.")
        return msgpack.unpackb(event.packet.data, strict_map_key=False)

    def close(self):
        self.send("leave_room", {})
        self.host.flush()
        self.peer.disconnect_now()


def position(entity):
    return entity["x"], entity["y"], entity["z"]


def chase(ship, ships):
    """The controls that point the ship at the nearest other, and how far away that is."""
    others = [position(other) for other in ships if other is not ship]
    if not others:
        return {"move_x": 1, "yaw": ship["yaw"] + 0.02}, math.inf
    target = min(others, key=lambda other: math.dist(position(ship), other))
    dx, dy, dz = (there - here for here, there in zip(position(ship), target, strict=True))
    distance = math.hypot(dx, dy, dz)
    controls = {
        "move_x": 1 if distance > 30 else 0,
        "yaw": math.atan2(dy, dx),
        "pitch": math.atan2(dz, math.hypot(dx, dy)),
    }
    return controls, distance


def play(connection, name, seconds, goal):
    connection.send("hello", {"version": 1, "name": name})
    connection.send("join_room", {"mode": "space", "data": {"skin": "dart"}})
    player = key = epoch = None
    seq = score = 0
    next_shot = 0
    end = time.monotonic() + seconds

    while time.monotonic() < end and score < goal:
        packet, fields = connection.receive()
        if packet == "welcome":
            player, key = fields["player"], fields["key"]
        elif packet == "redirect":
            connection.peer.disconnect_now()
            connection.dial(fields["host"], fields["port"])
            connection.send("hello", {"version": 1, "name": name, "key": key})
            connection.send("join_room", {"room": fields["room"], "data": {"skin": "dart"}})
        elif packet in ("joined", "reloaded"):
            epoch = fields["epoch"]
            print(f"{packet} {fields['schema']['title']} as player {player}")
        elif packet == "error":
            print(f"{fields['code']}: {fields['message']}", file=sys.stderr)
            if epoch is None or fields["code"] in FINAL_ERRORS:
                sys.exit(1)
        elif packet == "left" and "travel" in fields:  # `joined` follows by itself
            print(f"travelling to {fields['travel']['title']}")
        elif packet == "left":
            sys.exit(f"Left the room: {fields['reason']}")
        elif packet == "snapshot" and fields["epoch"] == epoch:
            me = next(each for each in fields["players"] if each["id"] == player)
            if me.get("score", score) != score:
                score = me["score"]
                print(f"score {score}")
            ships = {each["id"]: each for each in fields["entities"] if each["kind"] == "ship"}
            if me.get("avatar") not in ships or fields["inputs_queued"] > 1:
                continue  # waiting to respawn, or ahead of the server

            controls, distance = chase(ships[me["avatar"]], ships.values())
            seq += 1
            stamp = {"seq": seq, "epoch": epoch, "view_tick": fields["tick"]}
            if distance < 150 and fields["time"] >= next_shot:
                next_shot = fields["time"] + 0.3
                connection.send("input", controls | stamp)  # reliably, so the shot follows the aim
                connection.send("fire", {})
            else:
                connection.send("input", controls | stamp, UNRELIABLE)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=7777)
    parser.add_argument("--name", default="Python")
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop after this long")
    parser.add_argument("--score", type=int, default=math.inf, help="stop at this score")
    options = parser.parse_args()
    connection = Connection(options.host, options.port)
    try:
        play(connection, options.name, options.seconds, options.score)
    except KeyboardInterrupt:
        pass
    finally:
        connection.close()


if __name__ == "__main__":
    main()
