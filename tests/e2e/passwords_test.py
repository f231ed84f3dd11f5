"""How rooms' passwords are stored, and what checking them costs others."""

import ctypes
import ctypes.util
import hashlib
import select
import shutil
import sqlite3
from contextlib import closing

import msgpack
import pytest
from bank import limits, rooms_of
from harness import ROOT, TcpClient, until

ARGON2ID = 2


def stored_password(data):
    with closing(sqlite3.connect(data / "moontick.db")) as database:
        ((checkpoint,),) = database.execute("SELECT data FROM rooms")
    return msgpack.unpackb(checkpoint[:-8])["password"]


def fast_hash(text, salt):
    return hashlib.blake2b(text.encode(), key=salt, digest_size=32).digest()


def slow_hash(text, salt):
    sodium = ctypes.CDLL(ctypes.util.find_library("sodium"))
    out, size = ctypes.create_string_buffer(32), ctypes.c_uint64(32)
    cost = ctypes.c_uint64(2), ctypes.c_size_t(19 << 20)
    assert sodium.crypto_pwhash(out, size, fast_hash(text, salt), size, salt, *cost, ARGON2ID) == 0
    return out.raw


@pytest.mark.parametrize("creator", ["player", "operator"])
def test_a_password_is_stored_under_argon2id_and_nothing_else(start, modes, tmp_path, creator):
    data = tmp_path / "data"
    server = start(modes, "--data", data)
    if creator == "player":
        server.player().create("counter", password="sésame")
    else:
        server.api("POST", "rooms", {"mode": "counter", "password": "sésame"})
    (room,) = rooms_of(server)
    server.stop()
    stored = stored_password(data)
    assert stored == {"salt": stored["salt"], "hash": slow_hash("sésame", stored["salt"])}
    server = start(modes, "--data", data)
    assert server.player().refused("join_room", room=room, password="sesame") == "bad_password"
    assert server.player().join(mode="counter", password="sésame").room == room


@pytest.mark.parametrize("by", ["room", "mode"])
def test_the_first_release_s_room_loses_its_fast_hash_and_still_opens(start, tmp_path, by):
    fixtures, data = ROOT / "tests" / "fixtures", tmp_path / "data"
    data.mkdir()
    shutil.copy(fixtures / "match-1.db", data / "moontick.db")
    old = stored_password(data)
    assert old["hash"] == fast_hash("sesame", old["salt"])
    upgraded = start(fixtures / "relic", "--data", data)
    upgraded.wait_log("is restored")
    upgraded.stop()
    assert stored_password(data) == {"salt": old["salt"], "hash": slow_hash("sesame", old["salt"])}
    assert not any(old["hash"] in file.read_bytes() for file in data.glob("moontick.db*"))

    server = start(fixtures / "relic", "--data", data)
    (room,) = rooms_of(server)
    assert server.player().refused("join_room", room=room, password="open") == "bad_password"
    where = {"room": room} if by == "room" else {"mode": "relic"}
    assert server.player().join(password="sesame", **where).room == room


def test_a_flood_of_passwords_is_bounded_and_holds_up_no_other_address(start, modes):
    many = {"connections_per_address": 100, "guests_per_minute": 100}
    server = start(modes, "--limit-loopback", *limits(password_guesses_per_minute=100, **many))
    room = server.player().create("counter", password="right").room
    friend = server.player()
    flood = [TcpClient(server.tcp_port, "127.0.0.2").hello() for _ in range(45)]
    server.clients += flood
    with select.epoll() as arrivals:  # it lists them in their order, however late it is asked
        for client in (*flood, friend):
            arrivals.register(client.socket, select.EPOLLIN | select.EPOLLONESHOT)
        with server.suspended():
            for client in flood:
                client.send("join_room", room=room, password="wrong")
            friend.send("join_room", room=room, password="right")
        answered = []
        until(lambda: answered.extend(arrivals.poll(0)) or len(answered) > len(flood), "answers")
    assert answered[-1][0] != friend.socket.fileno()  # the friend did not wait for them all
    friend.wait_joined()
    codes = [client.expect("error")["code"] for client in flood]
    assert set(codes) == {"bad_password", "overloaded"}
    assert codes.count("bad_password") <= 33
