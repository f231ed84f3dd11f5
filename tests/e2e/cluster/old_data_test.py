"""Edits meet the profiles of players who are away, and boards keep their order, in both stores."""

import pytest
from harness import moontick, until, write

ARMOURY = """\
game.mode {}
local ITEMS = { sword = { damage = 3 } }
game.on("join", function(player)
  player.profile.item = player.profile.item or "sword"
  player.state.damage = ITEMS[player.profile.item].damage
end)
"""
RENAMED = ARMOURY.replace("sword", "blade")
MIGRATED = (
    RENAMED
    + """\
game.migrate_profile("blades", function(profile)
  profile.item, profile.times = "blade", (profile.times or 0) + 1
end)
"""
)
RACE = """\
game.mode {}
game.board("lap", { order = "low" })
game.on("race.rows", function(rows)
  room.state.rows = rows[1].rank .. " " .. rows[1].name .. " " .. #rows
end)
"""


@pytest.fixture(params=["sqlite", "redis"])
def store(request, tmp_path):
    if request.param == "sqlite":
        return ["--data", tmp_path / "data"]
    return ["--redis", request.getfixturevalue("redis").url]


def visit(server, key=None):
    """Joins and leaves, and gives the player and what was stored."""
    player = server.player("Ann", key=key).create("armoury")
    server.eval(player.room, f"room:player({player.id}).profile.room = room.id")
    room = player.room
    server.api("DELETE", f"rooms/{room}")

    def stored():
        profile = server.api("GET", f"players/{player.id}/data")["profiles"].get("armoury", {})
        return profile.get("room") == room and profile

    return player, until(stored, "the profile to be stored")


def test_a_rename_is_refused_until_it_brings_a_migration(store, start, tmp_path):
    script = write(tmp_path / "armoury" / "init.lua", ARMOURY)
    server = start(script.parent, "--no-watch", *store)
    ann, _ = visit(server)
    write(script, RENAMED)
    message = server.api("POST", "reload", {}, 409)["error"]["message"]
    assert "init.lua:5:" in message and f"player {ann.id} joined" in message
    write(script, MIGRATED)
    assert server.api("POST", "reload", {})["modes"][0]["result"] == "reloaded"
    for _ in range(2):
        _, profile = visit(server, ann.key)
        assert (profile["item"], profile["times"]) == ("blade", 1)


def test_check_and_a_restart_try_stored_profiles_too(store, start, tmp_path):
    script = write(tmp_path / "armoury" / "init.lua", ARMOURY)
    server = start(script.parent, "--no-watch", *store)
    visit(server)

    def check(source, *flags):
        return moontick("check", write(script, source).parent, "--seconds", 1, *flags)

    assert check(MIGRATED, *store).returncode == 0
    assert "there is no" in check(RENAMED, "--data", tmp_path).stdout
    assert check(RENAMED).returncode == 0
    result = check(RENAMED, *store)
    assert result.returncode == 1 and "game.migrate_profile" in result.stdout
    server.stop()
    start(script.parent, *store).wait_log("joined with their stored profile")


def test_check_writes_nothing_to_redis(redis, tmp_path):
    folder = write(tmp_path / "armoury" / "init.lua", ARMOURY).parent
    assert moontick("check", folder, "--seconds", 1, "--redis", redis.url).returncode == 0
    assert redis.command("DBSIZE") == "0"


def test_every_reader_ranks_low_boards_and_ties_alike(store, start, tmp_path):
    server = start(write(tmp_path / "race" / "init.lua", RACE).parent, *store)
    ann = server.player("Ann").create("race")
    bob, cat = (server.player(name).join(room=ann.room) for name in ("Bob", "Cat"))
    laps = [(cat, 9), (bob, 7), (ann, 12), (ann, 9), (cat, 30)]
    code = [f'room:submit("lap", room:player({who.id}), {time})' for who, time in laps]
    code += [f'room:submit("b{number}", room:player({ann.id}), 1)' for number in range(11)]
    code += [f'room:leaderboard("lap", "race.rows", 1, room:player({cat.id}))']
    server.eval(ann.room, " ".join(code))
    until(lambda: server.eval(ann.room, "room.state.rows") == '"2 Cat 1"', "the rows")

    rows = server.api("GET", "leaderboards/race?board=lap")["rows"]
    assert [(row["name"], row["score"]) for row in rows] == [("Bob", 7), ("Cat", 9), ("Ann", 9)]
    around = f"leaderboards/race?board=lap&count=2&around={ann.id}"
    assert server.api("GET", around)["rows"] == rows[1:]
    bob.send("mt.leaderboard", mode="race", count=1, around=ann.id)
    boards = [bob.expect("mt.board") for _ in range(12)]
    assert [board.get("more") for board in boards] == [True] * 11 + [None]
    assert boards[-1]["rows"] == rows[2:]

    server.stop()
    other = write(tmp_path / "other" / "init.lua", "game.mode {}").parent
    assert start(other, *store).api("GET", "leaderboards/race?board=lap")["rows"] == rows


def test_ties_that_an_older_node_wrote_come_first(redis, start, tmp_path):
    server = start(write(tmp_path / "race" / "init.lua", RACE).parent, "--redis", redis.url)
    ann = server.player("Ann").create("race")
    asking = f'room:submit("lap", room:player({ann.id}), 9) room:leaderboard("lap", "race.rows")'
    server.eval(ann.room, asking)
    until(lambda: server.eval(ann.room, "room.state.rows") != "nil", "the score to be stored")
    for player, score in ((999999998, 9), (999999999, 9), (999999997, 4)):
        redis.command("ZADD", "mt:board:race/lap", str(-score), f"{player:010}")
    rows = server.api("GET", "leaderboards/race?board=lap")["rows"]
    assert [row["player"] for row in rows] == [999999997, 999999998, 999999999, ann.id]
