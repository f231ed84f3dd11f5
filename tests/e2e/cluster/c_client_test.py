"""The C client, as `moontick load` runs it, follows its room from one real node to another."""

import json
import signal
import subprocess
from contextlib import ExitStack

from bank import BANK, ledger
from harness import BINARY, TIMEOUT, moontick, until, write
from tls_test import issue


def test_it_follows_a_redirect_a_drain_and_a_death_over_enet_and_tcp(cluster):
    write(cluster.modes / "bank" / "init.lua", BANK.replace("max_players = 3", "max_players = 5"))
    nodes = [cluster.add(lease_ms=2500) for _ in range(3)]
    host = nodes[0].player().create("bank", password="sesame")
    room = host.room
    until(lambda: nodes[1].player().rooms()["rooms"], "the room to be listed")
    doors = [["--port", nodes[1].port], ["--tcp", "--port", nodes[1].tcp_port]]
    crowd = ["--room", room, "--password", "sesame", "--clients", 2, "--actions", 20]
    commands = [[BINARY, "load", *door, *crowd, "--seconds", 600, "--json"] for door in doors]

    def earning(*candidates):
        """Waits until one of these nodes has the room, and pays each client more. Gives it."""
        (owner,) = until(lambda: cluster.owners(room, *candidates), "a node to have the room")
        until(lambda: len(ledger(owner, room)) == 4, "all the clients to earn")
        before = ledger(owner, room)
        until(lambda: all(ledger(owner, room)[id] > before[id] for id in before), "more coins")
        return owner, set(before)

    with ExitStack() as stack:
        processes = [
            stack.enter_context(subprocess.Popen(map(str, command), stdout=subprocess.PIPE))
            for command in commands
        ]
        try:
            _, players = earning(nodes[0])
            nodes[0].api("POST", "drain")
            heir, after_drain = earning(*nodes[1:])
            heir.stop(signal.SIGKILL)
            _, after_death = earning(*(node for node in nodes[1:] if node is not heir))
        finally:
            for process in processes:
                process.send_signal(signal.SIGINT)
        reports = [json.loads(process.communicate(timeout=TIMEOUT)[0]) for process in processes]
    assert players == after_drain == after_death
    assert [(report["playing"], report["error_codes"]) for report in reports] == [(2, {})] * 2


def test_it_follows_a_redirect_inside_dtls(cluster, start, tmp_path):
    flags = ["--redis", cluster.redis.url, "--public-host", "localhost", "--dtls-port", 0]
    flags += issue(tmp_path, "localhost")
    owner, door = (start(cluster.modes, *flags, "--node", name) for name in ("owner", "door"))
    owner_port, door_port = (int(node.wait_log(r"DTLS: .*:(\d+)")[1]) for node in (owner, door))
    room = owner.player().create("bank").room
    visitor = door.player()
    until(lambda: visitor.rooms()["rooms"], "the room to be listed")
    visitor.send("join_room", room=room)
    redirect = visitor.expect("redirect")
    assert (redirect["host"], redirect["dtls_port"]) == ("localhost", owner_port)

    load = ["load", "--room", room, "--clients", 2, "--seconds", 0.2, "--json", "--dtls"]
    load += ["--host", "localhost", "--port", door_port, "--ca-file", tmp_path / "cert.pem"]
    report = json.loads(moontick(*load).stdout)
    assert (report["playing"], report["error_codes"]) == (2, {})
