"""Maps as Tiled saves them, and where it matters, through the real Tiled."""

import base64
import gzip
import json
import os
import re
import shutil
import struct
import subprocess
import zlib

import pytest
from harness import ROOT, TIMEOUT, moontick, until, write

needs_tiled = pytest.mark.skipif(not shutil.which("tiled"), reason="Tiled is not installed")

FIRST_CRATE = '<object id="1" x="304" y="32" width="48" height="48"/>'

# Prints the level as JSON. An object that a property refers to goes as "#id".
SHOW = """
local function json(value, is_property)
  if type(value) ~= "table" then
    return type(value) == "string" and '"' .. value:gsub("\\n", "/") .. '"' or tostring(value)
  elseif is_property and value.shape then
    return '"#' .. value.id .. '"'
  end
  local parts = {}
  for key, item in pairs(value) do
    local text = json(item, is_property or key == "properties")
    parts[#parts + 1] = value[1] and text or '"' .. key .. '":' .. text
  end
  return (value[1] and "[%s]" or "{%s}"):format(table.concat(parts, ","))
end
game.mode {}
local level = require("lib.tiled").load("level", SOURCE, { draw = false })
for part, content in pairs(level) do
  for _, item in ipairs(part == "bounds" and { content } or content) do
    print("LEVEL", part, json(item))
  end
end
"""


def tileset(inside="", size=32, more=""):
    return (
        f'<tileset firstgid="1" name="t" tilewidth="{size}" tileheight="{size}" tilecount="1" '
        f'columns="1" {more}><image source="t.png" width="{size}" height="{size}"/>{inside}</tileset>'
    )


def tmx(*parts, infinite=0):
    return (
        '<map version="1.8" orientation="orthogonal" width="10" height="10" tilewidth="32" '
        f'tileheight="32" infinite="{infinite}">{"".join(parts)}</map>'
    )


