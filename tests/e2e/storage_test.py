"""Shared storage and topics on one server, and the API's side of them."""

import signal
import sqlite3
import time
from contextlib import closing

import pytest
from bank import limits
from harness import moontick, until, write
from market import LASTING, Business, ask, open_room, stored, write_market


@pytest.fixture
def command(tmp_path):
    return [write_market(tmp_path / "modes"), "--data", tmp_path / "data", "--no-watch"]


def test_nothing_is_lost_or_doubled_by_kill_9(start, command, tmp_path):
    command += limits(**LASTING)
    server = start(*command)
    business = Business([server], lambda room: server)
    for count in (50, 150, 400, 700):
        business.wait_count(server, count)
        server.stop(signal.SIGKILL)
        server = start(*command)
    business.check(server)
    server.stop()
    with closing(sqlite3.connect(tmp_path / "data" / "moontick.db")) as database:
        assert database.execute("SELECT count(*) FROM outcomes").fetchone() == (0,)


def test_scripts_and_the_api_share_values_which_backups_and_recordings_hold(
    start, command, tmp_path
):
    server = start(*command, "--record", tmp_path / "recordings")
    room, path = open_room(server), "storage/market/value?key=guild%2FZo%C3%AB"
    assert ask(server, room, "read('guild/Zoë')") == "nil 0 guild/Zoë"
    odd = "{ gold = 2.0, big = 1 << 60, [7] = '\\xff' }"
    assert ask(server, room, f"write('guild/Zoë', {odd}, {{ version = 0 }})") == "true 1 guild/Zoë"
    assert ask(server, room, "write('guild/Zoë', 1, { version = 0 })") == "nil conflict guild/Zoë"

    exact = {"$pairs": [[7, {"$hex": "ff"}], ["big", 1 << 60], ["gold", 2.0]]}
    assert server.api("GET", path) == {"key": "guild/Zoë", "version": 1, "value": exact}
    text = server.api("GET", path + "&as=text")["text"]
    assert server.api("PUT", path, {"text": text, "version": 1}) == {"version": 2}
    assert server.api("GET", path + "&as=text")["text"] == text
    server.api("PUT", path, {"value": 5, "version": 1}, status=409)
    server.api("DELETE", path + "&version=1", status=409)
    for bad in (
        {},
        {"value": None},
        {"text": "{"},
        {"value": {"$hex": "f"}},
        {"value": 1, "version": -1},
    ):
        server.api("PUT", path, bad, status=400)
    server.api("PUT", "storage/market/value", {"value": 1}, status=400)
    server.api("PUT", path, {"value": "hello"})
    assert ask(server, room, "read('guild/Zoë')") == "hello 3 guild/Zoë"

    server.eval(room, "for n = 101, 350 do room:write('n' .. n, n) end")
    assert ask(server, room, "read('n350')") == "350 1 n350"
    assert server.api("GET", "storage") == {"spaces": ["market"]}
    page = server.api("GET", "storage/market?prefix=n")
    assert (page["keys"][0], page["next"]) == ({"key": "n101", "version": 1}, "n301")
    page = server.api("GET", "storage/market?prefix=n&from=n301")
    assert (len(page["keys"]), page["next"]) == (50, None)
    server.api("DELETE", path)
    server.api("GET", path, status=404)

    server.api(
        "POST", "backup", {"path": str(write(tmp_path / "copy" / "x", "").parent / "moontick.db")}
    )
    assert stored(start(command[0], "--data", tmp_path / "copy"), "n350") == 350
    server.stop()
    replayed = moontick("replay", next((tmp_path / "recordings").glob(f"*{room}*")))
    assert replayed.returncode == 0, replayed.stdout + replayed.stderr


def test_a_closing_room_still_writes_and_a_custom_one_cannot(start, command):
    init = command[0] / "market" / "init.lua"
    more = "game.settings { luck = { default = 1 } }\n"
    more += "game.on('stop', function() room:write('last', room.date) end)\n"
    init.write_text(init.read_text() + more)
    server = start(*command)
    custom = server.player().create("market", settings={"luck": 2}).room
    assert "this is a custom room" in ask(server, custom, "write('gold', 1)")
    server.wait_log(r'room:write\("gold"\) did not happen')
    assert ask(server, custom, "read('gold')") == "nil 0 gold"
    began = time.time()
    server.eval(open_room(server), "room:close()")
    assert began - 60 <= until(lambda: stored(server, "last")) <= time.time() + 2
