"""Handing a mod to someone: `new --mod`, `pack` and `install`."""

import os
import struct
import zipfile

import pytest
from harness import moontick, until, write

MOD = 'game.mod { title = "Loot", version = "1.0", modes = { "movement" } }\n'


def zipped(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries:
            archive.writestr(name, content)
    return path


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_a_new_mod_packs_the_same_each_time_with_its_assets_and_no_litter(tmp_path):
    assert moontick("new", "fierce", "--mod", cwd=tmp_path).returncode == 0
    for name in ("art/é sword.png", "init.lua~", "#init.lua#", ".git/config", "art/Thumbs.db"):
        write(tmp_path / "fierce" / name, "x")
    result = moontick("pack", "fierce", cwd=tmp_path)
    assert "1 passed" in result.stdout and "fierce-0.1.zip" in result.stdout
    first = tmp_path / "fierce-0.1.zip"
    with zipfile.ZipFile(first) as archive:
        kept = ["art/é sword.png", "fierce_test.lua", "init.lua"]
        assert archive.namelist() == [f"fierce/{name}" for name in kept]
    os.utime(tmp_path / "fierce" / "init.lua", (1e9, 1e9))
    os.chmod(tmp_path / "fierce" / "init.lua", 0o700)
    write(tmp_path / "fierce" / "fierce-0.0.zip", "an earlier one")
    assert moontick("pack", ".", cwd=tmp_path / "fierce").returncode == 0
    assert (tmp_path / "fierce" / first.name).read_bytes() == first.read_bytes()
    assert moontick("install", first, tmp_path / "mods").returncode == 0
    assert files_in(tmp_path / "mods" / "fierce") == kept


@pytest.mark.parametrize(
    ("name", "content"), [("init.lua", MOD + "oops()"), ("a_test.lua", 'test("t", error)')]
)
def test_what_fails_its_check_or_its_tests_is_not_packed(tmp_path, name, content):
    write(tmp_path / "loot" / "init.lua", MOD)
    write(tmp_path / "loot" / name, content)
    assert moontick("pack", "loot", cwd=tmp_path).returncode == 1
    assert list(tmp_path.glob("*.zip")) == []


@pytest.mark.parametrize(
    ("prefix", "slash"), [("", "/"), ("My Loot/", "/"), ("Downloads\\My Loot\\", "\\")]
)
def test_a_zip_made_by_hand_installs(tmp_path, prefix, slash):
    entries = [
        (f"{prefix}init.lua", "\ufeff" + MOD.replace("\n", "\r\n")),
        (f"{prefix}art{slash}", ""),
        (f"{prefix}art{slash}a coin.png", "x"),
        (f"{prefix}.DS_Store", "x"),
        ("__MACOSX/My Loot/._init.lua", "x"),
    ]
    result = moontick("install", zipped(tmp_path / "My Loot-1.0.zip", entries), tmp_path / "mods")
    assert result.returncode == 0, result.stderr
    assert files_in(tmp_path / "mods") == ["My Loot/art/a coin.png", "My Loot/init.lua"]


def link():
    entry = zipfile.ZipInfo("loot/link")
    entry.create_system, entry.external_attr = 3, 0o120777 << 16
    return entry


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("loot/../../escaped", "leads out of the folder"),
        ("loot\\..\\..\\escaped", "leads out of the folder"),
        ("{tmp}/escaped", "leads out of the folder"),
        ("C:\\escaped", "leads out of the folder"),
        (link(), "is a link"),
        ("loot//init.lua", "twice"),
        ("loot/init.lua/inner", "init.lua"),
        ("shop/init.lua", "zip each folder by itself"),
    ],
)
def test_a_bad_entry_is_refused_with_nothing_written(tmp_path, name, message):
    name = name.format(tmp=tmp_path) if isinstance(name, str) else name
    archive = zipped(tmp_path / "bad.zip", [("loot/init.lua", MOD), (name, "init.lua")])
    result = moontick("install", archive, tmp_path / "mods")
    assert result.returncode == 1 and message in result.stderr
    assert list(tmp_path.iterdir()) == [archive]


@pytest.mark.parametrize(("claimed", "message"), [(257 << 20, "256 MB"), (10, "is damaged")])
def test_a_size_past_the_limit_or_a_false_one_is_refused(tmp_path, claimed, message):
    archive = zipped(tmp_path / "big.zip", [("init.lua", MOD), ("big", bytes(1 << 20))])
    data = bytearray(archive.read_bytes())
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, claimed)
    archive.write_bytes(data)
    result = moontick("install", archive, tmp_path / "mods")
    assert result.returncode == 1 and message in result.stderr
    assert list(tmp_path.iterdir()) == [archive]


def test_install_tells_of_needs_and_clashes_and_a_running_server_takes_it_up(start, tmp_path):
    mods, special = tmp_path / "mods", 'game.packet("special", { from = "server" })'
    write(mods / "base" / "init.lua", "game.mode {}")
    write(mods / "rival" / "init.lua", "game.mod {}\n" + special)
    player = start(mods).player()

    def install(name, script):
        return moontick("install", zipped(tmp_path / "a.zip", [(f"{name}/init.lua", script)]), mods)

    def versions():
        return {each["mod"]: each.get("version") for each in player.rooms()["mods"]}

    shop = 'game.mod { needs = { "loot < 2" } }\n' + special
    refused = install("shop", shop)
    assert refused.returncode == 1 and '\nshop/init.lua:1: "shop" needs loot < 2' in refused.stdout
    assert install("loot", 'game.mod { version = "1" }').returncode == 0
    said = install("shop", shop).stdout
    assert "needs loot < 2" in said and "clashes with rival" in said
    until(lambda: versions() == {"loot": "1", "rival": None, "shop": None})
    said = install("loot", 'game.mod { version = "2" }').stdout
    assert "clashes with shop" in said and '"loot" is version 2' in said
    until(lambda: versions()["loot"] == "2")
    [kept] = mods.glob(".install-*/loot/init.lua")
    assert '"1"' in kept.read_text() and str(kept.parent) in said
