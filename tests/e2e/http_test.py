"""What ordinary HTTP and WebSocket clients send besides the plain request."""

import json

import pytest
from harness import TOKEN, Refused

H2C = {"Upgrade": "h2c", "Connection": "Upgrade, HTTP2-Settings", "HTTP2-Settings": "AAMAAABk"}


def test_an_offer_of_http_2_is_passed_over(server):
    assert server.http("GET", "/healthz", headers=H2C)[::2] == (200, b'{"ok":true}')
    headers = {**H2C, "Authorization": f"Bearer {TOKEN}"}
    status, _, body = server.http("POST", "/api/rooms", b'{"mode": "counter"}', headers)
    assert (status, json.loads(body)["mode"]) == (200, "counter")


@pytest.mark.parametrize(
    ("offered", "chosen"),
    [("binary", None), ("v1.game-json, chat", None), ("chat, moontick", "moontick")],
)
def test_a_websocket_may_offer_subprotocols(server, offered, chosen):
    client = server.websocket({"Sec-WebSocket-Protocol": offered}).hello().create("counter")
    assert client.snapshot()
    headers = dict(line.lower().split(": ", 1) for line in client.handshake.splitlines()[1:-1])
    assert headers.get("sec-websocket-protocol") == chosen


def test_an_offer_that_cannot_be_read_is_answered(server):
    with pytest.raises(Refused, match=" 400 "):
        server.websocket({"Sec-WebSocket-Protocol": "x" * 500})


def test_a_body_that_is_too_large_is_refused_in_json(start, modes):
    server = start(modes, "--limit", "http_request_bytes=1024")
    status, headers, body = server.http("POST", "/api/rooms", b" " * 2000)
    assert (status, headers["Content-Type"]) == (413, "application/json")
    assert json.loads(body)["error"]["code"] == "too_large"
