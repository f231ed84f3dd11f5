"""Profiles that hold what can't be stored, or too much, and their export."""

import json
import signal

import pytest
from bank import board, earn, limits, stored_gold, write_bank
from harness import TOKEN, moontick, until


@pytest.fixture
def run(start, tmp_path):
    modes = write_bank(tmp_path / "modes")
    return lambda **values: start(modes, "--data", tmp_path / "data", *limits(**values))


def change(server, player, code):
    server.eval(player.room, f"local p = room:player({player.id}).profile; {code}")


def leave(player):
    player.send("leave_room")
    player.expect("left")


def stored(server, player):
    return server.api("GET", f"players/{player.id}/data")["profiles"].get("bank")


@pytest.mark.parametrize(
    ("code", "path", "rest"),
    [
        ("p.ratio = 0/0", "player.profile.ratio", {}),
        ("p.best = { time = math.huge, laps = 3 }", "player.profile.best.time", {"best": {"laps": 3}}),
        ("p.bag = { 'a', room:players()[1], 'c' }", "player.profile.bag[2]", {"bag": ["a", None, "c"]}),
        ("p.laps = { [1/0] = 1, n = 2 }", "player.profile.laps has a key", {"laps": {"n": 2}}),
        ("p.me = p", "player.profile.me", {}),
        ("p.met = { [room:players()[1]] = 1, n = 2 }", "player.profile.met", {"met": {"n": 2}}),
    ],
)  # fmt: skip
def test_all_is_stored_but_what_cannot_be(run, code, path, rest):
    server = run()
    ann = server.player("ann").create("bank")
    earn(ann, 3)
    change(server, ann, code)
    leave(ann)
    assert ann.join(room=ann.room).expect("seen")["gold"] == 3
    assert stored(server, ann) == {"gold": 3, **rest}
    assert path in server.wait_log(rf"profile of ann \(player {ann.id}\).*")[0]


def test_a_nan_does_not_erase_the_value_before_it_even_at_a_stop(run):
    server = run(checkpoint_ms=100)
    ann = server.player("ann").create("bank")
    change(server, ann, "p.gems = { red = 7, blue = 1 }")
    until(lambda: stored(server, ann) == {"gems": {"red": 7, "blue": 1}})
    assert server.stop() == 0

    server = run(checkpoint_ms=3600000)
    change(server, ann, "p.gems.red, p.gems.blue = 0/0, 2")
    assert server.stop() == 0
    assert "player.profile.gems.red" in server.log
    assert stored(run(), ann) == {"gems": {"red": 7, "blue": 2}}


def test_scores_wait_for_a_profile_that_is_too_large_even_through_a_crash(run):
    small = {"checkpoint_ms": 100, "profile_bytes": 1024}
    server = run(**small)
    ann, bob = server.player("ann").create("bank"), server.player("bob")
    bob.join(room=ann.room)
    earn(ann)
    until(lambda: board(server) == {ann.id: 1})
    change(server, ann, "p.art, p.diary, p.zoo = ('a'):rep(600), ('d'):rep(900), 1")
    earn(ann, 2)
    earn(bob)
    until(lambda: board(server).get(bob.id) == 1)
    assert (board(server)[ann.id], stored_gold(server, ann.id)) == (1, 1)
    server.wait_log(r"ann \(player \d+\).*1024 bytes \(profile_bytes\).*player\.profile\.diary")

    server.stop(signal.SIGKILL)
    server = run(**small)
    change(server, ann, "p.diary = nil")
    until(lambda: stored_gold(server, ann.id) == 3)
    assert board(server) == {ann.id: 3, bob.id: 1}


def test_someone_who_leaves_with_too_large_a_profile_keeps_board_and_profile_alike(run):
    server = run(checkpoint_ms=100, profile_bytes=1024)
    ann = server.player("ann").create("bank")
    earn(ann)
    until(lambda: board(server) == {ann.id: 1})
    change(server, ann, "p.diary = ('d'):rep(2000)")
    earn(ann, 2)
    leave(ann)
    server.wait_log("last 2 scores")
    ann.join(room=ann.room)
    assert earn(ann)["gold"] == 2
    until(lambda: stored_gold(server, ann.id) == 2)
    assert board(server) == {ann.id: 2}


def test_the_export_is_exact(run):
    server = run(checkpoint_ms=100)
    ann = server.player().create("bank")
    change(
        server,
        ann,
        r"""p.sum, p.tiny, p.whole, p.big = 0.1 + 0.2, 5e-324, 3.0, math.maxinteger
        p.text, p.bytes = "a\0é", "\255\0"
        p.keys = { [2] = "number", ["2"] = "text", [true] = "flag", ["a\0b"] = 1 }
        p.fake = { ["$hex"] = "ff" }
        room:submit("ratio", room:players()[1], 0.1 + 0.2)""",
    )
    expected = {
        "sum": 0.1 + 0.2,
        "tiny": 5e-324,
        "whole": 3.0,
        "big": 2**63 - 1,
        "text": "a\0é",
        "bytes": {"$hex": "ff00"},
        "keys": {"$pairs": [[2, "number"], ["2", "text"], ["a\0b", 1], [True, "flag"]]},
        "fake": {"$pairs": [["$hex", "ff"]]},
    }
    until(lambda: stored(server, ann))
    data = server.api("GET", f"players/{ann.id}/data")
    assert data["profiles"]["bank"] == expected
    assert isinstance(data["profiles"]["bank"]["whole"], float)
    assert data["scores"][0]["score"] == 0.1 + 0.2
    printed = moontick("ctl", "export", ann.id, "--url", f"{server.url}/console#token={TOKEN}")
    assert json.loads(printed.stdout) == data


def test_a_profile_that_comes_back_as_it_once_was_is_stored_again(run):
    server = run(checkpoint_ms=3600000)
    ann, bob = server.player("ann").create("bank"), server.player("bob")
    first = ann.room
    bob.join(room=first)
    earn(ann, 3)
    leave(ann)
    ann.create("bank")
    earn(ann, 1)
    leave(ann)
    assert ann.join(room=first).expect("seen")["gold"] == 4
    change(server, ann, "p.gold = 3")
    leave(bob)
    until(lambda: stored(server, ann) == {"gold": 3})