def cells(tiles):
    return [tiles.get((index % 10, index // 10), 0) for index in range(100)]


def layer(data, how='encoding="csv"'):
    text = data if isinstance(data, str) else ",".join(map(str, cells(data)))
    return f'<layer name="walls" width="10" height="10"><data {how}>{text}</data></layer>'


def objects(*parts, name="things"):
    return f'<objectgroup name="{name}">{"".join(parts)}</objectgroup>'


def shaped(*shapes):
    return f'<tile id="0"><objectgroup>{"".join(shapes)}</objectgroup></tile>'


def run(folder, source='"map.tmx"'):
    write(folder / "init.lua", SHOW.replace("SOURCE", source))
    return moontick("sim", folder, "--bots", 0, "--ticks", 1, "--log")


def load(folder, source='"map.tmx"'):
    result = run(folder, source)
    output = result.stdout + result.stderr
    assert result.returncode == 0, output
    level = {"bounds": [], "walls": [], "objects": []}
    for part, text in re.findall(r"LEVEL\W+(?:x09)?(bounds|walls|objects)[^{]*(.*)", output):
        level[part].append(json.loads(text, parse_float=lambda number: round(float(number), 4)))
    return level


def box(wall):
    return (wall["min"]["x"], wall["min"]["y"], wall["max"]["x"], wall["max"]["y"])


def corners(shape):
    return [(point["x"], point["y"]) for point in shape["points"]]


def export(source, target, kind):
    headless = {**os.environ, "QT_QPA_PLATFORM": "offscreen", "HOME": str(source.parent.parent)}
    command = ["tiled", "--export-map", kind, source, target]
    subprocess.run(command, env=headless, check=True, capture_output=True, timeout=TIMEOUT)


@pytest.fixture
def cave(tmp_path):
    return tmp_path / "cave"


STRIP = shaped('<object id="1" x="0" y="0" width="8" height="32"/>')
FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
TILE_OBJECT = '<object id="1" gid="1" x="160" y="160" width="64" height="64"/>'
WALLS = {
    "big tile": (tileset(size=96), layer({(5, 5): 1}), (5, 4, 8, 7)),
    "offset": (tileset('<tileoffset x="-32" y="0"/>'), layer({(5, 5): 1}), (4, 4, 5, 5)),
    "shape": (tileset(STRIP), layer({(5, 5): 1}), (5, 4, 5.25, 5)),
    "flipped": (tileset(STRIP), layer({(5, 5): 1 | FLIP_X}), (5.75, 4, 6, 5)),
    "turned": (tileset(STRIP), layer({(5, 5): 1 | FLIP_DIAGONAL | FLIP_Y}), (5, 4, 6, 4.25)),
    "shapes join": (tileset(STRIP), layer({(5, 5): 1, (5, 6): 1}), (5, 3, 5.25, 5)),
    "flips join": (tileset(), layer({(5, 5): 1, (6, 5): 1 | FLIP_Y}), (5, 4, 7, 5)),
    "centred": (
        tileset(more='objectalignment="center"'),
        objects(TILE_OBJECT, name="walls"),
        (4, 4, 6, 6),
    ),
    "stretched shape": (tileset(STRIP), objects(TILE_OBJECT, name="walls"), (5, 5, 5.5, 7)),
    "quarter turn": (
        "",
        objects('<object id="1" x="160" y="64" width="128" height="32" rotation="90"/>'),
        (4, 4, 5, 8),
    ),
}


@pytest.mark.parametrize(("tiles", "drawn", "wall"), WALLS.values(), ids=WALLS)
def test_a_wall_is_where_tiled_draws_it(cave, tiles, drawn, wall):
    write(cave / "map.tmx", tmx(tiles, drawn))
    assert [box(found) for found in load(cave)["walls"]] == [wall]


def test_other_shapes_become_polygons(cave):
    drawn = objects(
        '<object id="1" x="32" y="32"><polygon points="0,0 64,0 64,0 0,64 0,0"/></object>',
        '<object id="2" x="160" y="160" width="32" height="32" rotation="45"/>',
        '<object id="3" x="0" y="256" width="64" height="32"><ellipse/></object>',
        '<object id="4" x="0" y="160"><polyline points="0,0 32,0 64,32"/></object>',
    )
    write(cave / "map.tmx", tmx(drawn))
    triangle, diamond, ellipse, *line = load(cave)["walls"]
    assert sorted(corners(triangle)) == [(1, 7), (1, 9), (3, 9)]
    assert corners(diamond) == [(5, 5), (5.7071, 4.2929), (5, 3.5858), (4.2929, 4.2929)]
    radii = [(x - 1) ** 2 + ((y - 1.5) * 2) ** 2 for x, y in corners(ellipse)]
    assert radii == pytest.approx([1] * 24, abs=0.001)
    assert len(line) == 2


def test_a_layer_passes_one_way_to_its_walls(cave):
    properties = (
        '<properties><property name="one_way" type="bool" value="true"/>'
        '<property name="top" type="float" value="2"/></properties>'
    )
    write(cave / "map.tmx", tmx(objects(properties, FIRST_CRATE)))
    [wall] = load(cave)["walls"]
    assert (wall["one_way"], wall["top"]) == (True, 2)


def test_objects_have_their_true_place_and_size(cave):
    drawn = objects(
        '<object id="1" name="zone" x="64" y="64"><polygon points="0,0 192,0 192,192 0,192"/></object>',
        '<object id="2" type="door" x="160" y="64" width="128" height="32" rotation="90"/>',
    )
    write(cave / "map.tmx", tmx(drawn))
    zone, door = load(cave)["objects"]
    assert [zone[key] for key in ("x", "y", "width", "height")] == [5, 5, 6, 6]
    assert [door[key] for key in ("x", "y", "width", "height", "rotation")] == [4.5, 6, 1, 4, 90]
    assert (door["id"], door["name"], door["class"], door["yaw"]) == (2, "", "door", -1.5708)


def numbers(**values):
    listed = (f'<property name="{name}" type="int" value="{n}"/>' for name, n in values.items())
    return f"<properties>{''.join(listed)}</properties>"


def write_project(cave):
    """A map with its tileset and a template in other folders, as a real project has them."""
    tile = f'<tile id="0" type="pickup">{numbers(b=2, c=2, d=2)}</tile>'
    write(cave / "art/Höhle set.tsx", tileset(tile).replace('firstgid="1" ', ""))
    write(
        cave / "art/kit.tx",
        '<template><tileset firstgid="1" source="Höhle set.tsx"/>'
        f'<object name="medkit" gid="1" width="64" height="64">{numbers(c=3, d=3)}</object></template>',
    )
    drawn = objects(
        f'<object id="4" template="../art/kit.tx" x="160" y="160">{numbers(d=4)}</object>',
        '<object id="5" name="sign" x="32" y="32"><properties>'
        '<property name="to" type="object" value="4"/><property name="text">Ünë\ntwo</property>'
        '<property name="on" type="bool" value="false"/></properties><point/></object>',
    )
    external = '<tileset firstgid="1" source="../art/Höhle set.tsx"/>'
    return write(cave / "maps/map.tmx", tmx(external, layer({(0, 0): 1}), drawn))


def test_an_object_inherits_from_its_template_its_tile_and_its_class(cave):
    write_project(cave)
    members = [{"name": name, "type": "int", "value": 1} for name in "abcd"]
    classes = [{"name": "pickup", "type": "class", "members": members}]
    write(cave / "cave.tiled-project", json.dumps({"propertyTypes": classes}))
    kit, sign = load(cave, '"maps/map.tmx"')["objects"]
    assert (kit["name"], kit["class"], kit["x"], kit["y"]) == ("medkit", "pickup", 6, 6)
    assert kit["properties"] == {"a": 1, "b": 2, "c": 3, "d": 4}
    assert sign["properties"] == {"to": "#4", "text": "Ünë/two", "on": False}


@needs_tiled
def test_json_gives_the_same_level(cave):
    export(write_project(cave), cave / "maps/map.tmj", "json")
    assert load(cave, '"maps/map.tmj"') == load(cave, '"maps/map.tmx"')


def zstd(raw):
    """One frame of one stored block."""
    header = b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(raw))
    return header + struct.pack("<I", len(raw) << 3 | 1)[:3] + raw


TILES = {(1, 2): 1, (2, 2): 1, (9, 9): 1 | FLIP_X}
PACKERS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstd}


def encoded(compression):
    text = base64.b64encode(PACKERS[compression](struct.pack("<100I", *cells(TILES)))).decode()
    return layer(f"\n  {text}\n", f'encoding="base64" compression="{compression}"')


@pytest.mark.parametrize(
    "drawn",
    [*map(encoded, PACKERS), layer("".join(f'<tile gid="{gid}"/>' for gid in cells(TILES)), "")],
    ids=[*PACKERS, "xml"],
)
def test_every_layer_format_is_read(cave, drawn):
    write(cave / "map.tmx", "\ufeff" + tmx(tileset(), drawn).replace("\n", "\r\n"))
    assert [box(wall) for wall in load(cave)["walls"]] == [(1, 7, 3, 8), (9, 0, 10, 1)]


@needs_tiled
def test_a_compressed_lua_export_gives_the_same_level(cave):
    export(write(cave / "map.tmx", tmx(tileset(STRIP), encoded("zlib"))), cave / "map.lua", "lua")
    assert load(cave, 'require "map"') == load(cave)


def test_an_infinite_map_grows_around_its_origin(cave):
    chunk = '<chunk x="-4" y="12" width="2" height="2">0,1,0,0</chunk>'
    write(cave / "map.tmx", tmx(tileset(), layer(chunk), infinite=1))
    level = load(cave)
    assert [box(wall) for wall in level["walls"]] == [(-3, -3, -2, -2)]
    assert box(level["bounds"][0]) == (-3, -3, 10, 10)


BOW = '<object id="12" x="0" y="0"><polygon points="0,0 9,9 9,0 0,9"/></object>'
REFUSALS = {
    "isometric": (tmx().replace("orthogonal", "isometric"), 'set "Orientation" to Orthogonal'),
    "crossed": (tmx(objects(BOW)), 'object 12 in the layer "things" crosses itself'),
    "crossed tile": (
        tmx(tileset(shaped(BOW)), layer({(0, 0): 1})),
        'shape 12 of tile 0 in the tileset "t" crosses itself',
    ),
    "half saved": (tmx("\n\n", objects(BOW))[:-20], "map.tmx:3: this is not XML"),
    "short": (tmx(layer("1,2,3")), 'the layer "walls": it has 3 tiles for 100 cells'),
    "huge": (tmx(encoded("zlib")).replace('"10"', '"99999"'), "cells in all; split the map"),
    "no tileset": (tmx('<tileset firstgid="1" source="t.tsx"/>'), "there is no Tiled file t.tsx"),
    "outside": (tmx('<tileset firstgid="1" source="../t.tsx"/>'), "move it into that folder"),
}


@pytest.mark.parametrize(("saved", "advice"), REFUSALS.values(), ids=REFUSALS)
def test_what_cannot_be_used_says_what_to_change(cave, saved, advice):
    write(cave / "map.tmx", saved)
    result = run(cave)
    output = result.stdout + result.stderr
    assert result.returncode != 0
    assert re.search(r'cave/init\.lua:\d+: map "level"', output)
    assert advice in output


@pytest.mark.parametrize("shape", [{"x": None}, {"polygon": [{"x": None, "y": 0}]}])
def test_a_null_coordinate_is_refused(cave, shape):
    drawn = {"type": "objectgroup", "id": 1, "objects": [{"id": 12, "x": 8, "y": 8, **shape}]}
    size = {"width": 10, "height": 10, "tilewidth": 32, "tileheight": 32}
    write(cave / "map.tmj", json.dumps({"orientation": "orthogonal", "layers": [drawn], **size}))
    result = run(cave, '"map.tmj"')
    assert result.returncode != 0
    assert '"x" is null in what has the id 12' in result.stdout + result.stderr


def test_files_of_other_programs_are_left_alone(cave):
    write(cave / "init.lua", "game.mode {} assert(#game.files() == 0)")
    write(cave / "client/page.tsx", "export const Page = () => <p>{1 < 2}</p>;")
    write(cave / "client/tsconfig.json", "{ /* with a comment */ }")
    assert moontick("check", cave, "--seconds", 1).returncode == 0


@pytest.fixture
def blindspot(tmp_path):
    return shutil.copytree(ROOT / "scripts" / "game" / "blindspot", tmp_path / "blindspot")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_saving_the_map_changes_the_live_room(start, blindspot):
    server = start(blindspot)
    agent = server.player().create("blindspot")
    before = agent.expect("mt.map")["walls"]

    moved = '<object id="1" x="64" y="64" width="32" height="64"/>'
    edit(blindspot / "warehouse.tmx", FIRST_CRATE, moved)
    after = agent.expect("mt.map")["walls"]
    assert [wall for wall in after if wall not in before] == [{"min": [2, 24], "max": [3, 26]}]

    edit(blindspot / "warehouse.tmx", 'name="medkit" x="704"', 'name="medkit" x="640"')

    def medkits():
        world = server.api("GET", f"rooms/{agent.room}/view")["snapshot"]
        return sorted(e["x"] for e in world["entities"] if e["kind"] == "medkit")

    until(lambda: medkits() == [20, 22], "the medkit to move")


def test_saving_a_tileset_reloads_and_a_checkpoint_keeps_its_own_files(start, cave, tmp_path):
    write_project(cave)
    write(
        cave / "init.lua",
        'game.mode {} require("lib.tiled").load("level", "maps/map.tmx", { draw = false })',
    )
    server = start(cave, "--data", tmp_path / "data")
    player = server.player().create("cave")
    assert player.expect("mt.map")["walls"] == [{"min": [0, 9], "max": [1, 10]}]
    edit(cave / "art/Höhle set.tsx", "<image", '<tileoffset x="32" y="0"/><image')
    assert player.expect("mt.map")["walls"] == [{"min": [1, 9], "max": [2, 10]}]

    server.stop()
    shutil.rmtree(cave / "art")
    server = start(cave, "--data", tmp_path / "data")
    until(lambda: server.api("GET", "rooms")["rooms"], "the room")
    hit = "return room:raycast { from = { x = 5, y = 9.5 }, dir = { x = -1, y = 0 } }.x"
    assert "2" in str(server.eval(player.room, hit))


def test_a_recording_holds_the_map(blindspot, tmp_path):
    recording = tmp_path / "match.replay"
    made = moontick("sim", blindspot, "--bots", 2, "--seconds", 2, "--record", recording)
    assert made.returncode == 0
    shutil.rmtree(blindspot)
    assert moontick("replay", recording).returncode == 0
