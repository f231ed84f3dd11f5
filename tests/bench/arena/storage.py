"""What outliving the process costs, in the arena: checkpoints' CPU, Redis traffic, a drain's pause.

Usage: storage.py BUILD_FOLDER [checkpoints|traffic|drain...]
"""

import contextlib
import json
import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import msgpack
import trial

PLAYERS, ROOMS = 512, 32
SECONDS = 19  # four checkpoints of each room
NEVER = 3600000


def checkpoints(build, rounds=5):
    """The same folder and the same game, with checkpoints and without, in turn."""
    ratios = []
    for _ in range(rounds):
        cpu = {}
        for every in (5000, NEVER):
            with (
                tempfile.TemporaryDirectory() as data,
                trial.moontick(
                    build, "--data", data, "--limit", f"checkpoint_ms={every}"
                ) as server,
            ):
                cpu[every] = trial.play(server, "enet", PLAYERS, SECONDS / 2, skim=True).cpu_us
        ratios.append(cpu[5000] / cpu[NEVER])
        print(f"  {cpu[5000]:.2f} us with checkpoints, {cpu[NEVER]:.2f} without", flush=True)
    return {"checkpoint_cpu_percent": 100 * (statistics.median(ratios) - 1)}


@contextlib.contextmanager
def redis():
    port = trial.free_port(socket.SOCK_STREAM)
    with tempfile.TemporaryDirectory() as folder:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", folder]
        command += ["--save", "", "--appendonly", "yes"]
        with trial.running(command, trial.CORES, stdout=subprocess.DEVNULL) as process:
            trial.await_listening(process, port)
            yield port


def redis_counters(port):
    info = subprocess.check_output(["redis-cli", "-p", str(port), "INFO", "all"], text=True)
    values = dict(line.split(":", 1) for line in info.splitlines() if ":" in line)
    return {
        "bytes_in": int(values["total_net_input_bytes"]),
        "bytes_out": int(values["total_net_output_bytes"]) + len(info),  # this reply's own
        "calls": int(values["cmdstat_evalsha"].split(",")[0].removeprefix("calls=")),
        "cpu_us": 1e6 * (float(values["used_cpu_sys"]) + float(values["used_cpu_user"])),
        "memory": int(values["used_memory"]),
        "reply": len(info),
    }


def redis_rates(port):
    before = redis_counters(port)
    time.sleep(SECONDS)
    after = redis_counters(port)
    after["bytes_out"] -= after["reply"]
    rates = {name: (after[name] - before[name]) / SECONDS for name in before if name != "reply"}
    return rates | {"memory": after["memory"]}


@contextlib.contextmanager
def playing(server, count):
    with trial.players(server, "enet", "arena", count, 5, 60, skim=True) as players:
        trial.read_until(players, "start")
        threading.Thread(target=players.stdout.read, daemon=True).start()  # or they would block
        yield


def traffic(build):
    """By Redis's own counters, each second: an idle node, then what each room adds."""
    with redis() as port, trial.moontick(build, "--redis", f"127.0.0.1:{port}") as server:
        idle = redis_rates(port)
        with playing(server, PLAYERS):
            busy = redis_rates(port)
    return {
        "idle_node": idle,
        "each_room": {name: (busy[name] - idle[name]) / ROOMS for name in idle},
    }


class Witness(threading.Thread):
    """Joins a room, follows one redirect, and notes the longest gap between two snapshots."""

    def __init__(self, port):
        super().__init__(daemon=True)
        self.key = self.gap = None
        self.connect(port, ["create_room", {"mode": "arena"}])

    def connect(self, port, request):
        self.socket = socket.create_connection(("127.0.0.1", port), 30)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")
        for message in (["hello", {"version": 1, "name": "witness", "key": self.key}], request):
            data = msgpack.packb(message)
            self.socket.sendall(struct.pack(">I", len(data)) + data)

    def run(self):
        last, moved = None, False
        while self.gap is None:
            size = int.from_bytes(self.stream.read(4), "big")
            name, fields = msgpack.unpackb(self.stream.read(size))
            if name == "welcome":
                self.key = fields["key"]
            elif name == "redirect":
                self.connect(fields["tcp_port"], ["join_room", {"room": fields["room"]}])
                moved = True
            elif name == "snapshot":
                self.gap = time.monotonic() - last if moved else None
                last = time.monotonic()


def drain(build):
    """From a room's last snapshot on the old node to its first on the new one."""
    with redis() as port, trial.moontick(build, "--redis", f"127.0.0.1:{port}") as old:
        witnesses = [Witness(old.ports["tcp"]) for _ in range(ROOMS)]
        for witness in witnesses:
            witness.start()
        with (
            playing(old, PLAYERS - ROOMS),
            trial.moontick(build, "--redis", f"127.0.0.1:{port}", cores=trial.CORES),
        ):
            while len(json.loads(old.request("/api/nodes"))["nodes"]) < 2:
                time.sleep(0.05)
            began = time.monotonic()
            reply = json.loads(old.request("/api/drain", b"{}"))
            took = time.monotonic() - began
            for witness in witnesses:
                witness.join(30)
    if reply != {"moved": ROOMS, "left": 0}:
        raise trial.TrialError(f"the drain answered {reply}")
    gaps = [1000 * witness.gap for witness in witnesses]
    return {
        "drain_s": took,
        "median_pause_ms": statistics.median(gaps),
        "worst_pause_ms": max(gaps),
    }


if __name__ == "__main__":
    parts = {part.__name__: part for part in (checkpoints, traffic, drain)}
    for chosen in sys.argv[2:] or parts:
        print(f"{chosen}: {parts[chosen].__doc__}", flush=True)
        print(json.dumps(parts[chosen](Path(sys.argv[1])), indent=2))
