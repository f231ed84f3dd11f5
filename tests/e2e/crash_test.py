"""kill -9 at random moments, while players earn coins and change rooms.

MOONTICK_CRASHES sets the number of rounds.
"""

import os
import random
import signal
import time
from collections import Counter

from bank import board, ledger, limits, rooms_of, stored_gold, write_bank
from harness import until

ROUNDS = int(os.environ.get("MOONTICK_CRASHES", "6"))
PLAYERS, ROOMS = 12, 6


def play(players, rooms, chance):
    """Errors such as room_full and not_in_room are part of it, so replies are only drained."""
    deadline = time.monotonic() + chance.uniform(0.05, 0.6)
    while time.monotonic() < deadline:
        for player in players:
            if chance.random() < 0.04:
                player.send("join_room", room=chance.choice(rooms))
            else:
                player.send("earn")
            while player.receive(0):
                pass
        time.sleep(0.005)


def assert_books_agree(server, rooms, ids):
    assert rooms_of(server) == rooms
    paid = sum((Counter(ledger(server, room)) for room in rooms), Counter())
    assert {who: stored_gold(server, who) for who in ids} == {who: paid[who] for who in ids}
    assert board(server) == paid
    return paid


def test_every_profile_agrees_with_its_match_after_kill_9(start, tmp_path):
    chance = random.Random(9)
    command = [write_bank(tmp_path / "modes"), "--data", tmp_path / "data", "--no-watch"]
    command += limits(checkpoint_ms=150, messages_per_second=10000)
    server = start(*command)
    rooms = sorted(server.api("POST", "rooms", {"mode": "bank"})["room"] for _ in range(ROOMS))
    keys = {player.id: player.key for player in (server.player() for _ in range(PLAYERS))}
    until(lambda: server.log.count("opened") == ROOMS)
    server.stop()

    paid = Counter()
    for _ in range(ROUNDS + 1):
        server = start(*command)
        before, paid = paid, assert_books_agree(server, rooms, keys)
        assert not before - paid, "coins that had been stored were lost"
        players = [server.player(key=key) for key in keys.values()]
        for player in players:
            player.send("join_room", mode="bank")
        if not paid:
            for player in players:
                player.send("earn")
            until(lambda running=server: board(running), "a first coin to be stored")
        play(players, rooms, chance)
        server.stop(signal.SIGKILL)
        for player in players:
            player.close()
    print(f"{ROUNDS} crashes; {sum(paid.values())} coins agree")
    assert paid
