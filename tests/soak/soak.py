"""Clients join, score, leave, drop and resume on every transport, while a good or a broken edit
lands each second. Every few seconds a file is saved in two halves, a version is rolled back, or the
server restarts. It fails on a crash, a lost point, a wrong version being live, or growing memory.

The seed decides what is done, though not how it interleaves with the server's ticks."""

import argparse
import itertools
import os
import random
import re
import resource
import signal
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import msgpack

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "e2e"))
from harness import TRANSPORTS, Server, save, until, write

SOURCE = (HERE / "tally/init.lua").read_text()
BROKEN = 999_999  # the edition that no client may ever see
MISTAKES = [
    "if then",
    "error('while loading')",
    "game.entity('pawn', { sped = 1 })",
    "game.on('tick', function() return room.state.missing.field end)",
    # It allocates, since ThreadSanitizer delivers the CPU timer's signal only in a call to libc.
    "game.on('reload', function() while true do local _ = {} end end)",
]
SNAPSHOT = b"\x92" + msgpack.packb("snapshot")  # how one begins
# Where the file can be cut and still load, having lost kinds, fields, packets or handlers.
CLEAN_CUTS = [blank.end() for blank in re.finditer("\n\n", SOURCE)]
DISRUPT_EVERY = 3  # seconds of ordinary play
RESTARTS_UNTIL = 120  # seconds; memory can be judged only in a process that lasts
FLAT_AFTER = (
    120  # seconds from a start, by which recordings and buffers have reached their full size
)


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
                books = {"score": self.score, "taps": self.score, "total": self.total}
                assert books.items() <= fields.items(), (books, fields)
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
        self.folder = folder
        self.script = write(folder / "modes/tally/init.lua", SOURCE)
        self.players = []
        self.done = Counter()
        self.memory = []
        self.edition = 0
        self.start_server()

    def start_server(self):
        options = ["--data", self.folder / "data", "--limit", "seat_hold_ms=600000"]
        self.server = Server(self.folder / "server.log", self.folder / "modes", *options)
        self.started = time.monotonic()

    def stop_server(self, how=signal.SIGTERM):
        self.done["reloads"] += int(self.server.metric("reloads_total"))
        self.done["refused reloads"] += int(self.server.metric("reloads_refused_total"))
        assert self.server.stop(how) == 0, "the server didn't stop cleanly"
        assert not re.search("Sanitizer|runtime error", self.server.log)

    # Edits

    @staticmethod
    def text_of(edition, more=""):
        return f"{SOURCE}function game.rules.edition() return {edition} end\n{more}\n"

    def save(self, edition, more=""):
        save(self.script, self.text_of(edition, more))

    def publish(self):
        """Puts a new edition live in every room. Returns its number, and its version's name."""
        self.edition += 1
        self.save(self.edition)
        self.server.api("POST", "reload", {})
        return self.edition, self.live_version()

    def live_version(self):
        return self.server.api("GET", "modes")["modes"][0]["version"]

    def verdicts(self):
        return self.server.metric("reloads_total") + self.server.metric("reloads_refused_total")

    def wait_for_watcher(self, change):
        """Makes a change to the file, and waits until the server has taken or refused it."""
        before = self.verdicts()
        change()
        until(lambda: self.listen() or self.verdicts() > before, "the watcher to see a save")

    def edit(self):
        if self.random.random() < 0.4:
            self.save(BROKEN, self.random.choice(MISTAKES))
            self.done["broken edits"] += 1
        else:
            self.edition += 1
            self.save(self.edition, f"game.room_fields {{ extra{self.edition % 3} = 'u8' }}")
            self.done["good edits"] += 1

    def write_half(self, cut):
        """Begins a save in place, as over SFTP. Returns the rest of the next edition's text.

        Nobody scores or joins until that is written, since the half may have no handler for it.
        """
        self.settle_everyone()
        self.edition += 1
        text, whole = self.text_of(self.edition), self.live_version()
        # Every edition begins alike. Emptying the file first could draw a verdict of its own.
        self.wait_for_watcher(lambda: os.truncate(self.script, len(text[:cut].encode())))
        went_live = self.live_version() != whole
        assert went_live or cut not in CLEAN_CUTS, "a half that loads should have gone live"
        self.done["half-written saves that went live" if went_live else "refused halves"] += 1
        for player in self.random.sample(self.players, 1 + len(self.players) // 20):
            (player.drop if player.client else player.resume)()
        return text[cut:]

    def write_rest(self, rest):
        with self.script.open("a") as file:
            file.write(rest)
        self.server.api("POST", "reload", {})

    def roll_back(self, version):
        self.server.api("POST", "modes/tally/rollback", {"version": version})
        self.done["roll-backs"] += 1

    def restart(self, while_down=lambda: None):
        self.settle_everyone()
        self.stop_server(self.random.choice([signal.SIGTERM, signal.SIGINT, signal.SIGHUP]))
        for player in self.players:
            if player.client:
                player.client.close()
                player.client = None
        while_down()
        self.start_server()
        self.done["restarts"] += 1

    # Disruptions. Each ends by checking everyone's books, under the edition that should be live.

    def save_in_halves(self):
        self.publish()
        cuts = [self.random.choice(CLEAN_CUTS[:3]), self.random.randrange(1, len(SOURCE))]
        for cut in cuts:
            self.write_rest(self.write_half(cut))
            self.check_everyone(self.edition)

    def roll_back_a_half(self):
        edition, version = self.publish()
        self.write_half(self.random.choice(CLEAN_CUTS))
        self.roll_back(version)
        self.check_everyone(edition)

    def restart_after_a_roll_back(self):
        edition, version = self.publish()
        self.publish()
        self.roll_back(version)
        self.restart()
        self.check_everyone(edition)

    def restart_in_mid_save(self):
        self.publish()
        rest = self.write_half(self.random.choice(CLEAN_CUTS[:3]))
        self.restart()
        self.write_rest(rest)
        self.check_everyone(self.edition)

    def restart_onto_a_broken_edit(self):
        edition, _ = self.publish()
        self.restart(lambda: self.save(BROKEN, self.random.choice(MISTAKES)))
        self.check_everyone(edition)

    # Play

    def settle_everyone(self):
        for player in self.players:
            player.settle()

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

    def play(self, seconds):
        """Ordinary play, with an edit each second."""
        for _ in range(seconds):
            self.edit()
            end = time.monotonic() + 1
            while time.monotonic() < end:
                self.churn()
                for player in self.random.sample(self.players, 1 + len(self.players) // 20):
                    if player.client:
                        player.add()
                        self.done["points"] += 1
                self.listen()
            self.memory.append(
                (time.monotonic(), self.server.metric("resident_memory_bytes") / 2**20)
            )

    def run(self, clients, seconds):
        """However short the run, it has every disruption at least once."""
        while len(self.players) < clients:
            self.players.append(Player(self))
            self.listen()
        edits = [self.save_in_halves, self.roll_back_a_half]
        restarts = [
            self.restart_after_a_roll_back,
            self.restart_in_mid_save,
            self.restart_onto_a_broken_edit,
        ]
        start, minutes = time.monotonic(), 0
        for count, disrupt in enumerate(itertools.cycle(edits + restarts)):
            elapsed, is_first_time = time.monotonic() - start, count < len(edits + restarts)
            if elapsed >= seconds and not is_first_time:
                break
            self.play(DISRUPT_EVERY)
            if disrupt in edits or is_first_time or elapsed < RESTARTS_UNTIL:
                disrupt()
            if elapsed // 60 > minutes:
                minutes = elapsed // 60
                print(f"{elapsed:.0f} s: {self.memory[-1][1]:.1f} MiB", flush=True)
        self.check_memory()
        self.restart_after_a_roll_back()  # the rooms of a process that has run for long

    def check_everyone(self, edition):
        """Each gets its seat back, with its score, under that edition."""
        for player in self.players:
            if not player.client:
                player.resume()
                self.listen()
        self.settle_everyone()
        for player in self.players:
            player.edition = None

        def all_are_current():
            self.listen()
            behind = [player for player in self.players if player.edition != edition]
            for player in behind:
                if player.unanswered == 0:
                    player.add()
            return not behind

        until(all_are_current, f"edition {edition} to be live in every room")

    def check_memory(self):
        steady = [size for when, size in self.memory if when > self.started + FLAT_AFTER]
        if len(steady) < FLAT_AFTER:
            print(f"Memory ended at {self.memory[-1][1]:.1f} MiB; a run this short can't judge it.")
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
            soak.stop_server()
        except BaseException:
            status = soak.server.stop()
            print(soak.server.log[-8000:], f"The server's exit status was {status}.", sep="\n")
            raise
    deeds = ", ".join(f"{count} {deed}" for deed, count in sorted(soak.done.items()))
    print(f"Passed: {deeds}.")


if __name__ == "__main__":
    main()
