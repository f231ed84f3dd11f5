"""A real redis-server on loopback, nodes that use it, and players who follow redirects."""

import socket
import subprocess

from bank import limits, rooms_of
from harness import TIMEOUT, reserve_port, until

PASSWORD = "p@ss word"


def encode(words):
    words = [str(word).encode() for word in words]
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(w), w) for w in words)


def read_reply(replies):
    line = replies.readline().decode().rstrip()
    kind, rest = line[:1], line[1:]
    if kind == "*":
        return "\n".join(read_reply(replies) for _ in range(int(rest)))
    if kind == "$":
        return "" if rest == "-1" else replies.read(int(rest) + 2)[:-2].decode(errors="replace")
    return rest


class Redis:
    """It keeps its port and, as an operator's should, its data across a stop and a start."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.reservation = reserve_port()
        self.port = self.reservation.getsockname()[1]
        self.url = f"redis://:p%40ss%20word@127.0.0.1:{self.port}/1"
        self.start()

    def start(self):
        options = {"bind": "127.0.0.1", "port": self.port, "dir": self.folder, "save": ""}
        options |= {"requirepass": PASSWORD, "appendonly": "yes", "logfile": "redis.log"}
        flags = [str(word) for name, value in options.items() for word in (f"--{name}", value)]
        self.process = subprocess.Popen(["redis-server", *flags])
        until(lambda: self.command("PING") == "PONG", "Redis to start")

    def stop(self):
        self.process.kill()
        self.process.wait(TIMEOUT)

    def cli(self, *words, script=None):
        login = ["-p", str(self.port), "-n", "1", "--no-auth-warning", "-a", PASSWORD]
        return subprocess.check_output(["redis-cli", *login, *words], input=script).decode()

    def command(self, *words):
        """The reply, as redis-cli prints it; "" if Redis is away.

        Tests poll with this, and starting redis-cli each time would take most of their CPU.
        """
        commands = [("AUTH", PASSWORD), ("SELECT", "1"), words]
        try:
            with (
                socket.create_connection(("127.0.0.1", self.port), TIMEOUT) as connection,
                connection.makefile("rb") as replies,
            ):
                connection.sendall(b"".join(map(encode, commands)))
                return [read_reply(replies) for _ in commands][-1].strip()
        except ConnectionError:
            return ""


class Cluster:
    def __init__(self, start, redis, modes):
        self.start, self.redis, self.modes = start, redis, modes
        self.nodes = []

    def add(self, *flags, modes=None, lease_ms=5000, **values):
        """Starts a node, and waits until the cluster has its advert."""
        name = f"node-{len(self.nodes)}"
        flags = ["--redis", self.redis.url, "--node", name, "--lease-ms", lease_ms, *flags]
        values.setdefault("checkpoint_ms", 100)
        node = self.start(modes or self.modes, "--no-watch", *limits(**values), *flags)
        self.nodes.append(node)
        until(lambda: self.redis.command("HEXISTS", self.key_of(node), "details") == "1")
        return node

    def key_of(self, node):
        return "mt:node:" + node.api("GET", "nodes")["nodes"][0]["node"]

    def follow(self, client, **join):
        """Waits for `joined`, following redirects as a client library does. Gives that client."""
        while True:
            message = client.receive()
            assert message, f"not joined; the last were {client.history[-5:]}"
            name, fields = message
            assert name != "error", fields
            if name == "joined":
                client.joined, client.room = fields, fields["room"]
                return client
            if name == "redirect":
                node = next(node for node in self.nodes if node.port == fields["port"])
                assert (fields["host"], fields["http_port"]) == ("127.0.0.1", node.http_port)
                client.close()
                client = node.player(key=client.key)
                client.send("join_room", room=fields["room"], **join)

    def join(self, node, password=None, **where):
        client = node.player()
        client.send("join_room", password=password, **where)
        return self.follow(client, password=password)

    def owners(self, room, *nodes):
        return [node for node in nodes or self.nodes if room in rooms_of(node)]
