"""Runs real servers and talks to them over real loopback sockets.

Nothing here sleeps for a fixed time: each call waits for a condition, and fails after TIMEOUT.
"""

import base64
import contextlib
import json
import os
import re
import select
import signal
import socket
import struct
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

import enet
import msgpack

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("MOONTICK", str(ROOT / "build" / "moontick"))
TOKEN = "the-admin-token"
TIMEOUT = 30
RUN_TIMEOUT = 120  # a whole command computes, and may do so under sanitizers on a shared core
LISTS_PER_SECOND = 20  # the default limit
TRANSPORTS = ("enet", "tcp", "websocket")
STORE_FLAGS = {"--data", "--redis", "--config"}  # a config file may name a store


def until(condition, what="the condition", timeout=TIMEOUT):
    """Calls `condition` until it gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return result


def write(path, content):
    """Writes a file, and the folders above it. Returns the path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def save(path, content):
    """Replaces a file in one step. A watcher may find it empty during a `write`, and say so."""
    write(path.with_suffix(".new"), content).replace(path)


def reserve_port():
    """A socket that is bound but not listening: a server can have its port, and no other test."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    return reservation


def moontick(*arguments, **options):
    """Runs the program to its end."""
    command = [BINARY, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=RUN_TIMEOUT, check=False, **options
    )


# A server would inherit an ignored SIGHUP from a test run under nohup, and play on at one.
signal.signal(signal.SIGHUP, signal.SIG_DFL)


class Server:
    """`moontick run` on free ports. Later flags win, so `arguments` may override any of these.

    It is in memory, unless `arguments` name a store or `default_data` is set.
    """

    def __init__(self, log_path, *arguments, token=TOKEN, default_data=False, **options):
        self.log_path = log_path
        self.token = token
        self.clients = []
        self.meant_to_fail = False
        command = [BINARY, "run", "--port", "0", "--http-port", "0", "--tcp-port", "0"]
        command += ["--admin-token", token] if token else []
        command += [] if default_data or STORE_FLAGS & {*arguments} else ["--in-memory"]
        options.setdefault("env", {**os.environ, "TMPDIR": str(log_path.parent)})
        with open(log_path, "wb") as log:
            self.process = subprocess.Popen(
                [*command, *map(str, arguments)], stdout=log, stderr=log, **options
            )
        until(lambda: "Ready" in self.log or self.process.poll() is not None, "the server to start")
        assert self.process.poll() is None, self.log
        self.port = int(self.wait_log(r"ENet: .*:(\d+)")[1])
        self.tcp_port = int(self.wait_log(r"TCP: .*:(\d+)")[1])
        self.url, http_port = self.wait_log(r"Play: +(\S+:(\d+))/").groups()
        self.http_port = int(http_port)
        self.token = token or self.wait_log(r"#token=(\w+)")[1]

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_log(self, pattern):
        """The first match of the regular expression in the log, once there is one."""
        return until(lambda: re.search(pattern, self.log), f"{pattern!r} in the log")

    def http(self, method, path, body=None, headers=None):
        """Returns the status, the headers and the body's bytes."""
        request = urllib.request.Request(self.url + path, body, headers or {}, method=method)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(request, timeout=TIMEOUT) as response:
                return response.status, response.headers, response.read()
        except urllib.error.HTTPError as failure:
            return failure.code, failure.headers, failure.read()

    def api(self, method, path, body=None, status=200):
        """Calls /api/<path>, checks the status, and returns the reply."""
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.token}"}
        got, _, reply = self.http(method, f"/api/{path}", data, headers)
        assert got == status, reply
        return json.loads(reply)

    def eval(self, room, code):
        """What a line of Lua gives in the room, as text."""
        reply = self.api("POST", f"rooms/{room}/eval", {"code": code})
        assert reply["ok"], reply
        return reply["text"]

    def metric(self, name):
        """A measure by its name, labels included, without the moontick_ in front."""
        text = self.http("GET", "/metrics")[2].decode()
        return float(re.search(rf"^moontick_{re.escape(name)} (\S+)$", text, re.MULTILINE)[1])

    def connect(self, transport="tcp"):
        """A connection that has not said hello."""
        kind, port = {
            "enet": (EnetClient, self.port),
            "tcp": (TcpClient, self.tcp_port),
            "websocket": (WebSocketClient, self.http_port),
        }[transport]
        self.clients.append(kind(port))
        return self.clients[-1]

    def websocket(self, headers=None, source="127.0.0.1"):
        self.clients.append(WebSocketClient(self.http_port, headers, source))
        return self.clients[-1]

    def player(self, name="player", transport="tcp", **hello):
        """A client that has been welcomed."""
        return self.connect(transport).hello(name, **hello)

    @contextlib.contextmanager
    def suspended(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)  # its threads run on for a moment
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def stop(self, how=signal.SIGTERM):
        """Returns the exit status."""
        if self.process.poll() is None:
            self.process.send_signal(how)
        try:
            return self.process.wait(TIMEOUT)
        finally:
            self.process.kill()

    def stop_failing(self):
        """Stops a server that can't save everything."""
        self.meant_to_fail = True
        assert self.stop() == 1


class Closed(Exception):
    """The server ended the connection."""


class Refused(Exception):
    """The server answered a WebSocket's handshake with this, and not with 101."""


