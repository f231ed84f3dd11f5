"""Sessions and the lobby: hello, rooms, passwords, held seats."""

import pytest
from conftest import COUNTER
from harness import TRANSPORTS, until, write


def event(client, what):
    return client.expect("event", lambda fields: fields["what"] == what)["who"]


def test_players_on_every_transport_share_a_room_and_see_each_other_move(server):
    players = [server.player(transport, transport).join(mode="counter") for transport in TRANSPORTS]
    assert len({player.room for player in players}) == 1
    assert len({player.id for player in players}) == 3
    for player in players:
        player.input(move_x=1)
    for player in players:
        seen = player.snapshot(lambda s: sum(pawn["x"] > 0 for pawn in s["entities"]) == 3)
        assert [each["name"] for each in seen["players"]] == list(TRANSPORTS)
        assert seen["epoch"] == player.joined["epoch"]


def test_requests_sent_without_waiting_are_handled_in_order(server):
    client = server.connect()
    client.send("hello", version=1, name="eager")
    client.send("join_room", mode="counter")
    client.send("add")
    client.send("leave_room")
    client.send("create_room", mode="counter")
    client.send("add")
    client.expect("left")
    assert client.expect("added")["score"] == 1
    names = [name for name, _ in client.history if name in ("welcome", "joined", "left")]
    assert names == ["welcome", "joined", "left", "joined"]


def test_hello_comes_first_once_and_in_this_version(server):
    client = server.connect()
    assert client.refused("list_rooms") == "hello_first"
    assert client.refused("hello", version=2, name=[]) == "bad_version"
    assert client.refused("hello", name="no version") == "bad_packet"
    client.hello()
    assert client.refused("hello", version=1) == "bad_packet"


def test_each_mistake_has_its_code_and_the_connection_stays(server):
    client = server.player()
    assert client.refused("join_room", room="nowhere") == "no_such_room"
    assert client.refused("join_room") == "bad_packet"
    assert client.refused("create_room", mode="countr") == "no_such_mode"
    assert 'did you mean "counter"' in client.history[-1][1]["message"]
    assert client.refused("create_room", mode="counter", mods=["absent"]) == "no_such_mode"
    assert client.refused("leave_room") == "not_in_room"
    assert client.refused("add") == "not_in_room"
    assert client.refused("input", seq=1) == "not_in_room"
    assert client.refused("dance") == "unknown_packet"
    client.join(mode="counter")
    assert client.refused("dance") == "unknown_packet"
    assert client.refused("welcome", player=1, key="") == "unknown_packet"
    assert client.refused("added", score=9, rules="") == "unknown_packet"
    assert client.refused("input", seq=1, move_x="far") == "bad_packet"
    client.send("mt.ping", time=12.5)
    assert client.expect("mt.pong") == {"time": 12.5}


def test_the_list_has_what_a_lobby_shows(start, modes):
    write(modes / "double" / "init.lua", 'game.mod { title = "Double" }')
    server = start(modes)
    host = server.player().create("counter", name="<b>Zoë</b>", password="x", mods=["double"])
    listing = server.player().rooms()
    assert listing["modes"] == ["counter"]
    assert listing["catalog"][0]["title"] == "Counter"
    assert listing["mods"] == [{"mod": "double", "title": "Double", "modes": ["counter"]}]
    assert listing["rooms"] == [
        {
            "room": host.room,
            "mode": "counter",
            "name": "<b>Zoë</b>",
            "players": 1,
            "bots": 0,
            "max_players": 3,
            "locked": True,
            "custom": True,
            "joinable": True,
            "mods": ["double"],
        }
    ]


def test_a_crowd_joining_by_mode_at_once_fills_rooms(server):
    crowd = [server.player() for _ in range(7)]
    for client in crowd:
        client.send("join_room", mode="counter")
    rooms = [client.wait_joined().room for client in crowd]
    assert sorted(rooms.count(room) for room in set(rooms)) == [1, 3, 3]
    assert server.player().refused("join_room", room=max(rooms, key=rooms.count)) == "room_full"


