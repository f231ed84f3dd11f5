"""Profiles, leaderboards and matches across restarts, and disks and databases that go wrong."""

import json
import resource
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest
from bank import board, earn, ledger, limits, rooms_of, stored_gold, write_bank
from harness import moontick, until, write

NEVER = 3600000


@pytest.fixture
def data(tmp_path):
    return tmp_path / "my data"


@pytest.fixture
def run(start, tmp_path, data):
    """run(*flags, **limits) starts a server of `bank`, always on the same data folder."""
    modes = write_bank(tmp_path / "modes")
    return lambda *flags, **values: start(modes, "--data", data, *limits(**values), *flags)


def resume(server, player, transport="tcp"):
    again = server.player(transport=transport, key=player.key).wait_joined()
    assert (again.id, again.room) == (player.id, player.room)
    assert again.expect("seen")["what"] == "reconnect"
    return again


def health(server):
    status, _, body = server.http("GET", "/healthz")
    return status, json.loads(body).get("problem")


def test_sigterm_loses_nothing_and_the_match_takes_up_the_new_scripts(run, tmp_path):
    server = run(checkpoint_ms=NEVER)
    ann = server.player().create("bank", name="Café", password="sesame", settings={"motto": 7})
    earn(ann, 3)
    assert server.stop() == 0

    write_bank(tmp_path / "modes", rules="second")
    server = run(checkpoint_ms=NEVER)
    assert server.player().refused("join_room", room=ann.room) == "bad_password"
    server.wait_log("took up version")
    again = resume(server, ann, "enet")
    assert again.joined["epoch"] != ann.joined["epoch"]
    assert earn(again) == {"gold": 4, "score": 4, "rules": "second"}
    assert server.eval(ann.room, "room.state.motto") == "7"
    assert [room["name"] for room in again.rooms()["rooms"]] == ["Café"]
    server.player().join(mode="bank", password="sesame")
    assert rooms_of(server) == [ann.room]


@pytest.mark.parametrize("edit", ["broken", "removed"])
def test_a_restored_match_plays_on_when_its_scripts_are_unusable(run, tmp_path, edit):
    write(tmp_path / "modes" / "other" / "init.lua", "game.mode {}")
    server = run()
    ann = server.player().create("bank")
    earn(ann)
    server.stop()
    if edit == "broken":
        write(tmp_path / "modes" / "bank" / "init.lua", "game.mode {")
    else:
        shutil.rmtree(tmp_path / "modes" / "bank")
    assert earn(resume(run(), ann)) == {"gold": 2, "score": 2, "rules": "first"}


def test_a_held_seat_of_a_restored_room_runs_out_and_a_closed_room_stays_closed(run):
    server = run()
    ann = server.player().create("bank")
    earn(ann, 2)
    server.stop()
    server = run(seat_hold_ms=1, empty_room_ms=1)
    until(lambda: rooms_of(server) == [], "the room to close")
    server.stop()
    server = run()
    assert rooms_of(server) == []
    assert server.player(key=ann.key).create("bank").expect("seen") == {"what": "join", "gold": 2}


def test_restarts_keep_one_room_of_bots(run):
    server = run("--bots", 2)
    first = until(lambda: rooms_of(server))
    server.wait_log("opened")
    server.stop()
    assert rooms_of(run("--bots", 2)) == first


@pytest.mark.parametrize("where", ["on disk", "in memory"])
def test_a_profile_follows_a_player_who_changes_rooms_at_once(run, start, tmp_path, where):
    lazy = {"checkpoint_ms": NEVER}
    server = run(**lazy) if where == "on disk" else start(tmp_path / "modes", *limits(**lazy))
    ann = server.player()
    rooms = [ann.create("bank").room, ann.create("bank").room]
    for coins in range(1, 7):
        earn(ann)
        assert ann.join(room=rooms[coins % 2 - 1]).expect("seen")["gold"] == coins


def test_scripts_clients_and_the_api_read_the_same_leaderboard(run):
    server = run(checkpoint_ms=NEVER)
    ann, bob, cy = (server.player(name).join(mode="bank") for name in ("ann", "<b>ob", "cy"))
    for player, coins in ((ann, 2), (bob, 3), (cy, 1)):
        earn(player, coins)
    ann.send("top")
    top = [
        {"rank": 1, "player": bob.id, "name": "<b>ob", "score": 3},
        {"rank": 2, "player": ann.id, "name": "ann", "score": 2},
    ]
    assert ann.expect("ranks") == {"rows": top, "board": "gold"}
    assert server.api("GET", "leaderboards/bank?board=gold&count=2")["rows"] == top
    assert server.api("GET", "leaderboards") == {
        "leaderboards": [{"mode": "bank", "board": "gold"}]
    }
    server.api("GET", "leaderboards/bank?board=gold&count=many", status=400)
    visitor = server.player()
    visitor.send("mt.leaderboard", mode="bank", count=2)
    assert visitor.expect("mt.board") == {"mode": "bank", "board": "gold", "rows": top}
    visitor.send("mt.leaderboard", mode="chess")
    assert visitor.expect("mt.board")["rows"] == []


