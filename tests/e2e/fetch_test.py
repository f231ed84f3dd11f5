"""room:fetch, against a backend on loopback."""

import json
import signal
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from harness import moontick, until, write

SECRET = "the-studio-secret"
SHOP = """\
game.mode { tick_rate = 60 }
game.task("get", function(request)
  room.state.reply, room.state.reason = wait_for(room:fetch(request))
  room.state.done = true
end)
"""


class Handler(BaseHTTPRequestHandler):
    """/to/STATUS?URL redirects, /big is too large, /hang waits to be let go, and the rest echo."""

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        seen = {"method": self.command, "path": self.path, "body": body, **self.headers}
        self.server.seen.append(seen)
        path, _, query = self.path.partition("?")
        if path.endswith("/hang"):
            self.server.let_go.wait()
        reply = b"x" * 5000 if path.endswith("/big") else json.dumps(seen).encode()
        self.send_response(int(path[-3:]) if "/to/" in path else 201)
        self.send_header("Location", unquote(query))
        self.send_header("X-Token", self.headers.get("Authorization", "none"))
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def backend():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.seen, server.let_go = [], threading.Event()
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.handle_error = lambda *_: None  # a client that has given up
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.let_go.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def command(backend, tmp_path):
    write(tmp_path / "modes" / "shop" / "init.lua", SHOP)
    config = f"""\
allow-fetch = {backend.url}/api
allow-fetch = {backend.url.upper()}/open/
fetch-header = "{backend.url}/api Authorization: Bearer {SECRET}"
fetch-header = "{backend.url}/api/shop/ authorization: Basic shop"
[limits]
fetch_bytes = 4096
"""
    config = write(tmp_path / "moontick.conf", config)
    return [tmp_path / "modes", "--config", config, "--data", tmp_path / "data", "--no-watch"]


def begin(server, room, url, more=""):
    server.eval(room, f"room.state.done = nil; room:run('get', {{ url = [[{url}]], {more} }})")


def finish(server, room, what="reply.status"):
    until(lambda: server.eval(room, "room.state.done") == "true", "the answer")
    return server.eval(room, f"room.state.reason or room.state.{what}").strip('"')


def test_only_what_is_allowed_is_fetched_and_secrets_stay_out(start, command, backend, tmp_path):
    server = start(*command, "--record", tmp_path / "recordings")
    room = server.api("POST", "rooms", {"mode": "shop"})["room"]

    def fetch(path, more="", what="reply.status"):
        begin(server, room, backend.url + path, more)
        return finish(server, room, what)

    more = "json = { gold = 5 }, headers = { Accept = 'a/b', authorization = 'mine' }"
    assert fetch("/api/x/../pay?a=%2F", more, "reply.json.method") == "POST"
    wanted = {"path": "/api/pay?a=%2F", "body": '{"gold":5}', "Content-Type": "application/json"}
    wanted |= {"Accept": "a/b", "Authorization": f"Bearer {SECRET}", "Idempotency-Key": f"{room}-1"}
    assert wanted.items() <= backend.seen[0].items()
    assert "authorization" not in backend.seen[0]
    assert finish(server, room, "reply.headers['x-token']") == "Bearer " + "*" * len(SECRET)

    assert fetch("/api/shop/Zoë?name=Zoë&a=%7e") == "201"
    assert backend.seen[-1]["path"] == "/api/shop/Zo%C3%AB?name=Zo%C3%AB&a=%7e"
    assert backend.seen[-1]["authorization"] == "Basic shop"
    assert "Authorization" not in backend.seen[-1]
    dot = "%%%33%32%%36%35"  # if it is unescaped three times
    assert fetch(f"/api/{dot}{dot}/admin") == "201"
    assert unquote(backend.seen[-1]["path"]) == "/api/%%32%65%%32%65/admin"

    assert fetch("/api/to/302?/open/a", "body = 'hi'") == "201"
    assert (backend.seen[-1]["method"], backend.seen[-1]["path"]) == ("GET", "/open/a")
    assert "Authorization" not in backend.seen[-1]
    assert fetch("/open/to/307?/%2561pi", "method = 'put', body = 'hi'") == "201"
    assert [backend.seen[-1][key] for key in ("method", "path", "body")] == ["PUT", "/api", "hi"]

    backend.seen.clear()
    climbing = ["/api/../admin", "/api/%2e%2E/admin", "/api/..%2fadmin", "/api/..;/admin"]
    for path in ["/admin", "/apix", "/open", "/api/..\\admin", *climbing]:
        assert fetch(path).startswith("the URL is not allowed"), path
    begin(server, room, backend.url.replace("//", "//ann:pw@") + "/api")
    assert "password" in finish(server, room)
    assert backend.seen == []
    assert fetch("/api/to/302?/admin").startswith("a redirect is not allowed")
    assert len(backend.seen) == 1
    assert fetch("/api/to/302?" * 7) == "there were more than 5 redirects"
    assert "(fetch_bytes)" in fetch("/api/big")
    assert fetch("/api/hang", "timeout = 0.1") == "timeout"

    server.stop()
    backend.seen.clear()
    recording = next((tmp_path / "recordings").iterdir())
    assert moontick("replay", recording).returncode == 0
    assert backend.seen == []
    for path in (recording, server.log_path, *(tmp_path / "data").iterdir()):
        assert SECRET.encode() not in path.read_bytes()


