"""The script API's names, as the runtime has them and as the editor annotations do.

Both give a set of members for each owner. An owner is a global, a class of the annotations or a
module of the library.
"""

import re
from collections import defaultdict

from harness import ROOT, moontick, write

RUNTIME, LIBRARY = ROOT / "runtime", ROOT / "scripts/lib"
MODULES = sorted(
    path.stem
    for path in LIBRARY.glob("*.lua")
    if f"\nreturn {path.stem}\n" in path.read_text() and path.stem != "shots"  # weapons' own part
)

# Lists that no script can go through, so they are read where the runtime writes them down. Each is
# the file, and a pattern that ends just before the list's opening brace.
PROPERTIES, METHODS = r"properties\[\] =\s+", r"luaL_Reg methods\[\] =\s+"
C_LISTS = {
    "Room": [("room/bind_room.c", PROPERTIES), ("room/bind_room.c", METHODS)],
    "Entity": [("room/bind_entity.c", PROPERTIES), ("room/bind_entity.c", METHODS)],
    "Player": [
        ("room/bind_player.c", PROPERTIES),
        ("room/bind_player.c", METHODS),
        ("room/screen_testing.c", METHODS),
    ],
    "Input": [("room/inputs.c", PROPERTIES)],
    "Mover": [("movers/self.c", PROPERTIES), ("movers/self.c", METHODS)],
    "MoverInput": [("movers/input.c", PROPERTIES), ("movers/input.c", METHODS)],
    "RaycastOptions": [("room/bind_query.c", r'\[\] = (?=\{"from")')],
    "QueryOptions": [("room/bind_query.c", r'\[\] = (?=\{"center")')],
    "TravelOptions": [("room/bind_travel.c", r"names\[\] = ")],
    "FetchRequest": [("room/bind_outside.c", r'\[\] = (?=\{"url")')],
    "WaitOptions": [("room/bind_task.c", r"options\[\] = ")],
}
LUA_LISTS = {
    "FieldOptions": ("shapes", "field_options"),
    "ModeOptions": ("shapes", "shapes.mode"),
    "ModOptions": ("manifest", "check_options"),
    "PacketOptions": ("shapes", "shapes.packet"),
    "MoverOptions": ("shapes", "shapes.mover"),
    "EntityOptions": ("shapes", "shapes.entity"),
    "MapOptions": ("shapes", "shapes.map"),
    "HandlerOptions": ("handlers", "check_options"),
    "TaskOptions": ("handlers", "check_task_options"),
    "SettingOptions": ("shapes", "setting"),
    "TestOptions": ("shapes", "shapes.test"),
    "ScreenOptions": ("screens", "check_options"),
    "SpriteOptions": ("assets", "sprite_options"),
    "SoundOptions": ("assets", "sound_options"),
    "Voice": ("assets", "voice_options"),
}

# What stands just before each table of keys in hints.lua.
HINT_LISTS = {
    "ParticleLook": "local PARTICLES = ",
    "StreamLook": r"particles = each\(keys\(joined\(PARTICLES, ",
    "EffectLook": "local ANY_EFFECT = ",
    "FigureLook": "local ENTITY = ",
    "RingLook": "ring = keys ",
    "KindLook": r"local KIND = keys\(joined\(ENTITY, ",
    "AreaLook": r"areas = .*ENTITY, ",
    "ModeLook": "local MODE = keys ",
    "FogLook": "fog = keys ",
    "ScoreboardLook": "scoreboard = keys ",
    "BannerLook": r"banners = each\(keys ",
    "HudLook": r"hud = each\(keys ",
    "LeaderboardLook": r"leaderboards = each\(keys ",
    "MapLook": "local MAP = keys ",
    "BandLook": r"bands = each\(keys ",
    "WaterLook": "water = keys ",
    "ControlLook": "local CONTROL = keys ",
    "ArcLook": "arc = keys ",
    "CardLook": "local CARD = keys ",
    "FieldLook": r"\n  keys ",
}

# Functions that the built-in Lua collects in a table: the files, and a pattern for a name.
LUA_FUNCTIONS = {
    "Match": (["testing", "test_server"], r"(?<!\.)methods\.(\w+)"),
    "Player": (["testing"], r"driver\.methods\.(\w+)"),
    "Expectation": (["expect"], r"function matchers\.(\w+)"),
}

