"""The admin API, the pages beside it, and `moontick ctl`."""

import json
import re
import socket
import time

import pytest
from conftest import COUNTER
from harness import ROOT, TOKEN, moontick, until, write

HOSTILE = '<b>"\x1b[2J\n=1'


@pytest.fixture
def client(server):
    return server.player(HOSTILE).join(mode="counter")


def added(client):
    client.send("add")
    return client.expect("added")["score"]


def test_every_documented_request_exists_and_needs_the_token(start, modes):
    server = start(modes, token=None)
    requests = re.findall(r"`([A-Z]+) (/api/[\w/]+)`", (ROOT / "docs" / "api.md").read_text())
    assert len(requests) > 20
    for method, path in requests:
        for wrong in ({}, {"Cookie": f"token={server.token}"}, {"Authorization": "Bearer "}):
            assert server.http(method, path, headers=wrong)[0] == 401
        reply = server.http(method, path, headers={"Authorization": f"Bearer {server.token}"})[2]
        assert b"no such path" not in reply and b"bad_method" not in reply, path
    almost = {"Authorization": f"Bearer {server.token[:-1]}"}
    assert server.http("GET", "/api/rooms", headers=almost)[0] == 401


def test_bad_requests_get_named_errors(server, client):
    def code(method, path, body, status):
        return server.api(method, path, body, status)["error"]["code"]

    room = f"rooms/{client.room}"
    assert code("GET", "nothing", None, 404) == "not_found"
    assert code("PUT", "rooms", None, 405) == "bad_method"
    assert code("GET", "rooms/%ff", None, 404) == "no_such_room"
    assert code("POST", "rooms", {"mode": "none"}, 404) == "no_such_mode"
    assert code("POST", "rooms", {"mode": "counter", "bot": 1}, 400) == "bad_request"
    assert code("POST", "rooms", [1], 400) == "bad_request"
    assert code("POST", f"{room}/step", {"ticks": 0}, 400) == "bad_request"
    assert code("POST", f"{room}/kick", {"player": 99}, 404) == "no_such_player"
    assert code("POST", "bans", {"address": "nowhere"}, 400) == "bad_request"
    for step in (1000, 2.5):
        assert code("PATCH", f"{room}/settings", {"step": step}, 400) == "bad_settings"
    assert code("PATCH", "modes/counter/settings", {"stride": 1}, 400) == "bad_settings"
    assert server.http("POST", "/api/reload", b"{", {"Authorization": f"Bearer {TOKEN}"})[0] == 400


def test_the_pages_health_and_metrics_need_no_token(server, client):
    for path in ("/", "/console"):
        status, headers, _ = server.http("GET", path)
        assert (status, "frame-ancestors 'none'" in headers["Content-Security-Policy"]) == (
            200,
            True,
        )
    assert json.loads(server.http("GET", "/healthz")[2]) == {"ok": True}
    assert server.metric('players{mode="counter"}') == 1
    assert server.metric('connections{transport="tcp"}') == 1
    paused = server.api("POST", f"rooms/{client.room}/pause")
    assert server.metric("tick_seconds_count") == paused["tick"]
    manual = (ROOT / "docs" / "operations.md").read_text()
    names = re.findall(r"# TYPE moontick_(\w+)", server.http("GET", "/metrics")[2].decode())
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_a_room_can_be_seen_whole(server, client):
    room = server.api("GET", f"rooms/{client.room}")
    assert room["seats"] == [
        {"player": client.id, "name": HOSTILE, "bot": False, "connected": True}
    ]
    assert "gold" not in client.snapshot()["entities"][0]
    view = server.api("GET", f"rooms/{client.room}/view")
    assert (view["snapshot"]["entities"][0]["gold"], view["schema"]["title"]) == (7, "Counter")
    assert "schema" not in server.api("GET", f"rooms/{client.room}/view?brief=1")
    server.eval(client.room, 'room.state.quest = { name = "grail" }')
    assert "grail" in json.dumps(server.api("GET", f"rooms/{client.room}/state")["room"])
    assert server.api("GET", "players")["players"][0]["room"] == client.room
    until(lambda: any(server.api("GET", f"rooms/{client.room}/series")["bytes_out"]), "a sample")
    assert len({len(column) for column in server.api("GET", "series").values()}) == 1


def test_settings_apply_to_a_room_or_to_a_mode(server, client):
    path = f"rooms/{client.room}/settings"
    settings = server.api("PATCH", path, {"step": 10, "secret": 1})["settings"]
    assert {each["name"]: (each["value"], each["whole"], each["one_of"]) for each in settings} == {
        "step": (10, True, None),
        "secret": (1, False, [1, 5, 9]),
    }
    assert added(client) == 10
    other = server.player().create("counter")
    assert server.api("PATCH", "modes/counter/settings", {"step": 3})["modes"][0]["rooms"] == 1
    assert (added(client), added(other), added(server.player().create("counter"))) == (20, 3, 3)
    server.api("PATCH", path, {"step": 50})
    server.api("PATCH", path, {"step": None})
    assert added(client) == 23


def test_pause_and_step(server, client):
    path = f"rooms/{client.room}"
    tick = server.api("POST", f"{path}/pause")["tick"]
    client.send("add")
    client.send("mt.ping")
    assert client.expect("mt.pong") == {"paused": True}
    assert server.api("POST", f"{path}/step", {"ticks": 200})["tick"] == tick + 200
    assert server.eval(client.room, "room:players()[1].score") == "1"
    assert server.api("GET", path)["tick"] == tick + 201
    server.player().join(room=client.room)
    server.api("POST", f"{path}/resume")
    client.snapshot(lambda s: s["tick"] > tick + 210)
    client.send("mt.ping")
    assert not client.expect("mt.pong")


