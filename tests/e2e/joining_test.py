"""Joining by mode ends in a room that takes the player."""

import pytest
from doors import open_room, write_doors


@pytest.fixture
def doors(start, modes):
    return start(write_doors(modes))


def test_it_passes_over_rooms_that_refuse_for_the_fullest_that_does_not(doors):
    open_room(doors, 3, shut=True)
    open_room(doors, 1, shut=False)
    wanted = open_room(doors, 2, shut=False)
    client = doors.player()
    client.send("join_room", mode="doors", data={"hat": 7})
    client.send("wave")
    assert client.wait_joined().room == wanted
    assert client.expect("waved") == {"hat": 7}


def test_it_opens_a_room_when_all_refuse_at_the_cost_of_one_join(start, modes):
    limits = ("--limit", "joins_per_minute=1", "--limit", "password_guesses_per_minute=1")
    server = start(write_doors(modes), *limits)
    shut = [open_room(server, 1, shut=True, password="pw") for _ in range(3)]
    client = server.player().join(mode="doors", password="pw")
    assert client.room not in shut
    assert server.player().join(mode="doors", password="pw").room == client.room


def test_newcomers_find_each_other_among_many_matches_that_have_begun(doors):
    shut = [open_room(doors, 2, shut=True) for _ in range(17)]
    first, second = (doors.player().join(mode="doors") for _ in range(2))
    assert first.room == second.room
    assert first.room not in shut


def test_a_new_rooms_refusal_is_the_answer_and_names_the_request(doors):
    open_room(doors, 1, shut=False)
    spy = doors.player("spy")
    for request, rooms in (("join_room", 2), ("create_room", 3)):
        spy.send(request, mode="doors")
        assert spy.expect("error") == {"code": "refused", "message": "no spies", "packet": request}
        assert len(doors.api("GET", "rooms")["rooms"]) == rooms


def test_a_join_by_id_or_with_bad_data_tries_no_other_room(doors):
    room = open_room(doors, 1, shut=True)
    client = doors.player()
    assert client.refused("join_room", room=room) == "refused"
    assert client.refused("join_room", mode="doors", data={"hat": "tall"}) == "bad_packet"
    assert len(doors.api("GET", "rooms")["rooms"]) == 1
