"""Each feature at its usual size and at ten times that. A case gives CPU seconds and work done."""

import json
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import trial
from hosting import MODES, open_room, serving, shares_of_core

ROUNDS = 5
STARTS = 6
SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><circle r="{}"/>{}</svg>'


def run(*command):
    """Its CPU seconds and its output."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != 0:
        raise trial.TrialError(f"{command[:3]} failed: {(done.stderr + done.stdout)[-500:]}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def play(options, mode, size, players=0):
    command = [options.build / "tests/bench.scale.growth", mode, size, players, 6]
    return tuple(map(float, run(*command)[1].split()))


def ticks_of(mode, players=0):
    return lambda options, size: play(options, mode, size, players)


def players_in(mode, setting):
    return lambda options, players: play(options, mode, setting, players)


def count_done(server, rooms):
    code = json.dumps({"code": "room.state.done or 0"})
    replies = (server.request(f"/api/rooms/{room}/eval", code) for room in rooms)
    return sum(int(json.loads(reply)["text"]) for reply in replies)


def served(server, rooms):
    """The work is counted in three rooms, since asking takes a tick in each."""
    time.sleep(1)
    before, clock = count_done(server, rooms[:3]), time.monotonic()
    (share,) = shares_of_core([server], 5)
    done = count_done(server, rooms[:3]) - before
    return share, done * len(rooms) / (time.monotonic() - clock)


def storage(options, count):
    with serving(options, MODES / "writer") as server:
        return served(server, [open_room(server, "writer", bots=1) for _ in range(count)])


def topics(options, count):
    with serving(options, MODES / "listener") as server:
        open_room(server, "listener", bots=1, settings={"messages": 4})
        return served(server, [open_room(server, "listener", bots=1) for _ in range(count)])


def beyond_nothing(options, count, prepare):
    """What a command of `moontick` costs more with `count` of something than with none."""
    costs = []
    for size in (0, count):
        with tempfile.TemporaryDirectory() as folder:
            arguments = prepare(Path(folder), size)
            runs = (run(options.build / "moontick", *arguments) for _ in range(STARTS))
            costs.append(min(cost for cost, _ in runs))
    return costs[1] - costs[0], count


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def mods(options, count):
    """Each declares twenty kinds, and all are in one room."""

    def prepare(folder, size):
        names = [f"mod{number}" for number in range(size)]
        for name in names:
            kinds = f'for i = 1, 20 do game.entity("{name}_" .. i, {{ radius = i }}) end'
            write(folder / name / "init.lua", f'game.mod {{}} {kinds} game.on("tick", math.abs)')
        write(folder / "base/init.lua", f"game.mode {{ mods = {{ {str(names)[1:-1]} }} }}")
        return "sim", folder, "--mode", "base", "--bots", 0, "--ticks", 1

    return beyond_nothing(options, count, prepare)


def assets(options, count):
    """Images of 4 KB."""

    def prepare(folder, size):
        lines = ["game.mode {}"]
        for number in range(size):
            write(folder / f"art/{number}.svg", SVG.format(number, " " * 4000))
            lines.append(f'game.sprite("s{number}", {{ file = "art/{number}.svg" }})')
        write(folder / "init.lua", "\n".join(lines))
        return "sim", folder, "--bots", 0, "--ticks", 1

    return beyond_nothing(options, count, prepare)


def replay(options, seconds):
    """Of ten bots who chase each other, in a match that never ends."""

    def prepare(folder, size):
        path = folder / "match.mtrec"
        arguments = [MODES / "chase", "--bots", 10, "--ticks", 1 + 30 * size, "--record", path]
        run(options.build / "moontick", "sim", *arguments)
        return "replay", path

    return beyond_nothing(options, seconds, prepare)


# By name: what there is more of, how it is measured, and its usual size.
CASES = {
    "keys": ("1,000 keys, emptied by `next`", ticks_of("drain"), 1000),
    "backlog": ("1,000 keys, and `pairs` that stop early", ticks_of("backlog"), 1000),
    "churn": ("819 keys that come and go", ticks_of("churn"), 819),
    "tasks": ("1,000 tasks", ticks_of("tasks"), 1000),
    "bodies": ("300 bodies", ticks_of("bodies"), 300),
    "navigation": ("100 navigating monsters, and their map", ticks_of("navigation"), 100),
    "screens": ("16 players with a screen", players_in("screens", 12), 16),
    "widgets": ("40 slots on a screen", ticks_of("screens", players=4), 40),
    "queue": ("100 players in a queue", players_in("queue", 0), 100),
    "storage": ("10 rooms that write and read", storage, 10),
    "topics": ("20 rooms that hear a topic", topics, 20),
    "mods": ("5 mods in a room", mods, 5),
    "assets": ("100 images", assets, 100),
    "replay": ("3 minutes of replay", replay, 180),
}
SLOW = ("storage", "topics", "replay")  # these get one round


def compare(options, name):
    """The two sizes take turns, since a shared machine's speed drifts. The best of several runs
    would favour the short one, which alone can fall wholly in a quiet moment."""
    _, measure, usual = CASES[name]
    for _ in range(1 if name in SLOW else ROUNDS):
        (cost, work), (more_cost, more_work) = measure(options, usual), measure(options, 10 * usual)
        if not 0 < 8 * work <= more_work:
            raise trial.TrialError(f"{name} did {work:.0f} at its usual size, then {more_work:.0f}")
        yield cost, more_cost, more_cost / cost


def growth(options, cases=CASES):
    figures = {}
    for name in cases:
        cost, more_cost, ratio = map(statistics.median, zip(*compare(options, name), strict=True))
        what = CASES[name][0]
        print(f"  {what}: {cost * 1000:.1f} ms, and {more_cost * 1000:.1f} ms for ten times that")
        figures[f"ten_times_{name}"] = ratio
    return figures
