"""The data folder that `moontick run` uses when it is given none, --in-memory and --fresh."""

import os
import shutil
import signal
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest
from harness import moontick, write

FREE_PORTS = ("--port", 0, "--http-port", 0)
PURSE = """\
game.mode {}
game.packet("add", { from = "client" })
game.packet("added", { from = "server", fields = { coins = "u32" } })
game.on_packet("add", function(player)
  player.profile.coins = (player.profile.coins or 0) + 1
  player:send("added", { coins = player.profile.coins })
end)
"""


@pytest.fixture
def purse(tmp_path):
    return write(tmp_path / "my pursé" / "purse" / "init.lua", PURSE).parent


def folder_of(server):
    return Path(server.wait_log(r"Data: +(.*?)( \(new\))?\n")[1])


def add_coin(client):
    client.send("add")
    return client.expect("added")["coins"]


def room_ids(server):
    return [room["id"] for room in server.api("GET", "rooms")["rooms"]]


def test_ctrl_c_keeps_players_profiles_and_rooms(start, purse, state_home):
    first = start(purse, default_data=True)
    ada = first.player().join(mode="purse")
    assert add_coin(ada) == 1
    assert first.stop(signal.SIGINT) == 0
    assert folder_of(first).parent == state_home / "moontick"
    assert folder_of(first).name.startswith("purse-")
    assert stat.S_IMODE(folder_of(first).parent.stat().st_mode) == 0o700

    second = start(purse, default_data=True)
    assert ("(new)" in first.log, "(new)" in second.log) == (True, False)
    again = second.player(key=ada.key).wait_joined()
    assert (again.id, again.room, add_coin(again)) == (ada.id, ada.room, 2)


def test_each_set_of_folders_has_one_however_it_is_typed(start, purse, modes, tmp_path):
    def folder(*served):
        server = start(*served, default_data=True, cwd=tmp_path)
        assert server.stop() == 0
        return folder_of(server)

    (tmp_path / "link").symlink_to(purse)
    namesake = shutil.copytree(purse, tmp_path / "elsewhere" / "purse")
    alone, both = folder(purse), folder(purse, modes)
    assert folder("my pursé/./purse/") == folder("link") == alone
    assert folder("modes", purse) == both
    assert len({alone, both, folder(modes), folder(namesake)}) == 4
    assert folder().name == "bundled"


def test_the_state_home_is_under_home_by_default(start, purse, tmp_path):
    env = os.environ | {"HOME": str(tmp_path / "home"), "XDG_STATE_HOME": "not/absolute"}
    server = start(purse, default_data=True, env=env, cwd=tmp_path)
    assert folder_of(server).parent == tmp_path / "home" / ".local" / "state" / "moontick"


@pytest.mark.parametrize("home", [None, "", "/dev/null"])
def test_with_no_usable_home_it_asks_where(start, purse, home):
    env = {name: value for name, value in os.environ.items() if not name.endswith("HOME")}
    env |= {} if home is None else {"HOME": home}
    result = moontick("run", purse, *FREE_PORTS, env=env)
    assert result.returncode == 1
    assert "--data, or keep nothing with --in-memory" in result.stderr
    assert add_coin(start(purse, "--in-memory", env=env).player().join(mode="purse")) == 1


def test_a_second_server_of_the_same_folders_is_refused(start, purse):
    first = start(purse, default_data=True)
    ada = first.player().join(mode="purse")
    result = moontick("run", purse, *FREE_PORTS, "--fresh")
    assert result.returncode == 1
    assert f"{folder_of(first)} is in use by another server" in result.stderr
    assert add_coin(ada) == 1


def test_in_memory_writes_nothing_and_wins_over_what_came_before(start, purse, tmp_path):
    config = write(tmp_path / "server.conf", "data = kept")
    server = start(purse, "--config", config, "--in-memory")
    add_coin(server.player().join(mode="purse"))
    assert server.stop() == 0
    assert "in memory only" in server.log
    assert not (tmp_path / "kept").exists()
    assert not (tmp_path / "state-home").exists()
    assert folder_of(start(purse, "--in-memory", "--data", tmp_path / "kept")) == tmp_path / "kept"


def test_options_that_contradict_each_other_are_refused(purse, tmp_path):
    config = write(tmp_path / "server.conf", "data = kept\nin-memory = true")
    both = moontick("run", purse, "--config", config)
    assert (both.returncode, "give in-memory or data, not both" in both.stderr) == (2, True)
    cluster = moontick("run", purse, "--fresh", "--redis", tmp_path / "redis.sock")
    assert (cluster.returncode, "fresh can't go with redis" in cluster.stderr) == (2, True)


def test_fresh_drops_rooms_for_good_and_keeps_players(start, purse):
    first = start(purse, default_data=True)
    ada = first.player().create("purse")
    first.player().create("purse")
    assert add_coin(ada) == 1
    assert first.stop() == 0

    fresh = start(purse, "--fresh", default_data=True)
    assert room_ids(fresh) == []
    assert "drops 2 saved rooms" in fresh.log
    again = fresh.player(key=ada.key).join(mode="purse")
    assert (again.id, add_coin(again)) == (ada.id, 2)
    assert fresh.stop() == 0
    with closing(sqlite3.connect(folder_of(first) / "moontick.db")) as database:
        assert database.execute("SELECT room FROM rooms").fetchall() == [(again.room,)]
