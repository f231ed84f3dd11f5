"""What one client or one script can make the server spend."""

import signal
import socket

import msgpack
import pytest
from conftest import COUNTER
from harness import TRANSPORTS, TcpClient, until, write


def limited(start, modes, *flags, **limits):
    return start(modes, *flags, *(f"--limit={name}={value}" for name, value in limits.items()))


def from_elsewhere(server):
    """A player at another loopback address."""
    server.clients.append(TcpClient(server.tcp_port, source="127.0.0.2"))
    return server.clients[-1].hello()


def refusal(client):
    error = client.expect("error")
    return error["code"], error["message"]


def still_plays(client):
    client.send("add")
    while (message := client.receive()) and message[0] != "added":
        pass
    return message is not None


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_malformed_and_oversized_messages_are_refused_one_by_one(server, transport):
    client = server.player(transport=transport).join(mode="counter")
    add = msgpack.packb(["add", {}])
    for data in (
        b"\xc1",
        add[:-1],
        add + b"\x00",
        b"\xdd\xff\xff\xff\xff",
        msgpack.packb({"add": 1}),
        msgpack.packb(["add", {"a": float("nan")}]),
        msgpack.packb(["add", {"a": [[[[[[[[1]]]]]]]]}]),
        b"\x92\xa2\xff\xfe\x80",
    ):
        client.send_bytes(data)
        assert refusal(client)[0] == "bad_packet", data
    client.send("add", padding="x" * 17000)
    code, message = refusal(client)
    assert (code, "message_bytes" in message) == ("too_large", True)
    client.send("add", padding="x" * 16000)
    assert client.expect("added")["score"] == 1


def test_a_flood_is_cut_down_and_so_are_its_error_replies(start, modes):
    server = limited(start, modes, messages_per_second=50, errors_per_second=5)
    flooder, bystander = (server.player().join(mode="counter") for _ in range(2))
    frame = msgpack.packb(["add", {}])
    flooder.socket.sendall((len(frame).to_bytes(4, "big") + frame) * 5000)
    assert "messages_per_second" in refusal(flooder)[1]
    until(lambda: server.metric("received_messages_total") >= 5000, "the flood to be read")
    assert still_plays(bystander)
    assert int(server.eval(flooder.room, "room:players()[1].score")) < 500
    until(
        lambda: flooder.send("mt.ping") or flooder.receive() and "mt.pong" in dict(flooder.history)
    )
    assert sum(name == "error" for name, _ in flooder.history) < 100


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_connection_that_never_says_hello_is_closed(start, modes, transport):
    client = limited(start, modes, hello_ms=100).connect(transport)
    code, message = refusal(client)
    assert (code, "hello_ms" in message) == ("timeout", True)
    client.wait_closed()


def test_a_full_server_says_so(start, modes):
    server = limited(start, modes, connections=2, rooms=1)
    first, second = server.player().create("counter"), server.player()
    assert "(connections)" in refusal(server.connect())[1]
    second.send("create_room", mode="counter")
    assert refusal(second) == ("overloaded", "the server has its 1 rooms (rooms)")
    second.join(room=first.room)


def test_storms_of_joins_and_rooms_are_stopped_across_connections(start, modes):
    server = limited(start, modes, joins_per_minute=4, rooms_per_minute=2)
    client = server.player().create("counter").create("counter")
    client = server.player(key=client.key).wait_joined()
    client.send("create_room", mode="counter")
    assert "rooms_per_minute" in refusal(client)[1]
    client.join(mode="counter").send("join_room", mode="counter")
    assert "joins_per_minute" in refusal(client)[1]
    server.player().create("counter")


@pytest.mark.parametrize(
    "limit", ["joins_per_minute", "rooms_per_minute", "address_rooms_per_minute"]
)
def test_a_player_who_is_refused_a_new_room_keeps_the_old_seat(start, modes, limit):
    client = limited(start, modes, "--limit-loopback", **{limit: 1}).player().create("counter")
    client.send("create_room", mode="counter")
    assert f"({limit})" in refusal(client)[1]
    assert "left" not in dict(client.history)
    assert still_plays(client)


@pytest.mark.parametrize("transport", ["enet", "tcp"])
def test_an_address_has_only_so_many_connections(start, modes, transport):
    server = limited(start, modes, "--limit-loopback", connections_per_address=2)
    first, _ = (server.player(transport=transport) for _ in range(2))
    extra = server.connect(transport)
    code, message = refusal(extra)
    assert (code, "(connections_per_address)" in message) == ("rate_limited", True)
    extra.wait_closed()
    from_elsewhere(server)
    assert still_plays(first.join(mode="counter"))


def test_an_address_makes_only_so_many_guests_however_it_asks(start, modes):
    server = limited(start, modes, "--limit-loopback", guests_per_minute=3)
    known = server.player()
    for _ in range(5):  # coming back costs nothing
        server.player(key=known.key)
    crowd = [server.connect() for _ in range(8)]
    for index, client in enumerate(crowd):  # all at once, and half with keys that they made up
        client.send("hello", version=1, key=str(index) * 43 if index % 2 else None)
    answers = [client.receive() for client in crowd]
    assert sorted(name for name, _ in answers) == ["error"] * 6 + ["welcome"] * 2
    assert all(
        "(guests_per_minute)" in fields["message"] for name, fields in answers if name == "error"
    )
    assert server.player(key=known.key).id == known.id
    assert from_elsewhere(server).id == known.id + 3


def test_new_guests_do_not_get_an_address_more_rooms(start, modes):
    server = limited(start, modes, "--limit-loopback", address_rooms_per_minute=2)
    rooms = [server.player().create("counter").room for _ in range(2)]
    third = server.player()
    third.send("create_room", mode="counter")
    assert "(address_rooms_per_minute)" in refusal(third)[1]
    third.join(room=rooms[0])
    from_elsewhere(server).create("counter")


