"""examples/listen_server: a program that hosts `kings` and plays it."""

import re
import subprocess
from pathlib import Path

from harness import BINARY, ROOT, TIMEOUT, EnetClient, until


class Program:
    def __init__(self, output):
        self.output = output
        command = [Path(BINARY).with_name("listen_server"), ROOT / "scripts", "127.0.0.1", "0"]
        with open(output, "wb") as file:
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=file, stderr=file, bufsize=0
            )

    def type(self, line):
        self.process.stdin.write(f"{line}\n".encode())

    def shows(self, pattern):
        return until(lambda: re.search(pattern, self.output.read_text()), pattern)


def test_a_host_plays_with_those_who_join_and_stops_cleanly(tmp_path):
    host, friend = Program(tmp_path / "host"), Program(tmp_path / "friend")
    try:
        host.type("create")
        port = int(host.shows(r"Listening on 127.0.0.1, port (\d+)")[1])
        host.shows("You are in")
        friend.type(f"join 127.0.0.1:{port}")
        friend.shows("You are in")
        stranger = EnetClient(port).hello("stranger").join(mode="kings")
        assert len(stranger.snapshot()["players"]) == 3

        host.type('say "welcome"')
        assert stranger.expect("said")["text"] == '"welcome"'
        friend.shows(': "welcome"')
        host.type("look")
        host.shows("king at")

        for program in (friend, host):
            program.type("quit")
            assert program.process.wait(TIMEOUT) == 0, program.output.read_text()
    finally:
        host.process.kill()
        friend.process.kill()
