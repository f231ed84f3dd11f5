"""Sprites and sounds: their files, and how a server keeps and serves them."""

import json
import signal
import socket
import sqlite3
import struct
from contextlib import closing

import pytest
from harness import moontick, until, write
from media import ogg, png, wav, webp

SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 8"><script>alert(1)</script></svg>'
KNIGHT = 'game.mode {}\ngame.sprite("knight", { file = "knight.png" })\n'


def aseprite(as_hash):
    frames = [
        {
            "frame": {"x": 4 * index, "y": 0, "w": 4, "h": 6},
            "spriteSourceSize": {"x": 1, "y": 2, "w": 4, "h": 6},
            "sourceSize": {"w": 8, "h": 8},
            "duration": 100 * (index + 1),
        }
        for index in range(4)
    ]
    tags = [
        {"name": "walk", "from": 0, "to": 2, "direction": "pingpong"},
        {"name": "fall", "from": 2, "to": 3, "direction": "reverse", "repeat": "1"},
    ]
    named = {f"knight {9 + index}.aseprite": frame for index, frame in enumerate(frames)}
    meta = {"image": "sheet.png", "frameTags": tags}
    return json.dumps({"frames": named if as_hash else frames, "meta": meta})


def folder_of(tmp_path, files):
    for name, content in files.items():
        write(tmp_path / "art" / name, content)
    return tmp_path / "art"


def enter(server, **options):
    player = server.player()
    player.send("create_room", mode="art", **options)
    return player, player.expect("joined")


def download(server, asset):
    status, _, body = server.http("GET", f"/assets/{asset}")
    return body if status == 200 else status


def image_of(epoch):
    return epoch["schema"]["sprites"][0]["image"]


def test_every_format_is_described_and_served(start, tmp_path):
    images = {
        "a.png": png(),
        "b.svg": SVG.encode(),
        "c é.PNG": png(seed=1),
        "d.webp": webp(b"VP8L", b"\x2f" + struct.pack("<I", 15 | 7 << 14)),
        "e.webp": webp(b"VP8 ", b"\0\0\0\x9d\x01\x2a" + struct.pack("<HH", 16, 8)),
        "f.webp": webp(b"VP8X", bytes(4) + b"\x0f\0\0\x07\0\0"),
    }
    sounds = {"a.ogg": ogg(), "b.wav": wav(), "c.mp3": b"ID3\4\0\0\0\0\0\1x\xff\xfb\x90\0"}
    lua = "game.mode {}"
    lua += "".join(f'game.sprite("{name}", {{ file = "{name}" }})' for name in images)
    lua += "".join(f'game.sound("{name}", {{ file = "{name}" }})' for name in sounds)
    server = start(folder_of(tmp_path, {"init.lua": lua, **images, **sounds}))
    schema = enter(server)[1]["schema"]

    assert [sprite["size"] for sprite in schema["sprites"]] == [[16, 8]] * len(images)
    assert {it["name"]: download(server, it["image"]) for it in schema["sprites"]} == images
    assert {it["name"]: download(server, it["files"][0]) for it in schema["sounds"]} == sounds
    sizes = sorted(map(len, [*images.values(), *sounds.values()]))
    assert sorted(asset["bytes"] for asset in schema["assets"]) == sizes

    headers = server.http("GET", f"/assets/{schema['sprites'][1]['image']}")[1]
    assert headers["Content-Type"] == "image/svg+xml"
    assert headers["Content-Disposition"] == "attachment"
    assert headers["Content-Security-Policy"] == "sandbox; default-src 'none'"
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert "immutable" in headers["Cache-Control"]
    policy = server.http("GET", "/")[1]["Content-Security-Policy"]
    assert "connect-src 'self' ws: wss:" in policy.split("; ")


@pytest.mark.parametrize("as_hash", [True, False])
def test_an_aseprite_sheet_gives_frames_and_clips(start, tmp_path, as_hash):
    lua = 'game.mode {} game.sprite("k", { file = "k/k.json", clips = { fall = { fps = 4 } } })'
    files = {"init.lua": lua, "k/k.json": "\ufeff" + aseprite(as_hash), "k/sheet.png": png()}
    schema = enter(start(folder_of(tmp_path, files)))[1]["schema"]
    [sprite] = schema["sprites"]
    assert sprite["frame"] == [8, 8]
    assert sprite["frames"] == [[4 * index, 0, 4, 6, 1, 2] for index in range(4)]
    assert sprite["clips"] == {
        "walk": {"frames": [1, 2, 3, 2], "seconds": [0.1, 0.2, 0.3, 0.2], "loop": True},
        "fall": {"frames": [4, 3], "seconds": [0.25, 0.25], "loop": False},
    }
    assert len(schema["assets"]) == 1


