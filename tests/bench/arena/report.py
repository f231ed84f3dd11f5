"""The figures as tables and a plot, for the terminal and for docs/performance.md."""

import re
from pathlib import Path

import growth
from parts import CONTESTANTS

PAGE = Path(__file__).resolve().parents[3] / "docs/performance.md"

# The figure's name, what it is, its format, and the least or the most that it should be, if any.
TARGETS = [
    ("colyseus_cpu_over_ours", "Colyseus's CPU over ours, on ENet", ".2f", "least", 4),
    ("colyseus_cpu_over_ours_websocket", "the same, on WebSocket", ".2f", "least", 3),
    ("our_cpu_over_enet", "our CPU over bare ENet's", ".2f", "most", 1.1),
    ("our_cpu_over_baseline", "our CPU over the baseline's, on ENet", ".2f", "most", 0.85),
    ("our_cpu_over_baseline_websocket", "the same, on WebSocket", ".2f", "most", 0.75),
    ("our_bytes_over_colyseus", "our bytes over Colyseus's", ".2f", "most", 0.6),
    (
        "ticks_later_than_colyseus",
        "ticks more than Colyseus from input to update",
        ".2f",
        "most",
        1,
    ),
    ("lua_mover_cpu_over_c", "our CPU with a mover in Lua, over one in C", ".2f", "most", 1.2),
    ("players_per_core", "players on one core", ",", "least", 3000),
    ("network_thread_players", "players that fill the networking thread, on ENet", ",", None, None),
    ("network_thread_players_websocket", "the same, on WebSocket", ",", None, None),
    ("rss_mib", "MiB at 512 players", ".1f", "most", 25),
    ("crowd_updates_per_second", "updates a second in a room of 1,000", ".1f", "least", 29.5),
    ("crowd_cpu_over_small_room", "CPU per player there, over a room of 100", ".2f", "most", 2),
    (
        "busy_port_updates_per_second",
        "updates a second at 10,000 connections",
        ".1f",
        "least",
        29.5,
    ),
    ("busy_port_on_time_percent", "percent of ticks within 5 ms there", ".1f", "least", 99),
    ("two_workers_over_one", "heavy ticks with two workers, over one", ".2f", "least", 1.8),
    ("dtls_cpu_over_enet", "our CPU inside DTLS, over plain ENet", ".2f", "most", 1.3),
    ("idle_core_percent", "percent of a core when idle", ".2f", "most", 1),
]
SCALE_TARGETS = [
    ("big_state_cpu_over_small", "a state of 100,000 tables, over 1,000", ".1f", "most", 3),
    ("big_state_skipped", "ticks that the larger one skips", ".0f", "most", 0),
    ("large_profiles_cpu_over_small", "untouched profiles of 36 KB, over 3 KB", ".2f", "most", 1.2),
    ("further_room_mib", "MiB for a further room on a 256 by 256 map", ".1f", "most", 1),
    ("further_room_ms", "ms to open it", ".0f", "most", 10),
    (
        "viewed_on_time_percent",
        "percent of ticks within 25 ms, as 19,000 entities are viewed",
        ".1f",
        "least",
        99,
    ),
    ("many_modes_idle_percent", "percent of a core to watch 300 modes", ".2f", "most", 1),
    ("edit_among_300_over_30", "an edit among 300 modes, over 30", ".1f", "most", 2),
    *(
        (f"ten_times_{name}", f"ten times {what}", ".1f", "most", 13.4)
        for name, (what, _, _) in growth.CASES.items()
    ),
]


def table(heading, rows):
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    rows = [heading, ["-" * width for width in widths], *rows]
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in rows)


def contestant_rows(figures):
    for name, each in figures["contestants"].items():
        yield [
            CONTESTANTS[name][0],
            f"{each['cpu_us']:.1f}",
            f"{each['bytes_per_second']:,.0f}",
            f"{each['latency_ms']:.1f}",
            f"{each['hit_rate']:.0%}" if each["seen"] else "",
        ]


def target_rows(figures, targets):
    for name, meaning, style, bound, target in targets:
        if name in figures and not bound:
            yield [meaning, format(figures[name], style), "", ""]
        elif name in figures:
            met = figures[name] >= target if bound == "least" else figures[name] <= target
            goal = f"at {bound} {target:,}"
            yield [meaning, format(figures[name], style), goal, "met" if met else "missed"]


def tables(figures, targets=(*TARGETS, *SCALE_TARGETS)):
    text = f"Measured on {figures['machine']}.\n\n"
    if "contestants" in figures:
        heading = ["512 players", "CPU, µs", "bytes/s", "input to update, ms", "hits"]
        text += table(heading, list(contestant_rows(figures))) + "\n"
    if rows := list(target_rows(figures, targets)):
        text += table(["figure", "measured", "target", "result"], rows)
    return text


def panel(figures, measure, title, style, top):
    contestants = figures["contestants"]
    longest = max(each[measure] for each in contestants.values())
    yield f'<text x="16" y="{top}" font-weight="bold">{title}</text>'
    for row, (name, each) in enumerate(contestants.items()):
        y, width = top + 12 + 26 * row, 380 * each[measure] / longest
        colour = "#3b6fd4" if CONTESTANTS[name][0].startswith("Moontick") else "#a5abb5"
        yield f'<text x="172" y="{y + 15}" text-anchor="end">{CONTESTANTS[name][0]}</text>'
        yield f'<rect x="180" y="{y}" width="{width:.0f}" height="20" rx="2" fill="{colour}"/>'
        yield f'<text x="{186 + width:.0f}" y="{y + 15}">{each[measure]:{style}}</text>'


def plot(figures):
    return "\n".join(
        [
            '<svg xmlns="http://www.w3.org/2000/svg" width="630" height="300"',
            'font-family="sans-serif" font-size="14" fill="#1c2029">',
            '<rect width="630" height="300" fill="white"/>',
            *panel(figures, "cpu_us", "Server CPU for one player's tick, µs", ".1f", 26),
            *panel(figures, "bytes_per_second", "Bytes a second to one client", ",.0f", 172),
            "</svg>\n",
        ]
    )


def replace_between_marks(name, text):
    between = re.compile(f"(?<=<!-- {name} -->\n).*(?=<!-- end of {name} -->)", re.DOTALL)
    page = PAGE.read_text(encoding="utf-8")
    PAGE.write_text(between.sub(lambda _: text, page), encoding="utf-8")


def publish(figures):
    if "contestants" in figures:
        replace_between_marks("figures", tables(figures, TARGETS))
        PAGE.with_suffix(".svg").write_text(plot(figures), encoding="utf-8")
    if "further_room_ms" in figures:
        alone = {name: value for name, value in figures.items() if name != "contestants"}
        replace_between_marks("scale", tables(alone, SCALE_TARGETS))
