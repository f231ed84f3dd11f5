"""A stall, a pause, an overgrown state or a repeated signal costs no match and no seat."""

import time

import pytest
from bank import earn, limits, rooms_of, write_bank
from harness import until

HOLD_MS = 1500


@pytest.fixture
def run(start, tmp_path):
    modes = write_bank(tmp_path / "modes")
    return lambda **values: start(modes, "--data", tmp_path / "data", *limits(**values))


def outlast_the_hold():
    end = time.monotonic() + HOLD_MS / 1000 + 0.5
    until(lambda: time.monotonic() > end)


def drop(server, player):
    player.close()
    until(lambda: server.eval(player.room, f"room:player({player.id}).connected") == "false")


def test_a_stalled_server_keeps_held_seats_and_then_lets_them_run_out(run):
    server = run(seat_hold_ms=HOLD_MS)
    ann = server.player().create("bank")
    bob = server.player().join(room=ann.room)
    earn(ann)
    drop(server, ann)
    drop(server, bob)
    with server.suspended():
        outlast_the_hold()
    assert earn(server.player(key=ann.key).wait_joined())["score"] == 2
    until(lambda: server.eval(ann.room, f"room:player({bob.id})") == "nil")


def test_a_paused_room_keeps_its_seats_and_its_packets_and_stays_open(run):
    server = run(seat_hold_ms=HOLD_MS, empty_room_ms=HOLD_MS)
    ann = server.player().create("bank")
    bob = server.player().join(room=ann.room)
    cy = server.player().create("bank")
    earn(ann)
    for room in (ann.room, cy.room):
        server.api("POST", f"rooms/{room}/pause")
    cy.send("leave_room")
    ann.close()
    bob.send("earn")
    outlast_the_hold()
    assert rooms_of(server) == sorted([ann.room, cy.room])

    for room in (ann.room, cy.room):
        server.api("POST", f"rooms/{room}/resume")
    assert bob.expect("paid")["gold"] == 1
    assert earn(server.player(key=ann.key).wait_joined())["score"] == 2
    until(lambda: rooms_of(server) == [ann.room])
