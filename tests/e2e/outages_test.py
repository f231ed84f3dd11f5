"""A stall, a pause, an overgrown state or a repeated signal costs no match and no seat."""

import signal
import time

import pytest
from bank import earn, limits, rooms_of, stored_gold, write_bank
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


def test_a_state_past_its_limit_outlives_a_leave_and_a_restart(run):
    server = run(tick_cpu_ms=10000)  # for the page faults of so large a string
    ann = server.player().create("bank")
    bob = server.player().join(room=ann.room)
    server.eval(ann.room, 'room.state.hoard = string.rep("x", 12 << 20)')
    server.wait_log("state_bytes.*hoard")
    earn(bob, 2)
    bob.send("leave_room")
    until(lambda: stored_gold(server, bob.id) == 2)
    earn(ann, 3)
    assert server.stop() == 0

    server = run()
    assert rooms_of(server) == [ann.room]
    assert server.eval(ann.room, "#room.state.hoard") == str(12 << 20)
    assert earn(server.player(key=ann.key).wait_joined())["score"] == 4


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


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_repeated_signal_does_not_cut_the_saving_short(run, how):
    server = run(checkpoint_ms=3600000)
    ann = server.player().create("bank")
    earn(ann, 3)
    until(lambda: server.process.send_signal(how) or server.process.poll() is not None)
    assert server.process.returncode == 0
    assert earn(run().player(key=ann.key).wait_joined())["score"] == 4


def test_a_room_whose_state_fills_its_memory_outlives_a_restart(run):
    tight = {"room_memory_bytes": 6 << 20, "tick_cpu_ms": 1000}
    server = run(**tight)
    ann = server.player().create("bank")
    grow = """local spare = string.rep("x", 100000)
              for _ = 1, 5000 do room.state.chain = { room.state.chain } end"""
    until(lambda: not server.api("POST", f"rooms/{ann.room}/eval", {"code": grow})["ok"])
    earn(ann, 3)
    assert server.stop() == 0
    assert earn(run(**tight).player(key=ann.key).wait_joined())["score"] == 4
