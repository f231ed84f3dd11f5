"""The runtime, the editor annotations and the manual have one list of names."""

import re

import pytest
from harness import ROOT
from manual import BLOCK, PAGES
from names import (
    LIBRARY,
    MODULES,
    built_in_lua,
    core_events,
    hints_in_the_runtime,
    in_the_annotations,
    in_the_runtime,
)

TEXT = "\n".join(page.read_text() for page in PAGES if page.name != "changelog.md")
EXAMPLES = "\n".join(found[1] for found in BLOCK.finditer(TEXT))
PROSE = re.sub(r"^```.*?^```", "", TEXT, flags=re.MULTILINE | re.DOTALL)
QUOTED = "\n".join(re.findall(r"`([^`\n]+)`", PROSE))

# What the manual writes before a member of each. Those of other owners may stand alone.
RECEIVERS = {
    "Game": "game",
    "Room": "room",
    "Player": "player",
    "Entity": "entity",
    "Match": "match",
    "Log": "log",
    "DebugDraw": "debug_draw",
} | {module: module for module in MODULES}

# Scripts give these fields of their own, so a name after a dot may be anything.
OPEN = {"Room", "Player", "Entity"}


def read(path):
    return path.read_text()


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    found = in_the_runtime(tmp_path_factory.mktemp("names") / "listing")
    found["Rules"].add("admit")  # the core asks it, and has no default
    assert all(found.get(owner) for owner in RECEIVERS)
    return found


def listed(names, owners=None):
    return {(owner, name) for owner in owners or names for name in names.get(owner, ())}


def test_the_annotations_have_every_name_and_no_other(names):
    annotated = listed(in_the_annotations(), names)
    assert sorted(listed(names) - annotated) == [], "these lack an annotation"
    assert sorted(annotated - listed(names)) == [], "these don't exist"


def test_the_annotations_have_every_hint_and_no_other():
    hints, words = hints_in_the_runtime()
    assert listed(in_the_annotations(), hints) == listed(hints)
    annotations = read(LIBRARY / "meta/hints.lua")
    assert set(re.findall(r"@class (\w+Look)", annotations)) == set(hints)
    for alias, known in words.items():
        assert (
            set(re.findall(r"\w+", re.search(rf"@alias {alias} (.*(\n---\|.*)*)", annotations)[1]))
            == known
        )
    tables = len(re.findall(r"\bkeys (?={)|\bkeys\(joined\(\w+, {", built_in_lua("hints")))
    assert tables == len(hints) - 3, "list the new table in HINT_LISTS"  # three are plain tables


def test_the_manual_describes_every_name(names):
    def is_described(owner, name):
        before = RECEIVERS[owner] + "[.:]" if owner in RECEIVERS else ""
        return re.search(rf"\b{before}{name}\b", QUOTED)

    assert sorted(pair for pair in listed(names) if not is_described(*pair)) == []


def test_the_manual_names_no_function_that_is_missing(names):
    events = set(re.findall(r'"(\w+\.\w+)', "".join(map(read, LIBRARY.rglob("*.lua")))))
    unknown = [
        written
        for owner, receiver in RECEIVERS.items()
        for written, sign, name in re.findall(rf"(?<![\w.])({receiver}([.:])(\w+))\(", QUOTED)
        if name not in names[owner]
        and written not in events
        and not (owner in OPEN and sign == ".")
    ]
    assert unknown == []


def test_every_function_has_an_example(names):
    """Each is a function if its annotation says so. A method may be called on any variable."""
    annotations = "".join(map(read, LIBRARY.rglob("*.lua")))
    unused = []
    for owner, name in listed(names):
        receiver = RECEIVERS.get(owner, owner)
        if any(f"\nfunction {each}:{name}(" in annotations for each in (owner, receiver)):
            call = f"room:{name}" if owner == "Room" else f"(?<!room):{name}"
        elif owner in MODULES and name.islower() or f"\nfunction {receiver}.{name}(" in annotations:
            call = rf"\b{receiver}\.{name}"
        else:
            continue
        if not re.search(call + r"\b", EXAMPLES):
            unused.append(f"{owner}.{name}")
    assert sorted(unused) == ["steering.chart"]  # 1.0 needed it, and now it does nothing


def test_every_event_is_annotated_and_described():
    overloads = re.findall(r"@overload fun\(event: (\S+),", read(LIBRARY / "meta/game.lua"))
    table = re.findall(r"^\| `(\w+)\(", read(ROOT / "docs/script-api/events.md"), re.MULTILINE)
    assert core_events() == set(re.findall(r"\w+", " ".join(overloads))) == set(table)


def test_the_manual_has_every_key_that_bind_takes():
    keys = re.search(r'BINDS = set "(.*)"', built_in_lua("hints"))[1].split()
    page = read(ROOT / "docs/hints/controls.md")
    table = re.search(r"^\| `bind` \|.*?\n\n", page, re.MULTILINE | re.DOTALL)[0]
    assert set(re.findall(r'`"(\w\w+)"`', table)) == set(keys)
