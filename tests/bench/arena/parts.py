"""The parts of the benchmark. Each prints its trials, and returns its figures by name."""

import dataclasses
import os
import statistics
import subprocess
import sys
import time

import baseline
import encryption
import scale
import trial
from trial import HERE, Result, TrialError

ARENA_PLAYERS = 512
CONTESTANTS = {
    "enet": ("Moontick, ENet", trial.moontick, "enet"),
    "websocket": ("Moontick, WebSocket", trial.moontick, "websocket"),
    "colyseus": ("Colyseus", trial.colyseus, "websocket"),
    "bare": ("bare ENet, no game", lambda build: trial.bare_enet(build, ARENA_PLAYERS), "enet"),
}


def show(title, result):
    punctual = "" if result.on_time is None else f"  on time {result.on_time:.1%}"
    print(
        f"  {title:<21}{result.cpu_us:6.2f} us {result.bytes_per_second:5.0f} B/s"
        f" {result.rss_mib:5.1f} MiB {result.latency_ms:5.1f} ms  inputs {result.inputs:.0%},"
        f" applied {result.applied:.0%}, updates {result.updates:.0%}{punctual}",
        flush=True,
    )
    return result


def keeps_pace(result, updates=0.97, applied=0.95):
    return result.updates >= updates and result.inputs >= 0.95 and result.applied >= applied


def median_of(results):
    columns = zip(*map(dataclasses.astuple, results), strict=True)
    return Result(*(None if None in column else statistics.median(column) for column in columns))


def unequal_work(medians):
    """Why the contestants can't be compared, if they can't."""
    for name, result in medians.items():
        title = CONTESTANTS[name][0]
        # The others apply two inputs of one tick together and show only the second, and Colyseus
        # sends one patch for two steps when its timer is late.
        if not (keeps_pace(result) if "Moontick" in title else keeps_pace(result, 0.9, 0.8)):
            yield f"{title} didn't take an input and deliver an update for each player and tick"
        if name != "bare" and not 0.15 <= result.hit_rate <= 0.25:
            yield f"{title} hit with {result.hit_rate:.0%} of its shots, not about one in five"
        if name != "bare" and result.seen != 16:
            yield f"{title} showed each client {result.seen:.1f} fighters, not 16"


def ratio(measure, above, below):
    """Within each round, since the machine's speed drifts between them."""
    pairs = zip(above, below, strict=True)
    return statistics.median(getattr(a, measure) / getattr(b, measure) for a, b in pairs)


def compare(options):
    """512 players in rooms of 16, on each server in turn"""
    if not (HERE / "colyseus/node_modules/.package-lock.json").exists():
        subprocess.run(["npm", "ci", "--silent"], cwd=HERE / "colyseus", check=True)
    results = {name: [] for name in CONTESTANTS}
    for _ in range(options.rounds):
        for name, (title, start, transport) in CONTESTANTS.items():
            with start(options.build) as server:
                result = trial.play(server, transport, ARENA_PLAYERS, options.seconds)
            results[name].append(show(title, result))
    medians = {name: median_of(each) for name, each in results.items()}
    later_ms = medians["enet"].latency_ms - medians["colyseus"].latency_ms
    return {
        "contestants": {name: dataclasses.asdict(each) for name, each in medians.items()},
        "problems": list(unequal_work(medians)),
        "colyseus_cpu_over_ours": ratio("cpu_us", results["colyseus"], results["enet"]),
        "colyseus_cpu_over_ours_websocket": ratio(
            "cpu_us", results["colyseus"], results["websocket"]
        ),
        "our_cpu_over_enet": ratio("cpu_us", results["enet"], results["bare"]),
        "our_bytes_over_colyseus": ratio("bytes_per_second", results["enet"], results["colyseus"]),
        "ticks_later_than_colyseus": later_ms * trial.TICK_RATE / 1000,
    }


def against(options):
    """the same players on this tree and on the commit of --against, in turn"""
    if not options.against:
        return {}
    programs = {"this tree": None, "baseline": baseline.build(options.against)}
    figures = {"problems": []}
    for transport, suffix in (("enet", ""), ("websocket", "_websocket")):
        results = {name: [] for name in programs}
        for number in range(options.rounds):
            for name in sorted(programs, reverse=number % 2):  # neither always goes first
                with trial.moontick(options.build, program=programs[name]) as server:
                    result = trial.play(server, transport, ARENA_PLAYERS, options.seconds)
                results[name].append(show(f"{name}, {transport}", result))
        for each in results.values():
            figures["problems"] += unequal_work({transport: median_of(each)})
        for measure, noun in (
            ("cpu_us", "cpu"),
            ("bytes_per_second", "bytes"),
            ("latency_ms", "lag"),
        ):
            figures[f"our_{noun}_over_baseline{suffix}"] = ratio(measure, *results.values())
    return figures


def scripted(options):
    """the arena with `walk`, and with the same written as a mover in Lua, in turn"""
    results = {"arena": [], "scripted": []}
    for number in range(options.rounds):
        for mode in sorted(results, reverse=number % 2):
            with trial.moontick(options.build) as server:
                result = trial.play(server, "enet", ARENA_PLAYERS, options.seconds, mode=mode)
            results[mode].append(show(mode, result))
    return {
        "lua_mover_cpu_over_c": ratio("cpu_us", results["scripted"], results["arena"]),
        "problems": [
            problem
            for each in results.values()
            for problem in unequal_work({"enet": median_of(each)})
        ],
    }


