"""One trial: a fresh server on one core, the players on another, and what was measured."""

import collections
import contextlib
import dataclasses
import json
import os
import socket
import statistics
import subprocess
import time
from http.client import HTTPConnection
from pathlib import Path

HERE = Path(__file__).resolve().parent
TICK_RATE = 30
CORES = sorted(os.sched_getaffinity(0))
SERVER_CORE, PLAYER_CORE = CORES[:1], CORES[-1:]
TOKEN = "bench"


class TrialError(Exception):
    pass


@dataclasses.dataclass
class Result:
    cpu_us: float  # of the server, for each player and tick
    io_share: float  # of that CPU, in the networking thread, where the server tells
    bytes_per_second: float  # to one client
    rss_mib: float
    updates: float  # delivered, as a share of one for each player and tick
    applied: float  # inputs that were seen to take effect, as a share of those sent
    inputs: float  # sent, as a share of one for each player and tick
    hit_rate: float
    seen: float  # fighters in an update
    latency_ms: float  # from sending an input to the update that shows it; the median
    on_time: float | None  # ticks that started within 5 ms, where the server tells


@dataclasses.dataclass
class Server:
    build: Path
    protocol: str
    process: subprocess.Popen
    ports: dict

    def request(self, path, body=None, method="POST"):
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
        with contextlib.closing(HTTPConnection("127.0.0.1", self.ports["websocket"], 30)) as http:
            http.request(method if body else "GET", path, body, headers)
            return http.getresponse().read().decode()

    def cpu_seconds(self):
        """In the kernel too, over all threads, to the nanosecond."""
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9

    def rss_mib(self):
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20

    def metrics(self):
        lines = self.request("/metrics").splitlines() if self.protocol == "moontick" else []
        pairs = (line.rsplit(" ", 1) for line in lines if line.startswith("moontick_"))
        return collections.Counter({k.removeprefix("moontick_"): float(v) for k, v in pairs})


@contextlib.contextmanager
def running(command, cores, **options):
    process = subprocess.Popen(
        ["taskset", "--cpu-list", ",".join(map(str, cores)), *map(str, command)],
        text=True,
        errors="replace",
        **options,
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def free_port(kind):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def await_listening(process, port):
    deadline = time.monotonic() + 30
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)
    raise TrialError(f"{process.args[3]} didn't start")


@contextlib.contextmanager
def moontick(build, *options, threads=1, cores=SERVER_CORE, program=None):
    program = program or build / "moontick"
    ports = {
        "enet": free_port(socket.SOCK_DGRAM),
        "websocket": free_port(socket.SOCK_STREAM),
        "tcp": free_port(socket.SOCK_STREAM),
    }
    command = [program, "run", HERE / "modes"]
    if b"--in-memory" in subprocess.check_output([program, "run", "--help"]):
        command += ["--in-memory"]  # a baseline that lacks it is in memory anyway
    command += ["--threads", threads, *options]  # a store among these wins
    command += ["--port", ports["enet"], "--tcp-port", ports["tcp"]]
    command += ["--http-port", ports["websocket"], "--admin-token", TOKEN, "--log-level", "warn"]
    with running(command, cores, stdout=subprocess.DEVNULL) as process:
        await_listening(process, ports["websocket"])
        yield Server(build, "moontick", process, ports)


@contextlib.contextmanager
def colyseus(build):
    port = free_port(socket.SOCK_STREAM)
    command = ["node", HERE / "colyseus/server.js", port]
    environment = {**os.environ, "NODE_ENV": "production"}
    with running(command, SERVER_CORE, stdout=subprocess.DEVNULL, env=environment) as process:
        await_listening(process, port)
        yield Server(build, "colyseus", process, {"websocket": port})


@contextlib.contextmanager
def bare_enet(build, peers):
    port = free_port(socket.SOCK_DGRAM)
    with running([build / "tests/bench.arena.bare", port, peers], SERVER_CORE) as process:
        yield Server(build, "bare", process, {"enet": port})


