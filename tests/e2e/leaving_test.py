"""The end of a stay: last packets are handled, and a kick holds."""

import contextlib
import socket

import pytest
from harness import TRANSPORTS, until, write

NOTES = """\
game.mode { tick_rate = 10 }
game.entity("pawn", { mover = "walk", speed = 10 })
game.packet("note", { from = "client", rate = 100 })
game.packet("noted", { from = "server", fields = { yaw = "float", x = "float" } })
game.on("join", function(player) player.avatar = room:spawn("pawn") end)
game.on_packet("note", function(player)
  player.profile.notes = (player.profile.notes or 0) + 1
  player:send("noted", { yaw = player.avatar.yaw, x = player.avatar.x })
end)
for _, what in ipairs { "leave", "disconnect" } do
  game.on(what, function(player) print(what .. " after " .. (player.profile.notes or 0)) end)
end
"""


@pytest.fixture
def notes(start, tmp_path):
    return start(write(tmp_path / "notes" / "init.lua", NOTES).parent)


@contextlib.contextmanager
def last_words(server, client):
    """The server reads what is sent here together with the client's abrupt goodbye."""
    stream = getattr(client, "socket", None)
    with server.suspended():
        if stream:  # one segment, since a reset throws away what the kernel hasn't yet sent
            stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 1)
        yield
        if stream:
            stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 0)
        client.close()


def send_notes(client, count=20):
    for _ in range(count):
        client.send("note")


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.parametrize("request_name", ["leave_room", "create_room"])
def test_packets_just_before_a_leave_or_a_move_are_handled(notes, transport, request_name):
    client = notes.player(transport=transport).join(mode="notes")
    send_notes(client)
    client.send(request_name, mode="notes")
    client.expect("left")
    assert [name for name, _ in client.history].count("noted") == 20
    notes.wait_log("leave after 20")


def test_last_packets_have_their_aim_and_gain_no_ground(notes):
    client = notes.player().join(mode="notes")
    with notes.suspended():
        for yaw in (0.5, 1, 1.5):
            client.input(yaw=yaw, move_x=1)
            client.send("note")
        client.send("leave_room")
    assert [client.expect("noted") for _ in range(3)] == [
        {"yaw": yaw, "x": 0} for yaw in (0.5, 1, 1.5)
    ]


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_packets_just_before_a_disconnect_are_handled(notes, transport):
    client = notes.player(transport=transport).join(mode="notes")
    client.snapshot()
    with last_words(notes, client):
        client.input(yaw=1)
        client.input(yaw=2)
        send_notes(client)
    assert notes.wait_log(r"disconnect after (\d+)")[1] == "20"


def test_packets_just_before_a_tcp_reset_are_handled(notes):
    client = notes.player().join(mode="notes")
    tick = client.snapshot()["tick"]
    until(lambda: notes.api("GET", f"rooms/{client.room}")["tick"] > tick + 1, "unread snapshots")
    with last_words(notes, client):
        send_notes(client)
    assert notes.wait_log(r"disconnect after (\d+)")[1] == "20"


def test_packets_kept_behind_a_request_outlast_the_connection(notes):
    client = notes.player().join(mode="notes")
    with last_words(notes, client):
        client.send("mt.leaderboard", mode="notes")
        send_notes(client)
        client.send("leave_room")
    assert notes.wait_log(r"leave after (\d+)")[1] == "20"


def test_a_kick_says_that_the_seat_is_gone_before_it_closes(server):
    client = server.player().join(mode="counter")
    server.api("POST", f"players/{client.id}/kick", {"reason": "be kind"})
    assert client.expect("left") == {"reason": "kicked"}
    assert client.expect("error") == {"code": "kicked", "message": "be kind"}
    client.wait_closed()
    assert server.player(key=client.key).id == client.id


@pytest.mark.parametrize("noticed", [False, True])
def test_a_kick_reaches_a_client_that_missed_it_and_dials_again(server, noticed):
    client = server.player().join(mode="counter")
    if noticed:
        client.close()
        until(lambda: not server.api("GET", "players")["players"], "the drop")
    server.api("POST", f"players/{client.id}/kick")
    assert server.connect().refused("hello", version=1, key=client.key, redial=True) == "kicked"
    assert server.player(key=client.key, redial=True).id == client.id


def test_so_does_a_kick_from_a_room_while_the_seat_is_held(server):
    client = server.player().join(mode="counter")
    client.close()
    until(lambda: not server.api("GET", "players")["players"], "the drop")
    server.api("POST", f"rooms/{client.room}/kick", {"player": client.id})
    assert server.connect().refused("hello", version=1, key=client.key, redial=True) == "kicked"
