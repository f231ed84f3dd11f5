"""Clients join, score, leave, drop and resume on every transport, while a good or a broken edit
lands each second. It fails on a crash, a lost point, a broken edit going live, or growing memory.

The seed decides what is done, though not how it interleaves with the server's ticks."""

import argparse
import random
import re
import resource
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import msgpack

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "e2e"))
from harness import TRANSPORTS, Server, until, write

SOURCE = (HERE / "tally/init.lua").read_text()
BROKEN = 999_999  # the edition that no client may ever see
MISTAKES = [
    "if then",
    "error('while loading')",
    "game.entity('pawn', { sped = 1 })",
    "game.on('tick', function() return room.state.missing.field end)",
    "game.on('reload', function() while true do end end)",
]
SNAPSHOT = b"\x92" + msgpack.packb("snapshot")  # how one begins
FLAT_AFTER = 120  # seconds, by which recordings and buffers have reached their full size


class Player:
    """A person, who outlives connections, and knows what the server should remember."""

    def __init__(self, soak):
        self.soak = soak
        self.client = self.key = self.room = None
        self.score = self.total = self.unanswered = self.edition = 0
        self.connect()
        self.join()

    def connect(self):
        self.client = self.soak.server.connect(self.soak.random.choice(TRANSPORTS))
        self.soak.server.clients.clear()
        self.client.while_waiting = lambda: self.soak.listen(but=self)
        self.client.hello(key=self.key)
        self.key = self.client.key

    def join(self):
        self.room = self.client.join(mode="tally").room
        self.score = 0

    def listen(self):
        while self.client and (data := self.client.receive_bytes(0)):
            if data.startswith(SNAPSHOT):
                continue
            name, fields = message = msgpack.unpackb(data)
            assert name not in ("error", "left"), message
            if name == "added":
                self.score, self.total = self.score + 1, self.total + 1
                self.unanswered -= 1
                self.edition = fields["edition"]
                assert (fields["score"], fields["total"]) == (self.score, self.total), fields
                assert self.edition != BROKEN, "a broken edit went live"
        return self

    def settle(self):
        def is_answered():
            if self.listen().unanswered > 0:
                self.soak.listen()
            return self.unanswered == 0

        until(is_answered, "a point to be counted")

    def add(self):
        self.client.input(move_x=self.soak.random.uniform(-1, 1))
        self.client.send("add")
        self.unanswered += 1

    def leave(self):
        self.settle()
        self.client.send("leave_room")
        self.client.expect("left")

    def drop(self):
        self.settle()
        if self.soak.random.random() < 0.5:  # else an ENet client just vanishes
            self.client.close()
        self.client = None

    def resume(self):
        self.connect()
        assert self.client.wait_joined().room == self.room


class Soak:
    def __init__(self, folder, seed):
        self.random = random.Random(seed)
        self.script = write(folder / "modes/tally/init.lua", SOURCE)
        options = ["--data", folder / "data", "--limit", "seat_hold_ms=600000"]
        self.server = Server(folder / "server.log", folder / "modes", *options)
        self.players = []
        self.done = Counter()
        self.memory = []
        self.edition = 0

    def save(self, edition, more=""):
        text = f"{SOURCE}function game.rules.edition() return {edition} end\n{more}\n"
        write(self.script.with_suffix(".new"), text).replace(self.script)

    def edit(self):
        if self.random.random() < 0.4:
            self.save(BROKEN, self.random.choice(MISTAKES))
            self.done["broken edits"] += 1
        else:
            self.edition += 1
            self.save(self.edition, f"game.room_fields {{ extra{self.edition % 3} = 'u8' }}")
            self.done["good edits"] += 1

    def churn(self):
        index = self.random.randrange(len(self.players))
        player = self.players[index]
        deed = self.random.choice(["drops", "rejoins", "newcomers"]) if player.client else "resumes"
        self.done[deed] += 1
        if deed == "resumes":
            player.resume()
        elif deed == "drops":
            player.drop()
        elif deed == "rejoins":
            player.leave()
            player.join()
        else:
            player.leave()
            player.client.close()
            player.client = None
            self.players[index] = Player(self)

    def listen(self, but=None):
        """The server drops whoever stops reading, so this goes on while any one player waits."""
        for player in self.players:
            if player is not but:
                player.listen()

    def run(self, clients, seconds):
        while len(self.players) < clients:
            self.players.append(Player(self))
            self.listen()
        start = time.monotonic()
        while (elapsed := time.monotonic() - start) < seconds:
            if elapsed >= len(self.memory):
                self.edit()
                self.memory.append(self.server.metric("resident_memory_bytes") / 2**20)
                if len(self.memory) % 60 == 0:
                    print(f"{elapsed:.0f} s: {self.memory[-1]:.1f} MiB", flush=True)
            self.churn()
            for player in self.random.sample(self.players, 1 + clients // 20):
                if player.client:
                    player.add()
                    self.done["points"] += 1
            self.listen()

    def check_everyone(self):
        """Each gets its seat back, with its score, under the last edit."""
        self.edition += 1
        self.save(self.edition)
        for player in self.players:
            if not player.client:
                player.resume()
                self.listen()

        def all_are_current():
            self.listen()
            behind = [player for player in self.players if player.edition != self.edition]
            for player in behind:
                if player.unanswered == 0:
                    player.add()
            return not behind

        until(all_are_current, "the last edit to reach every room")

    def check_memory(self):
        steady = self.memory[FLAT_AFTER:]
        if len(steady) < FLAT_AFTER:
            print(f"Memory ended at {self.memory[-1]:.1f} MiB; a run this short can't judge it.")
            return
        third = len(steady) // 3
        early, late = statistics.median(steady[:third]), statistics.median(steady[-third:])
        print(f"Memory went from {early:.1f} to {late:.1f} MiB.")
        assert late <= early * 1.1, "memory grew"


def main():
    parser = argparse.ArgumentParser(prog="./dev soak", description=__doc__)
    parser.add_argument("--seconds", type=int, default=1200, help="default: 1200")
    parser.add_argument("--clients", type=int, default=500, help="default: 500")
    parser.add_argument("--seed", type=int, default=1, help="default: 1")
    options = parser.parse_args()
    if options.seconds < 1 or options.clients < 1:
        parser.error("--seconds and --clients must be at least 1")
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65536), most_files))

    with tempfile.TemporaryDirectory() as folder:
        soak = Soak(Path(folder), options.seed)
        try:
            soak.run(options.clients, options.seconds)
            soak.check_everyone()
            soak.check_memory()
            counts = ("reloads_total", "reloads_refused_total")
            live, refused = (int(soak.server.metric(name)) for name in counts)
            assert soak.server.stop() == 0, "the server didn't stop cleanly"
            assert not re.search("Sanitizer|runtime error", soak.server.log)
        except BaseException:
            status = soak.server.stop()
            print(soak.server.log[-8000:], f"The server's exit status was {status}.", sep="\n")
            raise
    deeds = ", ".join(f"{count} {deed}" for deed, count in sorted(soak.done.items()))
    print(f"Passed: {deeds}; {live} versions went live and {refused} were refused.")


if __name__ == "__main__":
    main()