def book_seat(server):
    seat = json.loads(server.request("/matchmake/joinOrCreate/arena", b"{}"))
    return f"/{seat['processId']}/{seat['roomId']}?sessionId={seat['sessionId']}\n"


@contextlib.contextmanager
def players(server, transport, mode, count, warm_up, seconds, skim=False):
    """Runs players.c. A mode of "-" leaves them in the lobby."""
    seats = [book_seat(server) for _ in range(count)] if server.protocol == "colyseus" else []
    command = [server.build / "tests/bench.arena.players", server.protocol, transport]
    command += [
        server.ports[transport],
        mode,
        count,
        warm_up,
        seconds,
        "skim" if skim else "decode",
    ]
    pipe = subprocess.PIPE
    with running(command, PLAYER_CORE, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        process.stdin.writelines(seats)
        process.stdin.close()
        yield process


def read_until(process, word):
    lines = []
    for line in process.stdout:
        lines.append(line)
        if line.startswith(word):
            return lines
    raise TrialError(process.stderr.read().strip())


def decode_colyseus(trace):
    command = ["node", HERE / "colyseus/decode.js"]
    done = subprocess.run(
        command, input="".join(trace), capture_output=True, text=True, check=False
    )
    if done.returncode != 0 or done.stderr:
        raise TrialError(f"Colyseus's patches didn't decode: {done.stderr[:500]}")
    return done.stdout.splitlines()


def study(trace, start, end):
    """What the witnesses sent and saw in the measured time. Each angle is a new one, so seeing it
    on one's own fighter shows that its input was applied."""
    waiting, first, last = {}, {}, {}
    sent = judged = shots = 0
    delays, seen = [], []
    for kind, *fields in map(str.split, trace):
        if kind not in ("sent", "saw") or int(fields[1]) < start:
            continue
        player, now, angle, *rest = map(int, fields)
        if kind == "sent":
            sent += 1
            shots += rest[0]
            if now < end - 0.3e9:  # later ones may still be on their way
                judged += 1
                waiting[player, angle] = now
        else:
            if (player, angle) in waiting:
                delays.append(now - waiting.pop((player, angle)))
            seen.append(rest[0])
            first.setdefault(player, rest[1])
            last[player] = rest[1]
    if not delays:
        raise TrialError("no input was seen to take effect")
    # A witness fires for one player, and sees the hits of all in its room.
    hits = sum(last[player] - first[player] for player in first)
    return {
        "inputs": sent / len(first) / TICK_RATE / ((end - start) / 1e9),
        "applied": len(delays) / judged,
        "latency_ms": statistics.median(delays) / 1e6,
        "seen": statistics.mean(seen),
        "hit_rate": hits / (shots * 16),
    }


def play(server, transport, count, seconds, mode="arena", skim=False, warm_up=2):
    with players(server, transport, mode, count, warm_up, seconds, skim) as process:
        trace = read_until(process, "start")
        start = int(trace[-1].split()[1])
        metrics, cpu, clock = server.metrics(), server.cpu_seconds(), time.monotonic()
        trace += read_until(process, "end")
        cpu = server.cpu_seconds() - cpu
        cpu_share = cpu / (time.monotonic() - clock)
        rss, metrics = server.rss_mib(), server.metrics() - metrics
    end, updates, size = map(int, trace[-1].split()[1:])
    elapsed = (end - start) / 1e9
    updates_paid_for = updates
    if server.protocol == "colyseus":
        trace = decode_colyseus(trace)
        updates_paid_for = count * TICK_RATE * elapsed  # it may send one patch for two steps
    ticks = metrics["tick_delay_seconds_count"] + metrics["ticks_skipped_total"]
    return Result(
        cpu_us=cpu_share * elapsed * 1e6 / updates_paid_for,
        io_share=metrics["io_cpu_seconds_total"] / cpu,
        bytes_per_second=size / count / elapsed,
        rss_mib=rss,
        updates=updates / count / TICK_RATE / elapsed,
        on_time=metrics['tick_delay_seconds_bucket{le="0.005"}'] / ticks if ticks else None,
        **study(trace, start, end),
    )