REFUSALS = [
    ('sprite("k", { file = "knigt.png" })', 'did you mean "knight.png"?'),
    ('sprite("k", { file = "../other/knight.png" })', "is outside"),
    ('sprite("k", { file = "init.lua" })', "must be an image"),
    ('sprite("k", { file = "cut.png" })', "cut.png:1: this PNG image is damaged or cut short"),
    ('sprite("k", { file = "cut.webp" })', "cut.webp:1: this WebP image is damaged or cut short"),
    ('sprite("k", { file = "wide.png" })', "a side may have from 1 to 8192"),
    ('sprite("k", { file = "open.svg" })', "open.svg:2: this SVG image is not valid XML"),
    ('sprite("k", { file = "page.svg" })', "an SVG image starts with <svg xmlns"),
    ('sprite("k", { file = "cut.json" })', "cut.json:1: this is not JSON"),
    ('sprite("k", { file = "knight.png", frame = 8, clips = { a = { 3 } } })', "are 1 to 2"),
    ('sprite("k", { file = "knight.png", frame = 32 })', "larger than the image"),
    ('sprite("k", { file = "knight.png", clip = {} })', 'did you mean "clips"?'),
    ('sprite("k", {})', "needs a file"),
    ('sound("s", { file = "cut.ogg" })', "not a whole Ogg sound"),
    ('sound("s", { file = "cut.wav" })', "not a whole WAV sound"),
    ('sound("s", { file = "text.mp3" })', "not a whole MP3 sound"),
    ('sound("s", { file = "cut.ogg", synth = {} })', "only one of"),
    ('sound("s", { synth = { notes = "C4 H4" } })', 'has "H4"'),
    ('sound("s", { synth = { wave = "sqare" } })', 'did you mean "square"?'),
]


def test_a_missing_or_broken_file_is_named_with_its_line(tmp_path):
    files = {
        "knight.png": png(),
        "cut.png": png()[:-20],
        "cut.webp": webp(b"VP8L", bytes(30))[:-1],
        "wide.png": png(9000, 1),
        "open.svg": SVG.replace("</script>", "\n"),
        "page.svg": "<html/>",
        "cut.json": aseprite(True)[:-9],
        "cut.ogg": ogg()[:-1],
        "cut.wav": wav()[:-1],
        "text.mp3": "text",
    }
    for call, advice in REFUSALS:
        folder = folder_of(tmp_path, {**files, "init.lua": f"game.mode {{}}\ngame.{call}"})
        result = moontick("check", folder)
        assert result.returncode == 1
        assert "init.lua:2: s" in result.stdout + result.stderr
        assert advice in result.stdout + result.stderr
    result = moontick("check", folder_of(tmp_path, {"init.lua": KNIGHT}))
    assert result.returncode == 0, "files that nothing names may be anything"


def test_only_what_is_declared_is_served(start, tmp_path):
    lua = """game.mode {}
      local settings = game.settings { winter = false }
      game.sprite("tree", { file = settings.winter and "snow.png" or "green.png" })"""
    folder = folder_of(tmp_path, {"init.lua": lua, "green.png": png(), "snow.png": png(seed=1)})
    first = start(folder)
    snow = image_of(enter(first, settings={"winter": True})[1])
    assert download(first, snow) == png(seed=1)
    second = start(folder)
    for path in (snow, "green.png", "art/init.lua", ""):
        assert download(second, path) == 404


