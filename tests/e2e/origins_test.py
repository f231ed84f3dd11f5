"""Who may connect from a page or through a proxy, and who is shown the scripts' errors."""

import pytest
from harness import TOKEN, Refused, moontick, write

ELSEWHERE = {"Origin": "https://elsewhere.example"}
PROXY = ("--trusted-proxy", "192.0.2.0/25", "--trusted-proxy", "127.0.0.2")
FAULTY = """
game.mode { max_players = 16 }
game.packet("boom", { from = "client" })
game.packet("after", { from = "server" })
game.on_packet("boom", function()
  room:after(0.1, "test.after")
  error("the designer's secret")
end)
game.on("test.after", function() room:broadcast("after", {}) end)
"""


def gets_in(server, origin, **headers):
    try:
        return bool(server.websocket({"Origin": origin, **headers}).hello().id)
    except Refused as refusal:
        assert " 403 " in str(refusal)
        return False


def through_proxy(server, forwarded_for):
    return server.websocket({"X-Forwarded-For": forwarded_for}, source="127.0.0.2")


def test_a_server_on_loopback_takes_only_local_pages(server):
    for origin in (server.url, "http://localhost:5173", "http://[::1]:80", "http://my.localhost"):
        assert gets_in(server, origin)
    for origin in ("https://elsewhere.example", "null", "http://localhost.elsewhere.example"):
        assert not gets_in(server, origin)
    assert not gets_in(server, "http://rebound.example:7780", Host="rebound.example:7780")


def test_a_config_file_may_repeat_an_option_that_is_a_list(start, modes, tmp_path):
    config = """
    allow-origin = https://a.example,\thttps://b.example
    allow_origin = https://c.example
    trusted-proxy = 127.0.0.2
    trusted-proxy = 192.0.2.0/25
    allow-fetch = http://127.0.0.1/a/\thttp://127.0.0.1/b/
    fetch-header = http://127.0.0.1/b/ Key: secret
    """
    server = start(modes, "--config", write(tmp_path / "server.conf", config))
    assert [gets_in(server, f"https://{name}.example") for name in "abcd"] == [True] * 3 + [False]


def test_a_public_server_takes_any_page_unless_it_has_a_list(start, modes):
    assert gets_in(start(modes, *PROXY), "https://elsewhere.example")
    listed = ("--allow-origin", "https://Game.example/", "--allow-origin", "null")
    for server in (start(modes, *listed), start(modes, *PROXY, *listed)):
        assert gets_in(server, "https://game.example")
        assert gets_in(server, "null")
        assert gets_in(server, server.url)
        assert not gets_in(server, "https://game.example.org")
        assert not gets_in(server, "http://localhost:5173")


@pytest.mark.parametrize(
    ("flag", "value"), [("--allow-origin", "game.example"), ("--trusted-proxy", "10.0.0.0/33")]
)
def test_a_bad_list_stops_the_start(modes, flag, value):
    result = moontick("run", modes, "--in-memory", "--port", 0, "--http-port", 0, flag, value)
    assert result.returncode != 0
    assert f'"{value}" should be' in result.stderr


def test_errors_go_only_to_this_machine_and_to_the_operator(start, tmp_path):
    server = start(write(tmp_path / "faulty" / "init.lua", FAULTY).parent, *PROXY)
    own_page = {"Origin": "https://game.example", "Host": "game.example"}
    shown = [
        server.player(transport="enet"),
        server.websocket({"Origin": server.url}).hello(),
        through_proxy(server, "198.51.100.1").hello(admin_token=TOKEN),
        server.websocket(own_page, source="127.0.0.2").hello(admin_token=TOKEN),
    ]
    hidden = [
        through_proxy(server, "127.0.0.1").hello(),
        through_proxy(server, "198.51.100.1").hello(admin_token="a guess"),
        server.websocket(source="127.0.0.2").hello(),
        server.websocket({"X-Forwarded-For": "198.51.100.1"}).hello(),
        server.websocket({"Forwarded": "for=198.51.100.1"}).hello(),
        server.websocket(own_page).hello(),
        server.websocket(ELSEWHERE).hello(admin_token=TOKEN),
    ]
    for client in shown + hidden:
        client.join(mode="faulty")
    hidden[0].send("boom")
    for client in shown + hidden:
        client.expect("after")
    told = ["secret" in str(client.history) for client in shown + hidden]
    assert told == [True] * len(shown) + [False] * len(hidden)


def test_why_a_room_failed_to_open_is_such_an_error(start, modes):
    write(modes / "broken" / "init.lua", "game.mod {} game.entity('pawn', { speed = 'secret' })")
    server = start(modes)
    messages = []
    for client in (server.websocket(), server.websocket({"Via": "1.1 proxy"})):
        client.hello().send("create_room", mode="counter", mods=["broken"])
        messages.append(client.expect("error")["message"])
    assert ["init.lua" in message for message in messages] == [True, False]


def test_limits_and_bans_go_by_the_address_behind_a_trusted_proxy(start, modes):
    server = start(modes, *PROXY, "--limit", "password_guesses_per_minute=2")
    room = server.player().create("counter", password="sesame").room
    guesser = through_proxy(server, "203.0.113.9, 198.51.100.1:4711, 192.0.2.7").hello()
    codes = [guesser.refused("join_room", room=room, password="no") for _ in range(3)]
    assert codes == ["bad_password", "bad_password", "rate_limited"]
    through_proxy(server, "[2001:db8::1]:4711").hello().join(room=room, password="sesame")
    through_proxy(server, "198.51.100.1, 192.0.2.200").hello()
    server.websocket({"X-Forwarded-For": "198.51.100.1"}).hello()
    addresses = [player["address"] for player in server.api("GET", "players")["players"]]
    assert addresses[1:] == ["198.51.100.1", "2001:db8::1", "192.0.2.200", "127.0.0.1"]

    server.api("POST", "bans", {"address": "198.51.100.1"})
    assert through_proxy(server, "198.51.100.1").refused("hello", version=1) == "banned"
    assert through_proxy(server, "198.51.100.2").hello().id
