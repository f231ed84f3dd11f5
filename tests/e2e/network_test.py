"""What the open internet asks of the transports: IPv6, encryption, and clients that stall."""

import json
import os
import socket
import subprocess
import sys
import time

import pytest
from harness import TRANSPORTS, Client, TcpClient, moontick, until
from tls_test import issue

ADDRESSES = ("2001:db8::1", "2001:db8::2", "2001:db8:0:1::1")


class Tcp6Client(TcpClient):
    def __init__(self, port, source):
        Client.__init__(self)
        self.socket = socket.create_connection(("::1", port), source_address=(source, 0))


def test_a_ban_covers_a_whole_ipv6_network(request, start, modes):
    if not os.environ.get("IN_OWN_NETWORK"):
        adding = "".join(f" && ip address add {each} dev lo nodad" for each in ADDRESSES)
        apart = ["unshare", "-rn", "sh", "-c", f'ip link set lo up{adding} && exec "$@"', "sh"]
        if subprocess.run([*apart, "true"], check=False).returncode != 0:
            pytest.skip("network namespaces with IPv6 are not to be had here")
        again = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
        again += [f"{__file__}::{request.node.name}"]
        subprocess.run([*apart, *again], env={**os.environ, "IN_OWN_NETWORK": "1"}, check=True)
        return
    server = start(modes, "--host", "::")
    first, neighbour, stranger = (Tcp6Client(server.tcp_port, each) for each in ADDRESSES)
    neighbour.hello()
    assert server.api("POST", "bans", {"address": ADDRESSES[0]}) == {"target": "address:2001:db8::"}
    assert neighbour.expect("error")["code"] == "banned"
    assert first.refused("hello", version=1) == "banned"
    stranger.hello()
    server.api("DELETE", f"bans/address:{ADDRESSES[1]}")
    Tcp6Client(server.tcp_port, ADDRESSES[0]).hello()


def test_the_c_client_plays_inside_dtls_and_checks_the_name(start, modes, tmp_path):
    server = start(modes, "--dtls-port", 0, *issue(tmp_path, "localhost"))
    port = server.wait_log(r"DTLS: .*:(\d+)")[1]
    load = ["load", "counter", "--clients", 2, "--seconds", 0.5, "--port", port, "--json"]
    load += ["--dtls", "--ca-file", tmp_path / "cert.pem"]
    played = moontick(*load, "--host", "localhost")
    assert played.returncode == 0, played.stderr
    assert not json.loads(played.stdout)["errors"]
    refused = moontick(*load, "--host", "127.0.0.1")
    assert refused.returncode != 0
    assert "for another name" in refused.stdout + refused.stderr


def test_dtls_needs_a_certificate(modes):
    result = moontick("run", modes, "--in-memory", "--dtls-port", 0)
    assert result.returncode != 0
    assert "give tls-cert and tls-key" in result.stderr


def test_quiet_clients_stay_and_stalled_ones_go(start, modes):
    server = start(modes, "--limit", "idle_ms=1000")
    stalled = []
    for transport in TRANSPORTS:
        client = server.player("stalled", transport, snapshots="delta").create("counter")
        client.send_bytes(b"\x92\x02\xc4\x03\0\0\0")  # a compact input, which acknowledges nothing
        stalled.append(client)
    quiet = [server.connect(each) for each in TRANSPORTS]
    for client in quiet:  # while one waited for its room, the others would answer no ping
        client.send("hello", version=1, name="quiet")
        client.send("create_room", mode="counter")

    def listen():
        for client in quiet:
            while client.receive(0):
                pass

    until(lambda: listen() or all("joined" in dict(each.history) for each in quiet), "their rooms")
    began = time.monotonic()

    def only_the_quiet_are_left():
        listen()
        present = [each["name"] for each in server.api("GET", "players")["players"]]
        assert present.count("quiet") == len(quiet)
        return len(present) == len(quiet) and time.monotonic() > began + 2.5

    until(only_the_quiet_are_left, "the stalled clients to go", timeout=8)
    server.player("back", key=stalled[0].key).wait_joined()
