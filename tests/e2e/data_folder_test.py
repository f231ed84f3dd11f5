"""The data folder: stops that can't save, folders that vanish, deleted players, and permissions."""

import json
import re
import resource
import shutil
import signal
import sqlite3
import stat
from contextlib import closing

import pytest
from bank import earn, limits, stored_gold, write_bank
from harness import ROOT, until

NEVER = 3600000


@pytest.fixture
def data(tmp_path):
    return tmp_path / "my data"


@pytest.fixture
def run(start, tmp_path, data):
    modes = write_bank(tmp_path / "modes")

    def run_server(*flags, **values):
        return start(modes, "--data", data, *limits(**values), *flags, umask=0)

    return run_server


def await_problem(server, text):
    until(lambda: server.http("GET", "/healthz")[0] == 503, "/healthz to notice")
    assert text in json.loads(server.http("GET", "/healthz")[2])["problem"]


def await_health(server):
    until(lambda: server.http("GET", "/healthz")[0] == 200, "/healthz to recover")


def fill_disk(server):
    """The log is short enough to go on growing; SQLite's own log is past this already."""
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (8192, resource.RLIM_INFINITY))


def gold_after_return(server, player):
    again = server.player(key=player.key).wait_joined()
    assert (again.id, again.room) == (player.id, player.room)
    return again.expect("seen")["gold"]


def test_a_stop_on_a_full_disk_fails_and_says_what_was_lost(run):
    server = run(checkpoint_ms=NEVER)
    ann = server.player().create("bank")
    fill_disk(server)
    earn(ann)
    server.player()
    server.stop_failing()
    assert re.search(
        r"disk is full.*lost: new players: 1, .* profiles: 1, scores: 1"
        rf".* checkpoints: 1 \(of {ann.room}\)",
        server.log,
    )


def test_no_id_is_given_out_again_after_stops_on_a_full_disk(run):
    ids = []
    for _ in range(2):
        server = run()
        ids.append(server.player().id)
        fill_disk(server)
        ids += [server.player().id for _ in range(5)]
        server.stop_failing()
    ids.append(run().player().id)
    assert len(set(ids)) == len(ids)


def test_someone_who_was_new_on_a_full_disk_is_kept_once_it_has_space(run):
    server = run()
    fill_disk(server)
    ann = server.player()
    await_problem(server, "disk is full")
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    await_health(server)
    server.stop(signal.SIGKILL)
    server = run()
    assert server.player(key=ann.key).id == ann.id
    assert server.player().id < 10


@pytest.mark.parametrize("damage", [b"", b"\xc0", b"\x81\xa4go"])
def test_a_damaged_profile_is_not_read_as_an_empty_one(run, data, damage):
    server = run()
    ann = server.player()
    server.stop()
    with closing(sqlite3.connect(data / "moontick.db")) as database, database:
        database.execute("INSERT INTO profiles VALUES(?, 'bank', ?)", [ann.id, damage])
    server = run()
    assert server.player(key=ann.key).refused("create_room", mode="bank") == "unavailable"
    server.wait_log(f"profile of player {ann.id} in bank can't be read")


DELETIONS = {
    "folder": shutil.rmtree,
    "moved": lambda data: data.rename(data.with_name("elsewhere")),
    "database": lambda data: (data / "moontick.db").unlink(),
    "log": lambda data: (data / "moontick.db-wal").unlink(),
}


@pytest.mark.parametrize("what", DELETIONS)
def test_deleted_files_are_written_again_at_a_stop(run, data, what):
    server = run(checkpoint_ms=NEVER)
    idle, ann = server.player(), server.player().create("bank")
    DELETIONS[what](data)
    earn(ann, 2)
    assert server.stop() == 0
    server = run()
    assert gold_after_return(server, ann) == 2
    assert server.player(key=idle.key).id == idle.id


def test_a_deleted_folder_shows_at_healthz_and_comes_back_whole(run, data):
    server = run(checkpoint_ms=50)
    ann = server.player().create("bank")
    earn(ann)
    shutil.rmtree(data)
    await_problem(server, "deleted")
    await_health(server)
    earn(ann)
    until(lambda: stored_gold(server, ann.id) == 2)
    with pytest.raises(AssertionError, match="in use by another server"):
        run()
    server.stop(signal.SIGKILL)
    assert gold_after_return(run(), ann) == 2