def test_loopback_is_exempt_from_the_limits_by_address(start, modes):
    server = limited(
        start, modes, connections_per_address=1, guests_per_minute=1, address_rooms_per_minute=1
    )
    assert len({server.player().create("counter").room for _ in range(3)}) == 3


@pytest.mark.parametrize(
    ("packet", "limit"),
    [
        ("list_rooms", "lists_per_second"),
        ("mt.leaderboard", "boards_per_second"),
        ("mt.leaderboard", "board_readings"),
    ],
)
def test_questions_with_large_answers_have_limits_of_their_own(start, modes, packet, limit):
    client = limited(start, modes, **{limit: 2}).player()
    frame = msgpack.packb([packet, {"mode": "counter"}])
    client.socket.sendall((len(frame).to_bytes(4, "big") + frame) * 5)
    code, message = refusal(client)
    assert (code, f"({limit})" in message) == ("rate_limited", True)


def test_password_guesses_are_counted_by_address(start, modes):
    server = limited(start, modes, password_guesses_per_minute=3)
    room = server.player().create("counter", password="right").room
    codes = [
        server.player().refused("join_room", room=room, password=guess)
        for guess in ("a", "b", "c", "d", "right")
    ]
    assert codes == ["bad_password"] * 3 + ["rate_limited"] * 2


def test_a_guess_from_inside_a_room_counts_once(start, modes):
    client = limited(start, modes, password_guesses_per_minute=3).player().create("counter")
    for guess in "abc":
        client.join(mode="counter", password=guess)
    assert client.refused("join_room", mode="counter", password="d") == "rate_limited"


def test_a_reader_that_stalls_is_dropped_and_its_seat_held(start, modes):
    chatter = """
      game.packet("news", { from = "server", fields = { text = { type = "string", max = 60000 } } })
      game.on("tick", function()
        for _, player in ipairs(room:players()) do
          for _ = 1, player.name == "stalled" and 4 or 0 do
            player:send("news", { text = ("x"):rep(60000) })
          end
        end
      end)"""
    write(modes / "counter" / "init.lua", COUNTER + chatter)
    server = start(modes)
    bystander = server.player().join(mode="counter")
    stalled = server.player("stalled").join(mode="counter")
    stalled.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    assert (
        bystander.expect("event", lambda event: event["what"] == "disconnect")["who"] == stalled.id
    )
    server.wait_log("stalled.*backlog")
    assert server.api("GET", f"rooms/{stalled.room}")["players"] == 2


SLOW = """game.mode { tick_rate = 240 }
local settings = game.settings { work = 1000000 }
game.on("tick", function() for _ = 1, settings.work do end end)"""


def test_a_busy_server_skips_ticks_and_refuses_new_rooms_until_it_recovers(start, modes):
    write(modes / "slow" / "init.lua", SLOW)
    server = start(
        modes, "--threads", 1, "--limit", "overload_percent=50", "--limit=tick_cpu_ms=900"
    )
    player = server.player().join(mode="counter")
    slow = server.api("POST", "rooms", {"mode": "slow", "settings": {"work": 20000000}})["room"]
    until(lambda: server.metric("load") > 0.5, "the load to rise")
    newcomer = server.player()
    newcomer.send("create_room", mode="counter")
    assert "overload_percent" in refusal(newcomer)[1]
    assert still_plays(newcomer.join(room=player.room))
    until(lambda: server.api("GET", f"rooms/{slow}")["skipped"] > 0, "ticks to be skipped")
    server.api("DELETE", f"rooms/{slow}")
    until(lambda: server.metric("load") < 0.3, "the load to fall")
    newcomer.create("counter")


HANG = """game.packet("hang", { from = "client" })
game.on_packet("hang", function() while true do end end)"""


def test_a_stuck_room_delays_no_other(start, modes):
    write(modes / "stuck" / "init.lua", COUNTER + HANG)
    server = limited(start, modes, "--threads", 2, tick_cpu_ms=20000)
    hanger, bystander = server.player().join(mode="stuck"), server.player().join(mode="counter")
    hanger.send("hang")
    hanger.send("add")
    hanger.send("mt.ping")
    hanger.expect("mt.pong")  # so the room has the other two
    tick = server.api("GET", f"rooms/{bystander.room}")["tick"]
    bystander.snapshot(lambda snapshot: snapshot["tick"] > tick + 10)
    hanger.send("mt.ping")
    hanger.expect("mt.pong")
    assert "added" not in dict(hanger.history)
    assert server.metric("script_overruns_total") == 0
    server.stop(signal.SIGKILL)


def test_a_stuck_room_plays_on_once_its_script_is_stopped(start, modes):
    write(modes / "stuck" / "init.lua", COUNTER + HANG)
    server = limited(start, modes, tick_cpu_ms=100)
    hanger = server.player().join(mode="stuck")
    hanger.send("hang")
    until(lambda: server.metric("script_overruns_total") > 0, "the script to be stopped")
    assert still_plays(hanger)


def test_a_crowd_is_served_in_batches(server):
    """From 32 sessions up, sockets are read only just before ticks."""
    crowd = [server.player(transport=TRANSPORTS[i % 3]) for i in range(54)]
    for client in crowd:
        client.send("join_room", mode="counter")
    for client in crowd:
        client.wait_joined().input(move_x=1)
    for client in crowd:
        client.snapshot(lambda s: s["input"] == 1)
    assert len(server.api("GET", "rooms")["rooms"]) == 18
    for room in server.api("GET", "rooms")["rooms"]:
        server.api("DELETE", f"rooms/{room['room']}")
    assert server.player().rooms()["rooms"] == []