def memory(options):
    """512 players, for long enough that every room's recording of its last seconds is full"""
    with trial.moontick(options.build) as server:
        result = trial.play(server, "enet", ARENA_PLAYERS, options.seconds, warm_up=12)
    return {"rss_mib": show(CONTESTANTS["enet"][0], result).rss_mib}


def holds(options, count):
    try:
        with trial.moontick(options.build) as server:
            result = trial.play(server, "enet", count, options.seconds, skim=True, warm_up=1)
    except TrialError as error:
        print(f"  {count} players: {error}")
        return False
    return keeps_pace(show(f"{count} players", result)) and result.on_time >= 0.99


def capacity(options):
    """the most players on one core with 99% of ticks within 5 ms of their time"""
    held, failed, step = 0, 40, 128
    while failed - held > 1:
        middle = (held + failed) // 2
        held, failed = (middle, failed) if holds(options, middle * step) else (held, middle)
    return {"players_per_core": held * step}


def network(options):
    """how many players would fill the networking thread, from its share of a core at 768"""
    figures = {"problems": []}
    for transport, suffix in (("enet", ""), ("websocket", "_websocket")):
        with trial.moontick(options.build) as server:
            result = show(transport, trial.play(server, transport, 768, options.seconds, skim=True))
        if not keeps_pace(result):
            figures["problems"].append(f"768 players over {transport} didn't keep pace")
        player_us = result.cpu_us * result.io_share * trial.TICK_RATE
        figures[f"network_thread_players{suffix}"] = int(round(1e6 / player_us, -2))
    return figures


def crowd(options):
    """one room with range visibility, of 100 players and of 1,000 at the same density"""
    results = {}
    for count in (100, 1000):
        width = round(64 * (count / 16) ** 0.5)
        with trial.moontick(options.build, "--set", f"crowd.width={width}") as server:
            result = trial.play(server, "enet", count, options.seconds, "crowd", skim=True)
        results[count] = show(f"{count}, each sees {result.seen:.0f}", result)
    return {
        "crowd_updates_per_second": results[1000].updates * trial.TICK_RATE,
        "crowd_cpu_over_small_room": results[1000].cpu_us / results[100].cpu_us,
    }


def connections(options):
    """10,000 connections, of which 512 play"""
    results = []
    for transport in ("enet", "tcp"):
        with (
            trial.moontick(options.build) as server,
            trial.players(server, transport, "-", 10000 - ARENA_PLAYERS, 0, 60) as idlers,
        ):
            trial.read_until(idlers, "start")
            result = trial.play(server, transport, ARENA_PLAYERS, options.seconds)
            if idlers.poll() is not None:
                raise TrialError(f"the idle connections over {transport} weren't held")
        results.append(show(transport, result))
    return {
        "busy_port_updates_per_second": min(each.updates for each in results) * trial.TICK_RATE,
        "busy_port_on_time_percent": 100 * min(each.on_time for each in results),
    }


def heavy_ticks_per_second(options, threads):
    with (
        trial.moontick(options.build, threads=threads, cores=trial.CORES) as server,
        trial.players(server, "enet", "heavy", 32, 3, options.seconds) as players,
    ):
        return int(trial.read_until(players, "end")[-1].split()[2]) / options.seconds


def workers(options):
    """more script-heavy rooms than the cores can step, with one worker and with two"""
    ratios = []
    for _ in range(options.rounds):
        one, two = (heavy_ticks_per_second(options, threads) for threads in (1, 2))
        print(f"  {one:.0f} ticks a second with one, {two:.0f} with two", flush=True)
        ratios.append(two / one)
    return {"two_workers_over_one": statistics.median(ratios)}


def idle(options):
    """a server with nobody on it"""
    with trial.moontick(options.build) as server:
        time.sleep(1)  # the port opens before start-up is quite over
        before = server.cpu_seconds()
        time.sleep(options.seconds)
        return {"idle_core_percent": 100 * (server.cpu_seconds() - before) / options.seconds}


def modules(options):
    """the benchmarks of single modules, which judge themselves"""
    names = [source.name.removesuffix("_bench.c") for source in HERE.parent.glob("*_bench.c")]
    missed = []
    for name in sorted(names):
        print(f"bench.{name}", flush=True)
        if subprocess.run([options.build / f"tests/bench.{name}"], check=False).returncode != 0:
            missed.append(f"bench.{name} missed its target")
    return {"problems": missed}


def rooms(options):
    """the time of a travel and of a write to shared storage, and matching a queue of 1,000"""
    environment = {**os.environ, "MOONTICK": str(options.build / "moontick")}
    commands = {
        "travel": [sys.executable, HERE.parent / "travel.py"],
        "a write": [sys.executable, HERE.parent / "writes.py"],
        "the queue": [options.build / "tests/bench.queue"],
    }
    return {
        "problems": [
            f"{name} missed its target, or couldn't run"
            for name, command in commands.items()
            if subprocess.run(command, env=environment, check=False).returncode != 0
        ]
    }


def frames(options):
    """the play page's time for a frame of 100 players, in Chromium"""
    command = ["cmake", "--build", options.build, "--target", "bench.frame"]
    failed = subprocess.run(command, check=False).returncode != 0
    return {"problems": ["bench.frame missed its target, or couldn't run"] if failed else []}


PARTS = {
    part.__name__: part
    for part in (
        compare,
        against,
        scripted,
        memory,
        capacity,
        network,
        crowd,
        connections,
        encryption.dtls,
        workers,
        idle,
        scale.scale,
        modules,
        rooms,
        frames,
    )
}
