"""Files that earlier releases wrote, which every later version must open. See fixtures/make.py."""

import json
import shutil

import pytest
from harness import ROOT, moontick

FIXTURES = ROOT / "tests" / "fixtures"

IN_THE_SAVED_STATE = [
    "room.state.ring.next == room.state.ring",
    'table.concat(room.state.ring, " ", 1, 3) == "Zoë 2.5 -3"',
    "room.state.weapon.damage == 7",
    'room.state.pad.kind == "pad" and room.state.pad.x == 1',
    "room.state.touches == 2",
    'room.leader.name == "Ann" and room.leader.bag[1] == "map"',
    "room.leader.avatar.health == 5 and room.leader.profile.visits == 3",
    "room:cancel(room.state.alarm)",
]


@pytest.mark.parametrize("release", [1, 2])
def test_a_database_s_player_returns_to_their_saved_match(start, modes, tmp_path, release):
    shutil.copy(FIXTURES / f"match-{release}.db", tmp_path / "moontick.db")
    server = start(modes, "--data", tmp_path)
    key = (FIXTURES / f"match-{release}.txt").read_text().strip()
    ann = server.player(key=key).wait_joined()
    assert [fact for fact in IN_THE_SAVED_STATE if server.eval(ann.room, fact) != "true"] == []
    assert server.api("GET", "leaderboards/relic?board=visits")["rows"] == [
        {"rank": 1, "player": ann.id, "name": "Ann", "score": 3}
    ]
    bob = server.player()
    assert bob.refused("join_room", room=ann.room, password="open") == "bad_password"
    bob.join(room=ann.room, password="sesame")
    assert server.eval(ann.room, f"room:player({bob.id}).profile.visits") == "3"


@pytest.mark.parametrize(("release", "ticks"), [(1, 130), (2, 400)])
def test_a_recording_replays(release, ticks):
    result = moontick("replay", FIXTURES / f"match-{release}.recording", "--json")
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert (report["ticks"], report["first_divergence"]) == (ticks, None)


def test_a_recording_of_tasks_requests_and_a_lua_mover_replays():
    result = moontick("replay", FIXTURES / "vault-2.recording", "--json")
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert (report["ticks"], report["first_divergence"]) == (150, None)
    assert "the vault opens" in [mark["text"] for mark in report["marks"]]


def test_a_recording_s_keyframe_loads():
    result = moontick("replay", FIXTURES / "match-2.recording", "--from", 399, "--json")
    report = json.loads(result.stdout)
    assert (report["last_tick"], report["first_divergence"]) == (400, None)
    assert 0 < report["ticks"] < 400


def test_a_recording_of_1_0_s_maths_plays_to_its_end_and_says_where_it_differs():
    """Its one script adds up the bits of many sines, from tick 100 on."""
    result = moontick("replay", FIXTURES / "sines-1.recording")
    assert result.returncode == 0, result.stderr
    assert "200 ticks, up to tick 200" in result.stdout
    assert "Moontick 1.0 made this recording. It is an older release" in result.stdout
    assert "matches the recording at tick 60, and differs from tick 120" in result.stdout
