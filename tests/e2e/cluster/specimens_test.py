"""Stores in each layout, as earlier programs wrote them. See fixtures/make_stores.py."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from bank import limits, rooms_of
from harness import ROOT, until, write

FIXTURES = ROOT / "tests" / "fixtures"
RELIC = (FIXTURES / "relic" / "init.lua").read_text()


class Database:
    def __init__(self, folder):
        self.path = folder / "moontick.db"
        self.flags = ["--data", folder]

    def load(self, name):
        shutil.copy(FIXTURES / f"{name}.db", self.path)

    def format(self):
        with closing(sqlite3.connect(self.path)) as database:
            return database.execute("PRAGMA user_version").fetchone()[0]


class Keys:
    def __init__(self, redis):
        self.redis = redis
        self.flags = ["--redis", redis.url]

    def load(self, name):
        self.redis.cli(script=(FIXTURES / f"{name}.redis").read_bytes())

    def format(self):
        return int(self.redis.command("HGET", "mt:meta", "format"))


@pytest.fixture(params=["sqlite", "redis"])
def store(request, tmp_path):
    if request.param == "sqlite":
        return Database(tmp_path)
    return Keys(request.getfixturevalue("redis"))


@pytest.fixture
def serve(store, start, tmp_path):
    def serve_relic(text, *flags):
        folder = write(tmp_path / "relic" / "init.lua", text).parent
        return start(folder, *store.flags, "--no-watch", *limits(), *flags)

    return serve_relic


def saved_room(server):
    return next(iter(until(lambda: rooms_of(server), "the room to come back")))


def worth_in(server, room):
    return server.api("GET", f"rooms/{room}")["settings"][0]["value"]


def test_the_first_layout_is_migrated_whole(store, serve):
    store.load("match-1")
    assert store.format() == 1
    server = serve(RELIC + "-- edited")
    room = saved_room(server)
    ann = server.player(key=(FIXTURES / "match-1.txt").read_text().strip()).wait_joined()
    assert (ann.room, server.eval(room, "room.leader.profile.visits")) == (room, "3")
    assert server.api("GET", "leaderboards/relic?board=visits")["rows"][0]["score"] == 3
    server.wait_log(f"room {room} took up version")
    server.stop()
    assert store.format() == 2


@pytest.mark.parametrize(("mode_wide", "expected"), [(3, 5), (2, 3)])
def test_a_1_0_room_s_value_is_its_own_unless_the_mode_has_it(store, serve, mode_wide, expected):
    store.load("match-1")
    server = serve(RELIC, "--set", f"relic.worth={mode_wide}")
    room = saved_room(server)
    server.api("PATCH", "modes/relic/settings", {"worth": 5})
    assert worth_in(server, room) == expected


@pytest.mark.parametrize("fault", ["oops(", 'game.on("tick", function() error("oops") end)'])
def test_a_1_0_room_returns_under_its_own_scripts_if_the_files_are_broken(
    store, serve, tmp_path, fault
):
    store.load("match-1")
    server = serve(RELIC + fault)
    room = saved_room(server)
    assert server.api("GET", "modes")["modes"][0]["version"] is None
    server.api("POST", "reload", status=409)
    assert server.api("GET", f"rooms/{room}")["errors"] == 0
    write(tmp_path / "relic" / "init.lua", RELIC + "-- mended")
    assert server.api("POST", "reload")["modes"][0]["rooms"] == 1


def test_the_second_layout_has_versions_a_roll_back_and_a_setting(store, serve):
    store.load("modes-2")
    assert store.format() == 2
    server = serve(RELIC)
    mode = server.api("GET", "modes")["modes"][0]
    assert [each["live"] for each in mode["versions"]] == [False, True]
    assert worth_in(server, server.player().create("relic").room) == 4


IN_THE_VAULT = [
    'room.tags.region == "eu" and room.tags.depth == 2 and not room.joinable',
    'room.map == "hall" and room:raycast { from = { x = 0, y = 6 }, dir = { x = 1, y = 0 } }.x == 6',
    "room.state.gem.ignore ~= nil and room.state.gem.y > 2",
    'table.concat(room.state.news, " ") == "opened opened"',
    'room:players()[1].avatar.steps > 0 and room:players()[1]:is_open("note")',
    "not room:players()[1].profile.migrated_twice",
    "room:cancel(room.state.sleeper)",
    # These wake a task in its loop, and one that holds the ticket of an answered request.
    'game.emit("vault.knock", "second") or room.state.heard == "second 2 gem"',
    'game.emit("vault.open") or true',
]


def test_all_that_the_second_format_added_comes_back(store, serve):
    """No folder has the mode, so its scripts, its map and its image come from the store too."""
    store.load("vault-2")
    saved = json.loads((FIXTURES / "vault-2.json").read_text())
    server, home = serve(RELIC), saved["home"]
    until(lambda: len(rooms_of(server)) == 2, "the rooms to come back")

    ann = server.player(key=saved["ann"]).wait_joined()
    assert ann.room == home
    assert [fact for fact in IN_THE_VAULT if server.eval(home, fact) != "true"] == []
    until(
        lambda: server.eval(home, "room.state.chest and room.state.chest[2]") == "7", "the answer"
    )
    [image] = ann.joined["schema"]["assets"]
    assert (
        server.http("GET", f"/assets/{image['name']}")[2]
        == (FIXTURES / "vault/gem.svg").read_bytes()
    )

    bo = server.player(key=saved["bo"]).wait_joined()
    assert bo.room == saved["away"]
    assert server.eval(bo.room, f'room:player({bo.id}).state.cargo == "torch"') == "true"

    assert server.api("GET", "storage/vault/value?key=chest")["value"] == ["Zoë", 7]
    rows = server.api("GET", "leaderboards/vault?board=lap")["rows"]
    assert [(row["name"], row["score"]) for row in rows] == [("Bo", 2), ("Ann", 3)]
    [ban] = server.api("GET", "bans")["bans"]
    assert (ban["name"], ban["reason"]) == ("Cy", "spam")
    assert server.api("GET", f"rooms/{home}")["errors"] == 0
