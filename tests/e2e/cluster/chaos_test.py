"""Players earn coins and change rooms across three nodes, which die, stall and are restarted.

MOONTICK_MISHAPS sets how many times.
"""

import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress

from bank import board, ledger, rooms_of, stored_gold
from harness import Closed, until

MISHAPS = int(os.environ.get("MOONTICK_MISHAPS", "3"))
LEASE_MS = 1000
OPTIONS = {"lease_ms": LEASE_MS, "messages_per_second": 10000}


class Wanderer:
    """Never waits for an answer, so that it can't be held up by a node that gives none."""

    def __init__(self, cluster, node, chance):
        self.cluster, self.chance = cluster, chance
        self.client = node.player()
        self.id, self.key = self.client.id, self.client.key

    def dial(self, node, room):
        self.client.close()
        self.client = node.connect()
        self.client.send("hello", version=1, name="wanderer", key=self.key)
        self.client.send("join_room", room=room)

    def act(self, nodes, rooms):
        try:
            if self.chance.random() < 0.03:
                self.client.send("join_room", room=self.chance.choice(rooms))
            else:
                self.client.send("earn")
            while message := self.client.receive(0):
                name, fields = message
                if name == "redirect":
                    there = next(n for n in self.cluster.nodes if n.port == fields["port"])
                    self.dial(there, fields["room"])
        except (Closed, OSError):
            with suppress(OSError):
                self.dial(self.chance.choice(nodes), self.chance.choice(rooms))


def test_no_coin_is_lost_or_paid_twice_whatever_happens_to_the_nodes(cluster):
    chance = random.Random(10)
    nodes = [cluster.add(**OPTIONS) for _ in range(3)]
    rooms = sorted(node.api("POST", "rooms", {"mode": "bank"})["room"] for node in nodes * 2)
    until(lambda: cluster.redis.command("SCARD", "mt:rooms") == str(len(rooms)))
    crowd = [Wanderer(cluster, node, chance) for node in nodes * 3]

    def play(seconds):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            for wanderer in crowd:
                wanderer.act(nodes, rooms)
            time.sleep(0.01)

    for mishap in range(MISHAPS):
        play(chance.uniform(0.3, 1))
        victim = chance.choice(nodes)
        how = (signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP)[mishap % 3]
        victim.process.send_signal(how)
        play(1.5 * LEASE_MS / 1000)
        if how == signal.SIGSTOP:
            victim.process.send_signal(signal.SIGCONT)
        else:
            nodes[nodes.index(victim)] = cluster.add(**OPTIONS)
    play(0.5)
    for wanderer in crowd:
        wanderer.client.close()

    for node in nodes:
        node.stop()
    last = cluster.add()
    until(lambda: rooms_of(last) == rooms, "every room to be taken up")
    paid = sum((Counter(ledger(last, room)) for room in rooms), Counter())
    assert paid
    assert board(last) == paid
    assert {w.id: stored_gold(last, w.id) for w in crowd} == {w.id: paid[w.id] for w in crowd}
    print(f"{MISHAPS} mishaps; {sum(paid.values())} coins agree")
