"""Blindspot's map, through the real Tiled."""

import base64
import os
import re
import shutil
import subprocess
import zlib

import pytest
from harness import ROOT, TIMEOUT, moontick, until

pytestmark = pytest.mark.skipif(not shutil.which("tiled"), reason="Tiled is not installed")

FIRST_CRATE = '<object id="1" x="304" y="32" width="48" height="48"/>'
NO_TILES = base64.b64encode(zlib.compress(bytes(44 * 28 * 4))).decode()


@pytest.fixture
def blindspot(tmp_path):
    return shutil.copytree(ROOT / "scripts" / "game" / "blindspot", tmp_path / "blindspot")


def export(folder, pattern="^", replacement=""):
    """Edits the map, as a designer would in the editor, and has Tiled export it."""
    source = folder / "warehouse.tmx"
    text, edits = re.subn(pattern, replacement, source.read_text(), count=1, flags=re.DOTALL)
    assert edits == 1
    source.write_text(text)
    headless = {**os.environ, "QT_QPA_PLATFORM": "offscreen", "HOME": str(folder.parent)}
    command = ["tiled", "--export-map", "lua", source, folder / "warehouse.lua"]
    subprocess.run(command, env=headless, check=True, capture_output=True, timeout=TIMEOUT)


def test_the_bundled_map_is_what_its_source_exports(start, blindspot):
    def level():
        server = start(blindspot)
        agent = server.player().create("blindspot")
        places = 'local all = {} for i, o in ipairs(require("lib.tiled").objects()) do '
        places += 'all[i] = o.name .. o.x .. "," .. o.y end return table.concat(all, " ")'
        return agent.expect("mt.map"), server.eval(agent.room, places)

    bundled = level()
    export(blindspot)
    assert level() == bundled


def test_exporting_again_changes_the_live_room(start, blindspot):
    server = start(blindspot)
    agent = server.player().create("blindspot")
    before = agent.expect("mt.map")["walls"]

    export(blindspot, FIRST_CRATE, '<object id="1" x="64" y="64" width="32" height="64"/>')
    after = agent.expect("mt.map")["walls"]
    assert [wall for wall in after if wall not in before] == [{"min": [2, 24], "max": [3, 26]}]

    export(blindspot, 'name="medkit" x="704"', 'name="medkit" x="640"')

    def medkits():
        world = server.api("GET", f"rooms/{agent.room}/view")["snapshot"]
        return sorted(e["x"] for e in world["entities"] if e["kind"] == "medkit")

    until(lambda: medkits() == [20, 22], "the medkit to move")


@pytest.mark.parametrize(
    ("pattern", "replacement", "advice"),
    [
        ('orientation="orthogonal"', 'orientation="isometric"', 'set "Orientation" to Orthogonal'),
        ('infinite="0"', 'infinite="1"', 'untick "Infinite"'),
        (
            '<data encoding="csv">.*</data>',
            f'<data encoding="base64" compression="zlib">{NO_TILES}</data>',
            'the layer "walls" is compressed; set "Tile Layer Format" to CSV',
        ),
        (FIRST_CRATE, FIRST_CRATE.replace("/>", ' rotation="30"/>'), "set its Rotation to 0"),
        (FIRST_CRATE, FIRST_CRATE.replace("/>", "><ellipse/></object>"), "with rectangles"),
    ],
    ids=["isometric", "infinite", "compressed", "rotated", "ellipse"],
)
def test_what_cannot_be_used_says_what_to_change(blindspot, pattern, replacement, advice):
    export(blindspot, pattern, replacement)
    result = moontick("check", blindspot)
    assert result.returncode == 1
    output = result.stdout + result.stderr
    assert re.search(r'blindspot/init\.lua:\d+: map "warehouse"', output)
    assert advice in output