def test_a_player_s_data_is_exported_and_deleted_and_bans_last(run):
    server = run(checkpoint_ms=50)
    ann, bob = server.player("ann").create("bank"), server.player("bob")
    earn(ann, 2)
    until(lambda: stored_gold(server, ann.id) == 2)
    assert server.api("GET", f"players/{ann.id}/data") == {
        "player": ann.id,
        "subject": None,
        "profiles": {"bank": {"gold": 2}},
        "scores": [{"mode": "bank", "board": "gold", "name": "ann", "score": 2}],
        "ban": None,
    }
    server.api("DELETE", f"players/{ann.id}/data")
    ann.wait_closed()
    server.api("POST", "bans", {"player": bob.id})
    server.stop()

    server = run()
    for method in ("GET", "DELETE"):
        server.api(method, f"players/{ann.id}/data", status=404)
    assert board(server) == {}
    assert server.player(key=ann.key).id > bob.id
    assert server.connect().refused("hello", version=1, name="bob", key=bob.key) == "banned"


def test_a_room_that_does_not_restore_is_set_aside_and_the_rest_start(run, data):
    server = run()
    ann, bob = server.player().create("bank"), server.player().create("bank")
    earn(ann)
    server.stop()
    with closing(sqlite3.connect(data / "moontick.db")) as database, database:
        database.execute("UPDATE rooms SET data = substr(data, 2) WHERE room = ?", [ann.room])

    server = run()
    assert rooms_of(server) == [bob.room]
    server.wait_log(f"room {ann.room} can't be restored, and is set aside: .*damaged")
    assert server.player(key=ann.key).create("bank").expect("seen")["gold"] == 1
    server.stop()

    server = run()
    assert [room["room"] for room in server.api("GET", "set-aside")["rooms"]] == [ann.room]
    server.api("DELETE", f"set-aside/{bob.room}", status=404)
    server.api("DELETE", f"set-aside/{ann.room}")
    assert server.api("GET", "set-aside") == {"rooms": []}


def test_a_server_that_cannot_list_its_rooms_says_so_and_lets_nobody_in(run, data):
    server = run()
    server.player().create("bank")
    server.stop()
    with closing(sqlite3.connect(data / "moontick.db")) as database, database:
        database.execute("ALTER TABLE rooms RENAME COLUMN reason TO gone")
        database.execute("ALTER TABLE rooms ADD COLUMN reason AS (json(room))")  # fails when read
    server = run()
    early = server.connect()
    early.send("hello", version=1)
    assert health(server) == (503, "the saved rooms can't be listed; the log says why")
    assert "can't restore the rooms yet" in server.log
    assert early.receive(0) is None
    assert server.stop() == 0


def limit_files(server, size):
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def fill_disk(server):
    """The log is short enough to go on growing; SQLite's own log is past this already."""
    limit_files(server, 8192)
    until(lambda: health(server)[0] == 503, "/healthz to notice")


@pytest.mark.parametrize("space_returns", [True, False])
def test_play_goes_on_while_the_disk_is_full(run, space_returns):
    server = run(checkpoint_ms=50)
    ann = server.player().create("bank")
    first_room = ann.room
    earn(ann)
    until(lambda: stored_gold(server, ann.id) == 1)
    fill_disk(server)
    assert "disk is full" in health(server)[1]
    server.wait_log("disk is full.*Play goes on")

    earn(ann)
    assert ann.create("bank").expect("seen")["gold"] == 2
    newcomer = server.player().join(room=ann.room)
    earn(newcomer)
    until(lambda: board(server) == {ann.id: 2, newcomer.id: 1})
    if space_returns:
        limit_files(server, resource.RLIM_INFINITY)
        until(lambda: health(server)[0] == 200, "/healthz to recover")
    server.stop(signal.SIGKILL)

    server = run()
    gold = 2 if space_returns else 1
    assert ledger(server, first_room) == {ann.id: gold}
    assert stored_gold(server, ann.id) == gold
    assert board(server) == ({ann.id: 2, newcomer.id: 1} if space_returns else {ann.id: 1})


def test_a_folder_in_use_and_a_damaged_database_are_refused(run, tmp_path, data):
    def refusal():
        ports = ["--port", 0, "--http-port", 0]
        result = moontick("run", tmp_path / "modes", "--data", data, *ports)
        assert result.returncode == 1
        return result.stderr

    server = run()
    assert "in use by another server" in refusal()
    server.stop()
    database = data / "moontick.db"
    damaged = b"junk" + database.read_bytes()[4:]
    database.write_bytes(damaged)
    assert "is damaged" in refusal()
    assert database.read_bytes() == damaged


def test_a_backup_of_a_live_server_is_a_data_folder_s_database(run, tmp_path):
    server = run(checkpoint_ms=50)
    ann = server.player().create("bank")
    earn(ann, 2)
    until(lambda: stored_gold(server, ann.id) == 2)
    (tmp_path / "copy").mkdir()
    command = [
        "ctl",
        "backup",
        "copy/moontick.db",
        "--url",
        server.url,
        "--admin-token",
        server.token,
    ]
    assert moontick(*command, cwd=tmp_path).returncode == 0
    assert "exists already" in moontick(*command, cwd=tmp_path).stderr
    assert earn(resume(run("--data", tmp_path / "copy"), ann))["gold"] == 3