class Client:
    """A transport supplies send_bytes, receive_bytes and close."""

    def __init__(self):
        self.id = self.key = self.room = self.joined = None
        self.history = []  # all that has been received, snapshots aside
        self.seq = 0
        self.may_list_at = 0
        self.while_waiting = lambda: None  # called when `expect` has heard nothing for a second

    def send(self, packet, /, **fields):
        self.send_bytes(msgpack.packb([packet, fields]))

    def input(self, **fields):
        self.seq += 1
        self.send("input", seq=self.seq, **fields)

    def receive(self, timeout=TIMEOUT):
        """The next (name, fields), or None if none came in time."""
        data = self.receive_bytes(timeout)
        if data is None:
            return None
        name, fields = msgpack.unpackb(data, strict_map_key=False)
        if isinstance(name, str) and name != "snapshot":
            self.history.append((name, fields))
        return name, fields

    def expect(self, packet, where=lambda fields: True):
        """Skips to the next such packet and returns its fields. An `error` on the way fails."""
        deadline = time.monotonic() + TIMEOUT
        while (left := deadline - time.monotonic()) > 0:
            if not (message := self.receive(min(left, 1))):
                self.while_waiting()
                continue
            name, fields = message
            if name == packet and where(fields):
                return fields
            assert name != "error" or packet == "error", f"waiting for {packet}, got {fields}"
        raise AssertionError(f"no such {packet} came; the last were {self.history[-5:]}")

    def snapshot(self, where=lambda fields: True):
        return self.expect("snapshot", where)

    def refused(self, packet, /, **fields):
        """Sends the packet, and returns the code of the error that it gets."""
        self.send(packet, **fields)
        return self.expect("error")["code"]

    def hello(self, name="player", **fields):
        self.send("hello", version=1, name=name, **fields)
        welcome = self.expect("welcome")
        self.id, self.key = welcome["player"], welcome["key"]
        return self

    def wait_joined(self):
        self.joined = self.expect("joined")
        self.room = self.joined["room"]
        return self

    def create(self, mode, **fields):
        self.send("create_room", mode=mode, **fields)
        return self.wait_joined()

    def join(self, **fields):
        """By room= or by mode=."""
        self.send("join_room", **fields)
        return self.wait_joined()

    def rooms(self):
        """Keeps within the server's limit, which `until` would otherwise reach in 0.25 s."""
        until(lambda: time.monotonic() >= self.may_list_at)
        self.may_list_at = time.monotonic() + 1 / LISTS_PER_SECOND
        self.send("list_rooms")
        return self.expect("rooms")

    def wait_closed(self):
        deadline = time.monotonic() + TIMEOUT
        try:
            while time.monotonic() < deadline:
                self.receive(0.1)
        except Closed:
            return
        raise AssertionError("the connection stayed open")


class EnetClient(Client):
    def __init__(self, port):
        super().__init__()
        self.host = enet.Host(None, 1, 2, 0, 0)
        self.peer = self.host.connect(enet.Address(b"127.0.0.1", port), 2)
        until(lambda: self.host.service(10).type == enet.EVENT_TYPE_CONNECT, "ENet to connect")

    def send_bytes(self, data):
        self.peer.send(0, enet.Packet(data, enet.PACKET_FLAG_RELIABLE))
        self.host.flush()

    def receive_bytes(self, timeout):
        event = self.host.service(int(timeout * 1000))
        if event.type == enet.EVENT_TYPE_DISCONNECT:
            raise Closed
        return event.packet.data if event.type == enet.EVENT_TYPE_RECEIVE else None

    def close(self):
        self.peer.disconnect_now()


class TcpClient(Client):
    def __init__(self, port, source="127.0.0.1"):
        super().__init__()
        self.socket = socket.create_connection(("127.0.0.1", port), TIMEOUT, (source, 0))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send_bytes(self, data):
        self.socket.sendall(struct.pack(">I", len(data)) + data)

    def read(self, size):
        data = b""
        while len(data) < size:
            try:
                more = self.socket.recv(size - len(data))
            except ConnectionResetError:
                more = b""
            if not more:
                raise Closed
            data += more
        return data

    def read_message(self):
        return self.read(int.from_bytes(self.read(4), "big"))

    def receive_bytes(self, timeout):
        waiting = select.poll()
        waiting.register(self.socket, select.POLLIN)
        return self.read_message() if waiting.poll(timeout * 1000) else None

    def close(self):
        self.socket.close()


class WebSocketClient(TcpClient):
    """Blocking, like the others, which Debian 12's websockets package doesn't offer."""

    def __init__(self, port, headers=None, source="127.0.0.1"):
        super().__init__(port, source)
        headers = {"Host": f"127.0.0.1:{port}", **(headers or {})}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        key = base64.b64encode(os.urandom(16)).decode()
        self.socket.sendall(
            f"GET /ws HTTP/1.1\r\n{lines}Upgrade: websocket\r\n"
            f"Connection: Upgrade\r\nSec-WebSocket-Key: {key}\r\n"
            "Sec-WebSocket-Version: 13\r\n\r\n".encode()
        )
        reply = b""
        while not reply.endswith(b"\r\n\r\n"):
            reply += self.read(1)
        self.handshake = reply.decode()
        if b" 101 " not in reply:
            self.close()
            raise Refused(self.handshake)

    def send_bytes(self, data, opcode=2):
        size = len(data)
        length = bytes([0x80 | size]) if size < 126 else struct.pack(">BH", 0x80 | 126, size)
        no_mask = bytes(4)
        self.socket.sendall(bytes([0x80 | opcode]) + length + no_mask + data)

    def read_message(self):
        message = b""
        while True:
            first, size = self.read(2)
            if size >= 126:
                size = int.from_bytes(self.read(2 if size == 126 else 8), "big")
            payload, opcode = self.read(size), first & 15
            if opcode == 8:
                raise Closed
            if opcode == 9:
                self.send_bytes(payload, opcode=10)
            elif opcode < 8:
                message += payload
                if first & 0x80:
                    return message