# The rest are tables, which this mode goes through.
LISTING_MODE = """
game.mode {}
local owners = { Game = game, Log = log, DebugDraw = debug_draw, Rules = game.rules }
for _, name in ipairs { %s } do
  owners[name] = require("lib." .. name)
end
game.on("start", function()
  for owner, members in pairs(owners) do
    local names = {}
    for name in pairs(members) do
      names[#names + 1] = name
    end
    print(("<%%s %%s>"):format(owner, table.concat(names, " ")))
  end
end)
"""


def braces_after(pattern, text):
    """What stands in the braces that follow, less any braces or brackets inside them."""
    found = re.search(pattern, text)
    assert found, f"nothing matches {pattern}"
    depth, kept = 0, ""
    for letter in text[found.end() :]:
        depth += (letter in "{(") - (letter in "})")
        if depth == 0:
            return kept
        kept += letter if depth == 1 else " "
    raise AssertionError(f"the braces after {pattern} don't close")


def c_list(file, pattern):
    listed = re.search(pattern + r"\{(.*?)\};", (RUNTIME / file).read_text(), re.DOTALL)
    assert listed, f"{file} has nothing that matches {pattern}"
    return set(re.findall(r'"(\w+)"', listed[1]))


def built_in_lua(file):
    return (RUNTIME / f"modes/lua/{file}.lua").read_text()


def in_the_runtime(folder):
    names = defaultdict(set)
    write(folder / "init.lua", LISTING_MODE % ", ".join(f'"{name}"' for name in MODULES))
    played = moontick("sim", folder, "--bots", 0, "--ticks", 1, "--log")
    assert played.returncode == 0, played.stdout + played.stderr
    for owner, members in re.findall(r"<(\w+) ([\w ]+)>", played.stderr):
        names[owner] = set(members.split())
    for owner, lists in C_LISTS.items():
        names[owner] = set().union(*(c_list(*where) for where in lists))
    for owner, (file, name) in LUA_LISTS.items():
        options = braces_after(rf"\b{name} =\s+(validators\.)?options ", built_in_lua(file))
        names[owner] = set(re.findall(r"(\w+) = ", options))
    for owner, (files, pattern) in LUA_FUNCTIONS.items():
        for file in files:
            names[owner] |= set(re.findall(pattern, built_in_lua(file)))
    names["Match"] |= {"room", "mode"}
    names["Expectation"] |= {"never"}
    return dict(names)


def hints_in_the_runtime():
    """The keys of each table of hints, under the name of its class in the annotations."""
    text = re.sub(r"--.*", "", built_in_lua("hints"))

    def keys(pattern):
        return set(re.findall(r"(?<!local )\b(\w+) = ", braces_after(pattern, text)))

    hints = {owner: keys(pattern) for owner, pattern in HINT_LISTS.items()}
    for effect in keys(r"local EFFECTS = "):
        hints["EffectLook"] |= keys(rf"(?s)local EFFECTS = .*?\n  {effect} = [^{{]*")
    hints["EffectLook"] -= hints["ParticleLook"]  # it inherits those
    words = {
        "HintShape": set(re.search(r'"shape",\s+\[\[(.*?)]]', text, re.DOTALL)[1].split()),
        "HintEffect": keys(r"local EFFECTS = "),
    }
    return hints, words


def core_events():
    return set(re.findall(r'X\(\w+, "(\w+)"\)', (RUNTIME / "modes/program.h").read_text()))


def in_the_annotations():
    """A module is its own annotation, in which a member counts only if it has a comment."""
    names, owner = defaultdict(set), None
    classes = {"game": "Game", "room": "Room", "log": "Log", "debug_draw": "DebugDraw"}
    for path in LIBRARY.glob("meta/*.lua"):
        for line in path.read_text().splitlines():
            if found := re.match(r"---@class (\w+)", line):
                owner = found[1]
            elif found := re.match(r'---@field (?:\["(\w+)"\]|(\w+))', line):
                names[owner].add(found[1] or found[2])
            elif found := re.match(r"function (\w+)[.:](\w+)", line):
                names[classes.get(found[1], found[1])].add(found[2])
    for path in LIBRARY.rglob("*.lua"):
        text = path.read_text()
        for module, member in re.findall(
            r"^---.*\n(?:function )?(\w+)\.(\w+)(?:\(| =)", text, re.MULTILINE
        ):
            names[module].add(member)
        names["Rules"] |= set(
            re.findall(r"^---.*\nfunction game\.rules\.(\w+)", text, re.MULTILINE)
        )
    return dict(names)
