"""Whether cost follows what changes. Each case plays a mode of ../scale at two sizes."""

import contextlib
import json
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import growth
import trial
from hosting import MODES, open_room, serving, shares_of_core

CHECKPOINT_SECONDS = 5


def state(options):
    """A room that changes one number each tick, among very many that stand still."""
    sizes = (1000, 100000)
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(serving(options, MODES / "big", "--set", f"big.keys={keys}"))
            for keys in sizes
        ]
        for server in servers:
            open_room(server, "big", bots=1)
        time.sleep(CHECKPOINT_SECONDS)
        small, big = shares_of_core(servers, 4 * CHECKPOINT_SECONDS)
        skipped = servers[1].metrics()["ticks_skipped_total"]
    print(f"  1,000 keys: {small:.2%} of a core; 100,000: {big:.2%}, {skipped:.0f} ticks skipped")
    return {"big_state_cpu_over_small": big / small, "big_state_skipped": skipped}


@contextlib.contextmanager
def hoarding(options, kilobytes):
    with serving(options, MODES / "hoard", "--set", f"hoard.kilobytes={kilobytes}") as server:
        command = [options.build / "moontick", "load", "hoard", "--clients", 32]
        command += ["--port", server.ports["enet"], "--seconds", 600]
        quiet = subprocess.DEVNULL
        with trial.running(command, trial.PLAYER_CORE, stdout=quiet, stderr=quiet):
            yield server
            if json.loads(server.request("/api/server"))["players"] != 32:
                raise trial.TrialError("not all the players of hoard were there")


def profiles(options):
    """32 players, whose profiles nothing touches."""
    with hoarding(options, 3) as first, hoarding(options, 36) as second:
        time.sleep(CHECKPOINT_SECONDS + 2)
        small, large = shares_of_core([first, second], 4 * CHECKPOINT_SECONDS)
    print(f"  3 KB profiles: {small:.2%} of a core; 36 KB: {large:.2%}")
    return {"large_profiles_cpu_over_small": large / small}


def write_cave(path, side):
    """A Tiled map, of which a third is wall."""
    chance = random.Random(1)
    layer = {"type": "tilelayer", "name": "walls", "width": side, "height": side}
    layer["data"] = [int(chance.random() < 1 / 3) for _ in range(side * side)]
    tiles = {"firstgid": 1, "name": "rock", "tilewidth": 16, "tileheight": 16, "tilecount": 1}
    tiles |= {"image": "rock.svg", "imagewidth": 16, "imageheight": 16, "columns": 1}
    document = {"type": "map", "orientation": "orthogonal", "width": side, "height": side}
    document |= {"tilewidth": 16, "tileheight": 16, "layers": [layer], "tilesets": [tiles]}
    path.write_text(json.dumps(document))


def maps(options):
    """Further rooms on a map of 256 by 256 tiles."""
    rooms = 10
    with tempfile.TemporaryDirectory() as folder:
        mode = shutil.copytree(MODES / "cave", Path(folder) / "cave")
        write_cave(mode / "cave.tmj", 256)
        with serving(options, mode) as server:
            open_room(server, "cave")
            memory, cpu = server.rss_mib(), server.cpu_seconds()
            for _ in range(rooms):
                open_room(server, "cave")
            memory = (server.rss_mib() - memory) / rooms
            cpu = (server.cpu_seconds() - cpu) / rooms * 1000
    print(f"  a further room on a large map: {memory:.2f} MiB, {cpu:.1f} ms")
    return {"further_room_mib": memory, "further_room_ms": cpu}


def view(options):
    """The share of a small room's ticks that start on time, while a huge one is looked at."""
    with serving(options, MODES / "swarm", MODES / "big") as server:
        path = f"/api/rooms/{open_room(server, 'swarm', bots=1)}/"
        open_room(server, "big", bots=1)
        time.sleep(8)  # so that its recording begins with all of them
        before = server.metrics()
        for request in ("view", "view", "state", "drawing?layers=shapes", "recording") * 5:
            reply = server.request(path + request)
            if reply.startswith('{"error"') or (request == "view" and len(reply) < 19000 * 20):
                raise trial.TrialError(f"the {request} of swarm came as {reply[:200]}")
        counts = server.metrics() - before
    ticks = counts["tick_delay_seconds_count"] + counts["ticks_skipped_total"]
    percent = 100 * counts['tick_delay_seconds_bucket{le="0.025"}'] / ticks
    print(f"  while 19,000 entities are viewed, {percent:.1f}% of ticks start within 25 ms")
    return {"viewed_on_time_percent": percent}


@contextlib.contextmanager
def serving_copies(options, count):
    """So many copies of a bundled game, with no rooms. It gives the server and one's init.lua."""
    with tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            shutil.copytree(trial.HERE.parents[2] / "scripts/game/kings", f"{folder}/k{number}")
        time.sleep(3)  # a scan doesn't trust the date of a file that is newer
        with serving(options, folder) as server:
            server.request("/api/modes")  # which waits for the start
            yield server, Path(folder) / "k0/init.lua"


def watching(options):
    """An edit's cost is what it adds to the idle one, until a look at the dates has seen it too."""
    edits, seconds = 3, 6
    with serving_copies(options, 30) as few, serving_copies(options, 300) as many:
        servers, inits = zip(few, many, strict=True)
        time.sleep(2)
        idle, costs = shares_of_core(servers, edits * seconds), [0, 0]
        for _ in range(edits):
            before = [server.cpu_seconds() for server in servers]
            for init in inits:
                init.write_text(f"{init.read_text()}\n")
            time.sleep(seconds)
            for at, server in enumerate(servers):
                costs[at] += (server.cpu_seconds() - before[at] - seconds * idle[at]) / edits
        if any(server.metrics()["reloads_total"] != edits for server in servers):
            raise trial.TrialError("an edit didn't go live")
    for count, share, cost in zip((30, 300), idle, costs, strict=True):
        print(f"  {count:>3} modes: {share:.2%} idle, {cost * 1000:.0f} ms an edit")
    return {"many_modes_idle_percent": 100 * idle[1], "edit_among_300_over_30": costs[1] / costs[0]}


CASES = (state, profiles, maps, view, watching, growth.growth)


def scale(options):
    """large states, maps and folders, and ten times as much of each feature"""
    figures = {}
    for case in CASES:
        figures |= case(options)
    return figures