def test_a_save_reaches_players_and_a_bad_one_does_not(start, tmp_path):
    folder = folder_of(tmp_path, {"init.lua": KNIGHT, "knight.png": png()})
    server = start(folder)
    player, joined = enter(server)
    write(folder / "knight.png", png(seed=1))
    second = image_of(player.expect("reloaded"))
    assert second != image_of(joined)

    write(folder / "knight.png", png(seed=2)[:100])
    server.wait_log(r"init.lua:2: sprite \S+knight\S+ \S+knight.png:1: this PNG image is damaged")
    (folder / "knight.png").unlink()
    server.wait_log(r"init.lua:2: sprite \S+knight\S+ there is no file knight.png")
    assert image_of(enter(server)[1]) == second
    assert download(server, second) == png(seed=1)

    server.api("POST", "modes/art/rollback", {})
    assert image_of(player.expect("reloaded")) == image_of(joined)
    assert download(server, image_of(joined)) == png()


def test_a_large_image_outlives_its_file_and_a_slow_reader(start, tmp_path):
    large = png(1500, 1500)
    folder = folder_of(
        tmp_path, {"init.lua": KNIGHT, "knight.png": large, "idea.png": png(99, 99, seed=7)}
    )
    data = tmp_path / "data"
    server = start(folder, "--data", data)
    _, joined = enter(server)
    with socket.create_connection(("127.0.0.1", server.http_port)) as reader:
        reader.sendall(f"GET /assets/{image_of(joined)} HTTP/1.1\r\nHost: x\r\n\r\n".encode())
        assert reader.recv(12) == b"HTTP/1.1 200"
        assert download(server, image_of(joined)) == large
        assert server.stop(signal.SIGTERM) == 0
    assert not any(png(99, 99, seed=7)[100:200] in file.read_bytes() for file in data.glob("*.db*"))

    (folder / "knight.png").unlink()
    server = start(folder, "--data", data)
    until(lambda: joined["room"] in json.dumps(server.api("GET", "rooms")), "the room to be back")
    assert download(server, image_of(joined)) == large


def test_versions_share_what_an_edit_left_alone(start, tmp_path):
    images = {f"{index}.png": png(80, 80, seed=index) for index in range(40)}
    lua = "game.mode {}" + "".join(f'game.sprite("{it}", {{ file = "{it}" }})' for it in images)
    folder, data = folder_of(tmp_path, {"init.lua": lua, **images}), tmp_path / "data"
    server = start(folder, "--data", data, "--no-watch")
    first = server.api("GET", "modes")["modes"][0]["version"]
    for edit in range(5):
        write(folder / "init.lua", f"{lua} -- {edit}")
        write(folder / "0.png", png(80, 80, seed=0 if edit < 4 else 99))
        server.api("POST", "reload", {})
    server.stop()
    with closing(sqlite3.connect(data / "moontick.db")) as database:
        stored = b"".join(row[0] for row in database.execute("SELECT data FROM bundles"))
    copies = [stored.count(image) for image in images.values()]
    assert copies[0] == 1 and max(copies) <= 2 and sum(copies) <= len(images) * 9 / 8

    server = start(folder, "--data", data, "--no-watch")
    assert "art/0.png" in server.api("GET", f"modes/art/sources?version={first}")["files"]
    server.api("POST", "modes/art/rollback", {"version": first})
    server.stop()
    server = start(folder, "--data", data, "--no-watch")
    sprites = enter(server)[1]["schema"]["sprites"]
    assert {it["name"]: download(server, it["image"]) for it in sprites} == images


def test_a_map_exported_as_lua_needs_no_images(tmp_path):
    level = """return { orientation = "orthogonal", width = 1, height = 1, tilewidth = 8,
      tileheight = 8, layers = { { type = "tilelayer", name = "walls", width = 1, data = { 1 } } },
      tilesets = { { firstgid = 1, tilewidth = 8, tileheight = 8, image = "../gone.png" } } }"""
    lua = 'game.mode {} require("lib.tiled").load("level", require "level", { draw = DRAW })'
    for draw, status in (("nil", 0), ("true", 1)):
        files = {"init.lua": lua.replace("DRAW", draw), "level.lua": level}
        result = moontick("check", folder_of(tmp_path, files), "--seconds", 0.1)
        assert (result.returncode, "gone.png" in result.stdout) == (status, bool(status))


def test_the_limit_is_on_all_files_together(start, modes):
    lua = KNIGHT + 'game.sprite("horse", { file = "horse.png" })'
    folder_of(modes, {"init.lua": lua, "knight.png": png(), "horse.png": png(seed=1)})
    server = start(modes, "--limit", "asset_bytes=600")
    server.wait_log(r"init.lua:3: .*horse.png, the images and sounds pass the 600 bytes")
