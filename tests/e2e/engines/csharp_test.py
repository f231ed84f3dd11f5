"""examples/csharp with generated packets, built as Unity would and run against a server."""

import contextlib
import os
import select
import shutil
import socket
import subprocess
import threading
from pathlib import Path

import pytest
from engines import ANSWER, ECHO, HERE, generate, needs, run
from harness import BINARY, ROOT, TIMEOUT, write
from travellers import write_world
from visit import visit

pytestmark = needs("dotnet")


class Relay:
    """Carries one loopback connection at a time to a port, and can cut it."""

    def __init__(self, target):
        self.target = target
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.near = None
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        while True:
            self.near, _ = self.listener.accept()
            with (
                contextlib.suppress(OSError),
                self.near,
                socket.create_connection(("127.0.0.1", self.target)) as far,
            ):
                self.carry({self.near: far, far: self.near})

    def carry(self, other):
        while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
            other[ready].sendall(data)

    def cut(self):
        self.near.shutdown(socket.SHUT_RDWR)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """The demo, with Exchange.cs as a second way in."""
    home = tmp_path_factory.mktemp("csharp")
    ignore = shutil.ignore_patterns("bin", "obj")
    folder = shutil.copytree(ROOT / "examples" / "csharp", home / "example", ignore=ignore)
    generate(folder / "Moontick", "cs", "cs")
    for name in ("Board.cs", "Exchange.cs", "Hop.cs", "Predict.cs", "Travel.cs", "Visit.cs"):
        shutil.copy(HERE / name, folder / "Demo")
    entry = "<PropertyGroup><StartupObject>Exchange</StartupObject></PropertyGroup>"
    write(folder / "Demo" / "Directory.Build.props", f"<Project>{entry}</Project>")
    quiet = {
        "DOTNET_CLI_HOME": str(home),
        "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
        "DOTNET_GENERATE_ASPNET_CERTIFICATE": "0",
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        "DOTNET_TC_CallCounting": "0",  # the compiler runs too briefly to gain from optimizing itself
    }
    options = (
        "--disable-build-servers",
        "-p:RunAnalyzers=false",
        f"-p:MoontickCore={Path(BINARY).parent}",
    )
    run("dotnet", "build", folder / "Demo", *options, env=os.environ | quiet)
    return ["dotnet", folder / "Demo" / "bin" / "Debug" / "net8.0" / "Demo.dll"]


@pytest.mark.parametrize("scheme", ["tcp", "ws"])
def test_lobby_packets_snapshots_and_resume(program, start, scheme):
    server = start(ECHO)
    relay = Relay(server.tcp_port if scheme == "tcp" else server.http_port)
    command = [*program, f"{scheme}://127.0.0.1:{relay.port}/ws"]
    lines = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as client:
        watchdog = threading.Timer(TIMEOUT, client.kill)
        watchdog.start()
        for line in client.stdout:
            lines.append(line.strip())
            if lines[-1] == "cut":
                relay.cut()
        watchdog.cancel()
    assert lines == ["no_such_room", "den True", ANSWER, "top True 9", "cut", "resumed True"]
    assert client.returncode == 0


def test_its_own_avatar_is_predicted_and_another_interpolated(program, start):
    address = f"ws://127.0.0.1:{start(ECHO, '--lag', '300').http_port}/ws"
    lines = run(*program, "predict", address).splitlines()
    assert lines == ["ahead at 10", "between, with gold False", "agreed, pawn of Ada"]


def test_a_lua_mover_is_predicted_with_its_field_and_its_event(program, start):
    address = f"tcp://127.0.0.1:{start(HERE / 'hopper', '--lag', '300').tcp_port}"
    lines = run(*program, "hop", address).splitlines()
    assert lines == ["mt.map", "hero.jumped hop 1: 1 drawn, 2 confirmed"]


def test_a_screen_is_read_and_its_button_pressed(program, start):
    address = f"tcp://127.0.0.1:{start(HERE / 'board').tcp_port}"
    assert run(*program, "board", address).splitlines() == ["2", "none"]


def test_it_follows_travel(program, start, tmp_path):
    address = f"tcp://127.0.0.1:{start(write_world(tmp_path / 'world')).tcp_port}"
    assert run(*program, "travel", address).splitlines() == ["travel to Cave", "Playing True"]


def test_the_demo_walks(program, start):
    lines = run(*program, "demo", f"tcp://127.0.0.1:{start(ECHO).tcp_port}", "echo", 1).splitlines()
    assert lines[0] == "modes: echo"
    assert lines[2] == "at 0.0, 0.0 among 1 entities"
    assert lines[3] != lines[2]


@pytest.mark.parametrize("scheme", ["tcp", "ws"])
def test_a_large_map_a_last_packet_a_kick_and_a_key(program, start, scheme):
    def command(server, key, token):
        port = server.tcp_port if scheme == "tcp" else server.http_port
        return [*program, "visit", f"{scheme}://127.0.0.1:{port}/ws", key, token]

    visit(start, command).wait_log("noted last words")