def test_the_profile_and_errors_of_a_room(start, modes):
    write(modes / "counter" / "init.lua", COUNTER + 'game.on("tick", function() error("x") end)')
    server = start(modes)
    path = f"rooms/{server.api('POST', 'rooms', {'mode': 'counter'})['room']}"
    assert server.api("PUT", f"{path}/profile", {"on": True})["on"]
    server.api("POST", f"{path}/step", {"ticks": 5})
    tick = next(h for h in server.api("GET", f"{path}/profile")["handlers"] if h["event"] == "tick")
    assert tick["ms"] > 0
    assert server.api("GET", f"{path}/errors")["errors"][0]["count"] == tick["errors"] >= 6


def test_bots_kicks_and_closing(server, client):
    path = f"rooms/{client.room}"
    assert server.api("POST", f"{path}/bots", {"name": "Rob"})["bots"] == 1
    bot = server.api("GET", path)["seats"][1]
    assert bot["name"] == "Rob"
    assert server.api("POST", f"{path}/kick", {"player": bot["player"]})["bots"] == 0
    server.api("POST", f"{path}/kick", {"player": client.id, "reason": "rude"})
    assert client.expect("left") == {"reason": "rude"}
    client.join(room=client.room)
    server.api("DELETE", path, {"reason": "bedtime"})
    assert client.expect("left") == {"reason": "bedtime"}
    assert server.api("GET", "rooms") == {"rooms": []}


def test_a_ban_ends_the_session_and_keeps_the_player_out(server, client):
    name = server.api("GET", "players")["players"][0]["name"]
    target = server.api("POST", "bans", {"player": client.id, "reason": "cheat"})["target"]
    assert client.expect("error") == {"code": "banned", "message": "cheat"}
    client.wait_closed()
    assert server.connect().refused("hello", version=1, key=client.key) == "banned"
    [ban] = server.api("GET", "bans")["bans"]
    assert abs(ban.pop("since") - time.time()) < 600
    assert ban == {"target": target, "name": name, "reason": "cheat", "until": None}
    assert (
        server.api("POST", "bans", {"player": client.id + 1}, 404)["error"]["code"]
        == "no_such_player"
    )
    server.api("DELETE", f"bans/{target}")
    back = server.player(key=client.key)
    server.api("POST", "bans", {"address": "127.0.0.1", "seconds": 600})
    assert back.expect("error")["code"] == "banned"
    assert server.connect().refused("hello", version=1) == "banned"


def test_the_metrics_show_trouble_with_datagrams(server):
    with socket.socket(type=socket.SOCK_DGRAM) as stranger:
        stranger.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        granted = stranger.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) // 2  # Linux doubles it
        stranger.sendto(b"?", ("127.0.0.1", server.port))
    assert server.metric("udp_buffer_bytes") == granted
    until(lambda: server.metric("bad_datagrams_total") > 0, "the datagram to be counted")


def test_a_ban_holds_however_its_address_is_spelt(server, client):
    # As a proxy or a firewall on a dual-stack socket logs an IPv4 client.
    mapped = "::FFFF:127.0.0.1"
    assert server.api("POST", "bans", {"address": mapped}) == {"target": "address:127.0.0.1"}
    assert client.expect("error")["code"] == "banned"
    assert server.connect().refused("hello", version=1) == "banned"
    server.api("DELETE", f"bans/address:{mapped}")
    assert server.api("GET", "bans")["bans"] == []


def test_json_logs_keep_a_name_as_text(start, modes):
    server = start(modes, "--log-json", "--log-level", "debug")
    server.player(HOSTILE)
    entry = json.loads(server.wait_log(r"(\{.*connected from.*)\n")[1])
    assert any(HOSTILE in str(value) for value in entry.values())


def test_ctl(server, client, modes):
    def ctl(*arguments, status=0):
        result = moontick("ctl", *arguments, "--url", f"{server.url}/console#token={TOKEN}")
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    assert re.search(rf"{client.room} +counter", ctl("rooms"))
    assert json.loads(ctl("status", "--json"))["players"] == 1
    assert "\x1b" not in ctl("players") + ctl("eval", client.room, "room:players()[1].name")
    assert ctl("eval", client.room, "6 * 7") == "42\n"
    assert "nope" in ctl("eval", client.room, 'error("nope")', status=1)
    ctl("set", client.room, "step=4")
    assert added(client) == 4
    assert "unchanged" in ctl("reload", "counter", "--force")
    write(modes / "counter" / "init.lua", "syntax error")
    assert "init.lua:1:" in ctl("reload", status=1)
    assert "no room" in ctl("room", "a b", status=1)
    assert 'did you mean "rooms"' in ctl("rooms2", status=2)
    assert "usage" in ctl("eval", client.room, status=2)
    assert "token" in ctl("rooms", "--admin-token", "wrong", status=1)
    assert moontick("ctl", "rooms", "--url", f"{server.url}#token={TOKEN}").returncode == 0
    for url in "http://", "http://127.0.0.1:70000", "http://127.0.0.1:port":
        assert "is not a URL" in moontick("ctl", "rooms", "--url", url).stderr
    server.stop()
    assert "is the server running" in ctl("rooms", status=1)
