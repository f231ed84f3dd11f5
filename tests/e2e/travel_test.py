"""Travel, hidden rooms and tags on one server. What the rooms do is in tests/scripts/travel."""

import os
import random
import signal

import pytest
from bank import limits
from harness import TOKEN, moontick, until
from travellers import PURSE, facts, seats, settle, write_world

CRASHES = int(os.environ.get("MOONTICK_CRASHES", "3"))


@pytest.fixture
def world(tmp_path):
    return write_world(tmp_path / "world")


def test_a_party_goes_to_a_private_room_and_back(start, world, tmp_path):
    server = start(world, "--record", tmp_path / "recordings")
    ada = server.player("Ada", "enet").join(mode="town")
    bo, town = server.player("Bo", "websocket").join(mode="town"), ada.room
    server.eval(town, "room:add_bot('Rex')")
    ada.send("go", all=True, options={"mode": "cave", "private": True, "settings": {"depth": 4}})
    for index, player in enumerate((ada, bo), 1):
        left = player.expect("left")
        cave = player.wait_joined().room
        assert left == {
            "reason": "travel",
            "travel": {"room": cave, "mode": "cave", "title": "Cave"},
        }
        assert not player.joined.get("custom")
        here = facts(player)
        assert (here["gold"], here["legs"]) == (PURSE, 1)
        assert here["from"] == {"room": town, "mode": "town", "index": index, "count": 3}
    assert server.eval(cave, "room:players()[3].name") == '"Rex"'

    cy = server.player("Cy")
    listing = cy.rooms()
    assert (listing["modes"], [room["room"] for room in listing["rooms"]]) == (["town"], [town])
    assert cy.refused("join_room", room=cave) == "refused"
    assert cy.refused("join_room", mode="cave") == "refused"
    assert cy.refused("create_room", mode="cave") == "refused"
    server.player("Operator", admin_token=TOKEN).join(room=cave)

    ada.send("go", options={"room": town})
    assert ada.wait_joined().room == town
    assert facts(ada)["legs"] == 2
    with_no_ticket = {"world": {"gold": PURSE, "legs": 2}}
    until(lambda: server.api("GET", f"players/{ada.id}/data")["profiles"] == with_no_ticket)

    server.stop()
    recordings = list((tmp_path / "recordings").iterdir())
    assert len(recordings) == 2
    for recording in recordings:
        replayed = moontick("replay", recording)
        assert replayed.returncode == 0, replayed.stdout + replayed.stderr


def test_a_travel_that_fails_says_why_and_leaves_everyone_at_home(start, world):
    server = start(world)
    full = server.api("POST", "rooms", {"mode": "cave"})["room"]
    server.eval(full, "for _ = 1, 4 do room:add_bot() end")
    ada = server.player("Ada").join(mode="town")
    for options, reason in [
        ({"room": full}, "the room is full"),
        ({"room": "gone"}, 'there is no room "gone"'),
        ({"mode": "twon"}, 'did you mean "town"'),
        ({"mode": "cave", "settings": {"depth": "deep"}}, "depth"),
        ({"mode": "cave", "mods": ["none"]}, 'there is no mod "none"'),
    ]:
        ada.send("go", options=options)
        assert reason in ada.expect("failed")["reason"]
    ada.send("ask")
    assert facts(ada)["gold"] == PURSE


def test_what_a_custom_room_sends_never_counts(start, world):
    server = start(world)
    town = server.player("Bo").join(mode="town").room
    ada = server.player("Ada").create("town", settings={"depth": 9})
    ada.send("go", options={"room": town})
    assert "a custom room can't send data" in ada.expect("failed")["reason"]
    ada.send("go", options={"mode": "cave"})
    assert ada.wait_joined().joined["custom"]


def test_joining_and_the_list_go_by_tags_and_joinable(start, world):
    server = start(world)
    ada = server.player("Ada").join(mode="town", tags={"region": "eu"})
    bo = server.player("Bo").join(mode="town", tags={"region": "us"})
    assert ada.room != bo.room
    server.eval(bo.room, "room.tags.level = 2")
    cy = server.player("Cy").join(mode="town", tags={"level": 2.0})
    assert cy.room == bo.room
    cy.send("list_rooms", tags={"region": "us"})
    (listed,) = cy.expect("rooms")["rooms"]
    assert (listed["room"], listed["tags"]) == (bo.room, {"region": "us", "level": 2})
    assert cy.refused("join_room", mode="town", tags={"a": []}) == "bad_packet"

    server.eval(bo.room, "room.joinable = false")
    assert server.player("Di").join(mode="town").room == ada.room
    assert server.player("Ed").join(room=bo.room).room == bo.room


def test_a_private_room_stays_private_across_a_restart(start, world, tmp_path):
    server = start(world, "--data", tmp_path / "data")
    ada = server.player("Ada").join(mode="town")
    ada.send("go", options={"mode": "town", "private": True, "tags": {"a": 1}})
    room = ada.wait_joined().room
    server.stop()
    server = start(world, "--data", tmp_path / "data")
    assert server.player("Bo").refused("join_room", room=room) == "refused"
    assert server.player("Ada", key=ada.key).wait_joined().room == room
    assert server.eval(room, "room.tags.a") == "1"


def test_a_crash_at_any_moment_leaves_each_traveller_in_one_room(start, world, tmp_path):
    flags = ["--data", tmp_path / "data", *limits(empty_room_ms=500), "--no-watch"]
    chance = random.Random(1)
    server = start(world, *flags)
    names = [f"traveller-{number}" for number in range(6)]
    clients = [server.player(name).join(mode="town") for name in names]
    for _ in range(CRASHES):
        for mode in ("town", "cave"):
            server.api("PATCH", f"modes/{mode}/settings", {"restless": True})
        for client in clients:
            client.expect("joined")
        for _ in range(chance.randrange(1, 4)):
            chance.choice(clients).expect(chance.choice(["left", "joined"]))
        server.stop(signal.SIGKILL)

        server = start(world, *flags)
        for mode in ("town", "cave"):
            server.api("PATCH", f"modes/{mode}/settings", {"restless": False})
        for index, name in enumerate(names):
            clients[index], here = settle(server.player(name, key=clients[index].key), None)
            assert (here["gold"], here.get("wrong")) == (PURSE, None)
        assert {name: len(rooms) for name, rooms in seats(server).items()} == dict.fromkeys(
            names, 1
        )
    assert here["legs"] >= CRASHES


def test_a_traveller_with_no_connection_arrives_and_is_resumed_there(start, world):
    server = start(world)
    ada = server.player("traveller-0").join(mode="town")
    ada.close()
    until(lambda: server.eval(ada.room, "room:players()[1].connected") == "false")
    server.eval(ada.room, "room:travel(room:players(), { mode = 'cave' })")
    until(lambda: seats(server).get("traveller-0", [ada.room]) != [ada.room], "the arrival")
    assert server.player(key=ada.key).wait_joined().joined["mode"] == "cave"