@pytest.mark.parametrize("what", ["folder", "database"])
def test_a_replaced_database_is_left_alone_and_the_server_s_data_rescued(run, data, tmp_path, what):
    server = run(checkpoint_ms=50)
    early = server.player()
    backup = tmp_path / "backup" / "moontick.db"
    backup.parent.mkdir()
    server.api("POST", "backup", {"path": str(backup)})
    content = backup.read_bytes()
    ann = server.player().create("bank")
    if what == "folder":
        shutil.rmtree(data)
        backup.parent.rename(data)
    else:
        backup.rename(data / "moontick.db")
    await_problem(server, "")
    earn(ann, 3)
    server.stop_failing()
    (rescued,) = data.glob("moontick-rescued-*.db")
    assert re.search(f"replaced.*{rescued.name}", server.log)
    assert {file.name for file in data.iterdir()} == {"moontick.db", rescued.name}
    assert (data / "moontick.db").read_bytes() == content

    rescued.rename(data / "moontick.db")
    server = run()
    assert gold_after_return(server, ann) == 3
    assert server.player(key=early.key).id == early.id


def holders(folder, text):
    return [file.name for file in folder.glob("*.db*") if text.encode() in file.read_bytes()]


@pytest.mark.parametrize("seated", [True, False])
def test_a_deleted_player_is_in_neither_the_database_its_log_nor_a_backup(run, data, seated):
    server = run(checkpoint_ms=50)
    ann, bob = server.player("Secret Name").create("bank"), server.player("Staying Name")
    bob.join(room=ann.room)
    for coins in (1, 2, 3):
        diary = f"string.rep('secret diary ', {coins * 300})"
        server.eval(ann.room, f"room:player({ann.id}).profile.diary = {diary}")
        earn(ann)
        until(lambda gold=coins: stored_gold(server, ann.id) == gold)
    if not seated:
        ann.send("leave_room")
        ann.expect("left")
    assert holders(data, "secret diary") and holders(data, "Secret Name")

    server.api("DELETE", f"players/{ann.id}/data")
    server.api("POST", "backup", {"path": str(data / "backup.db")})
    assert holders(data, "secret diary") + holders(data, "Secret Name") == []
    assert "backup.db" in holders(data, "Staying Name")


def test_one_slow_rebuild_of_a_small_database_does_not_put_off_the_next(run, data):
    server = run(checkpoint_ms=50)
    ann, bob = server.player().create("bank"), server.player("Secret Name").create("bank")
    earn(bob)
    until(lambda: holders(data, "Secret Name"))
    with closing(sqlite3.connect(data / "moontick.db")) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM players")  # the rebuild waits for it
        server.api("DELETE", f"players/{ann.id}/data")

    server.api("DELETE", f"players/{bob.id}/data")
    assert holders(data, "Secret Name") == []


def copy_first_release_s_folder(data):
    (data / "errors").mkdir(parents=True)
    fixtures = ROOT / "tests" / "fixtures"
    shutil.copy(fixtures / "match-1.db", data / "moontick.db")
    shutil.copy(fixtures / "match-1.recording", data / "errors" / "old.mtrec")
    for path in (data, *data.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)


def test_what_the_first_release_deleted_is_scrubbed(run, data):
    copy_first_release_s_folder(data)
    with closing(sqlite3.connect(data / "moontick.db")) as database:
        database.execute("PRAGMA secure_delete = FAST")
        with database:
            database.execute("INSERT INTO profiles VALUES(9, 'bank', ?)", [b"old diary " * 90000])
        with database:
            database.execute("DELETE FROM profiles WHERE player = 9")
    assert holders(data, "old diary")
    assert run().stop() == 0
    assert holders(data, "old diary") == []


def readable_by_others(*folders):
    paths = [path for folder in folders for path in (folder, *folder.rglob("*"))]
    return [path.name for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o77]


@pytest.mark.parametrize("older", [False, True])
def test_the_data_recordings_and_backups_are_private(run, data, tmp_path, older):
    recordings, backups = tmp_path / "recordings", tmp_path / "backups"
    backups.mkdir(0o700)
    if older:
        copy_first_release_s_folder(data)
        shutil.copytree(data / "errors", recordings)
    server = run("--record", recordings, checkpoint_ms=50)
    ann = server.player().create("bank")
    server.eval(ann.room, "room.state.ledger = nil")
    ann.send("earn")
    server.wait_log("to reproduce it")
    until(lambda: list(recordings.glob(f"*{ann.room}*")), "the recording")
    server.api("POST", "backup", {"path": str(backups / "monday.db")})
    assert (data / "moontick.db-wal").exists()
    assert readable_by_others(data, recordings, backups) == []


def test_a_folder_that_holds_other_things_keeps_its_permissions(run, data):
    copy_first_release_s_folder(data)
    (data / "notes.txt").touch(0o644)
    run().player()
    assert sorted(readable_by_others(data)) == [data.name, "notes.txt"]