def test_a_password_guards_a_room(server):
    room = server.player().create("counter", password="sésame").room
    guest = server.player()
    assert guest.refused("join_room", room=room) == "bad_password"
    assert guest.refused("join_room", room=room, password="sesame") == "bad_password"
    assert server.player().join(mode="counter").room != room
    assert guest.join(room=room, password="sésame").room == room


def test_a_refused_join_costs_no_seat(server):
    client = server.player().join(mode="counter")
    assert client.refused("join_room", room="nowhere") == "no_such_room"
    assert client.refused("create_room", mode="counter", settings={"step": 0}) == "bad_settings"
    client.send("add")
    assert client.expect("added")["score"] == 1


def test_a_creator_sets_only_what_is_unlocked_and_in_range(server):
    client = server.player()
    for settings in ({"step": 101}, {"secret": 1}, {"stride": 2}, {"step": "two"}, [1]):
        assert client.refused("create_room", mode="counter", settings=settings) == "bad_settings"
    client.create("counter", settings={"step": 7}).send("add")
    assert client.expect("added")["score"] == 7


def test_a_mode_may_turn_a_player_away(start, modes):
    rule = 'game.rules.admit = function(info) return info.name ~= "spy", "no spies" end'
    write(modes / "counter" / "init.lua", COUNTER + rule)
    spy = start(modes).player("spy")
    assert spy.refused("join_room", mode="counter") == "refused"
    assert "no spies" in spy.history[-1][1]["message"]
    assert spy.rooms()["rooms"][0]["players"] == 0


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_dropped_player_resumes_with_the_key(server, transport):
    witness = server.player().join(mode="counter")
    first = server.player("ann", transport).join(mode="counter")
    first.send("add")
    first.expect("added")
    first.close()
    assert event(witness, "disconnect") == first.id

    second = server.player("ann", transport, key=first.key).wait_joined()
    assert (second.id, second.room) == (first.id, first.room)
    assert second.joined["epoch"] != first.joined["epoch"]
    assert event(second, "reconnect") == first.id
    second.send("add")
    assert second.expect("added")["score"] == 2
    second.input(move_x=1)
    second.snapshot(lambda s: s["input"] == 1)


def test_the_newest_connection_wins(server):
    witness = server.player().join(mode="counter")
    older = server.player().join(mode="counter")
    newer = server.player(key=older.key).wait_joined()
    assert older.expect("error")["code"] == "replaced"
    older.wait_closed()
    assert event(witness, "reconnect") == newer.id
    assert not [fields for _, fields in witness.history if fields.get("what") == "disconnect"]


def test_joining_ones_own_room_keeps_the_seat(server):
    client = server.player().join(mode="counter")
    client.send("add")
    client.expect("added")
    client.join(room=client.room).send("add")
    assert client.expect("added")["score"] == 2


def test_a_held_seat_runs_out_and_the_empty_room_closes(start, modes):
    server = start(modes, "--limit", "seat_hold_ms=200", "--limit", "empty_room_ms=200")
    stayer = server.player().join(mode="counter")
    dropper = server.player().join(mode="counter")
    dropper.close()
    assert event(stayer, "leave") == dropper.id
    assert server.player(key=dropper.key).refused("add") == "not_in_room"
    stayer.send("leave_room")
    assert stayer.expect("left") == {"reason": "left"}
    until(lambda: not server.api("GET", "rooms")["rooms"], "the room to close")


def test_bots_keep_a_room_open_and_give_up_their_seats(start, modes):
    server = start(modes, "--bots", 9, "--limit", "empty_room_ms=0")
    room = until(lambda: [r for r in server.api("GET", "rooms")["rooms"] if r["bots"] == 3])[0]
    client = server.player().join(mode="counter")
    assert client.room == room["room"]
    assert len(client.snapshot()["players"]) == 3
    client.send("leave_room")
    client.expect("left")
    until(lambda: server.api("GET", f"rooms/{room['room']}")["bots"] == 3, "the bot to come back")