def test_a_crash_repeats_a_fetch_with_the_same_key(start, command, backend):
    server = start(*command)
    room = server.api("POST", "rooms", {"mode": "shop"})["room"]
    begin(server, room, backend.url + "/api/hang", "json = 1, timeout = 100")
    until(lambda: backend.seen)
    server.stop(signal.SIGKILL)
    backend.let_go.set()
    assert finish(start(*command), room) == "201"
    assert [seen["Idempotency-Key"] for seen in backend.seen] == [f"{room}-1"] * 2


def test_a_crash_does_not_lose_the_fetches_of_a_closed_room(start, command, backend, tmp_path):
    def rows(table):
        with closing(sqlite3.connect(tmp_path / "data" / "moontick.db")) as database:
            return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]

    server = start(*command)
    room = server.api("POST", "rooms", {"mode": "shop"})["room"]
    begin(server, room, backend.url + "/api/hang", "json = 1, timeout = 100")
    until(lambda: backend.seen)
    last = f"url = '{backend.url}/api/hang', json = 2, timeout = 100"
    server.eval(room, f"room:fetch {{ {last} }}; room:close()")
    until(lambda: len(backend.seen) == 2 and rows("rooms") == 0, "the room's end")
    assert server.api("GET", "storage") == {"spaces": []}
    server.stop(signal.SIGKILL)
    backend.let_go.set()
    start(*command)
    until(lambda: rows("storage WHERE name > ''") == 0, "the fetches to be forgotten")
    sent = sorted((seen["Idempotency-Key"], seen["body"]) for seen in backend.seen)
    assert sent == [(f"{room}-1", "1")] * 2 + [(f"{room}-2", "2")] * 2


def test_fetching_is_off_until_allowed(start, command, backend):
    server = start(command[0])
    room = server.api("POST", "rooms", {"mode": "shop"})["room"]
    begin(server, room, backend.url + "/api")
    assert "--allow-fetch" in finish(server, room)
    assert backend.seen == []
    for flag, value in [
        ("--allow-fetch", "ftp://127.0.0.1/"),
        ("--allow-fetch", f"{backend.url}/*"),
        ("--fetch-header", f"Authorization: Bearer {SECRET}"),
        ("--fetch-header", f"{backend.url}/ Authorization: Bearer {SECRET}"),
    ]:
        refused = moontick(
            "run", command[0], "--in-memory", "--port", 0, "--http-port", 0, flag, value
        )
        assert refused.returncode != 0
        assert flag[2:] in refused.stderr
        assert SECRET not in refused.stderr + refused.stdout
