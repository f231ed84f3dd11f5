"""The C client, as a program of its own against a server."""

from pathlib import Path

import pytest
from harness import BINARY
from visit import visit


@pytest.mark.parametrize("transport", ["enet", "tcp"])
def test_a_large_map_a_last_packet_a_kick_and_a_key(start, transport):
    def command(server, key, token):
        port = server.port if transport == "enet" else server.tcp_port
        return [Path(BINARY).parent / "hills_visit", transport, port, key, token]

    visit(start, command).wait_log("noted last words")
