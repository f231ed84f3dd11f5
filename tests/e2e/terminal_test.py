"""A server whose terminal closes, or whose output nobody reads."""

import contextlib
import fcntl
import json
import os
import pty
import re
import signal
import subprocess
import termios

import pytest
from harness import BINARY, TIMEOUT, TOKEN, Server, moontick, reserve_port, until, write

LINES = 400  # for each `talk`; they are long, so a few fill the pipe and the queue behind it
TALKER = f"""\
game.mode {{}}
game.packet("talk", {{ from = "client" }})
game.packet("talked", {{ from = "server", fields = {{ count = "u32" }} }})
game.on_packet("talk", function(player)
  local state = room.state
  for _ = 1, {LINES} do
    state.count = (state.count or 0) + 1
    print("line " .. state.count .. " " .. ("x"):rep(900))
  end
  player:send("talked", {{ count = state.count }})
end)
"""


@pytest.fixture
def talker(tmp_path):
    return write(tmp_path / "talker" / "init.lua", TALKER).parent


class Unheard(Server):
    """A server whose output goes where the test says, so its ports are chosen beforehand."""

    def __init__(self, *arguments, **options):
        self.token, self.clients, self.port = TOKEN, [], -1
        self.reservations = [reserve_port(), reserve_port()]
        self.http_port, self.tcp_port = (each.getsockname()[1] for each in self.reservations)
        self.url = f"http://127.0.0.1:{self.http_port}"
        command = [BINARY, "run", "--port", self.port, "--admin-token", TOKEN, *arguments]
        command += ["--limit", "log_lines_per_second=1000000", "--limit", "tick_cpu_ms=5000"]
        command += ["--http-port", self.http_port, "--tcp-port", self.tcp_port]
        self.process = subprocess.Popen(list(map(str, command)), **options)

    def is_healthy(self):
        with contextlib.suppress(OSError):
            return self.http("GET", "/healthz")[0] == 200

    def __enter__(self):
        until(self.is_healthy, "the server to start")
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)
        for each in self.clients + self.reservations:
            each.close()


@pytest.fixture
def full_pipe():
    """The two ends of a pipe that has no room left."""
    reading, writing = os.pipe()
    os.write(writing, b"\n" * fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ))
    with open(reading, "rb", buffering=0) as reader, open(writing, "wb", buffering=0) as writer:
        yield reader, writer


def talk(client):
    client.send("talk")
    return client.expect("talked")["count"]


def talk_until_lines_drop(server, client):
    while server.metric("log_lines_dropped_total") == 0:
        assert talk(client) < 100 * LINES
    return talk(client)


def resumed_count(start, talker, data, client):
    return talk(start(talker, "--data", data).player(key=client.key).wait_joined())


def test_a_closed_terminal_saves_and_stops_it(start, talker, tmp_path):
    window, terminal = pty.openpty()
    with Unheard(
        *(talker, "--data", tmp_path / "data"),
        **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    ) as server:
        os.close(terminal)
        client = server.player().join(mode="talker")
        assert talk(client) == LINES
        os.close(window)
        # The shell that ran it passes on a SIGHUP of its own, at any moment of the stop.
        until(
            lambda: server.process.send_signal(signal.SIGHUP) or server.process.poll() is not None
        )
        assert server.process.returncode == 0
    assert resumed_count(start, talker, tmp_path / "data", client) == 2 * LINES


def test_under_nohup_it_plays_on(start, talker):
    server = start(talker, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    server.process.send_signal(signal.SIGHUP)
    client = server.player().join(mode="talker")
    assert [talk(client), talk(client)] == [LINES, 2 * LINES]
    assert server.http("GET", "/healthz")[0] == 200


def test_output_that_nobody_reads_holds_up_nothing(start, talker, tmp_path, full_pipe):
    _, pipe = full_pipe
    with Unheard(talker, "--data", tmp_path / "data", stdout=pipe, stderr=pipe) as server:
        client = server.player().join(mode="talker")
        count = talk_until_lines_drop(server, client)
        assert server.is_healthy()
        assert server.stop() == 0
    assert resumed_count(start, talker, tmp_path / "data", client) == count + LINES


def test_nor_does_it_hold_up_a_start_that_fails(tmp_path, full_pipe):
    command = [BINARY, "run", tmp_path / "nowhere", "--in-memory"]
    assert subprocess.call(command, stderr=full_pipe[1], timeout=TIMEOUT) == 1


@pytest.mark.parametrize("blocking", [True, False])
def test_once_it_is_read_again_the_log_says_how_much_is_missing(talker, full_pipe, blocking):
    reader, pipe = full_pipe
    os.set_blocking(pipe.fileno(), blocking)
    os.set_blocking(reader.fileno(), False)
    flags = ("--in-memory", "--log-json")
    with Unheard(talker, *flags, stdout=subprocess.DEVNULL, stderr=pipe) as server:
        client = server.player().join(mode="talker")
        count = talk_until_lines_drop(server, client)
        log = bytearray()

        def has_read(pattern):
            while more := reader.read(1 << 16):
                log.extend(more)
            return re.search(pattern, log[-4096:])

        until(lambda: has_read(rb"lines were dropped.*\n"), "the count of dropped lines")
        assert talk(client) == count + LINES
        until(lambda: has_read(b"line %d x.*\n" % (count + LINES)), "the log to go on")
        messages = [json.loads(line)["message"] for line in log.splitlines() if line]
        heard = sum(message.startswith("line ") for message in messages)
        (gap,) = [int(message.split()[0]) for message in messages if "were dropped" in message]
        assert gap == server.metric("log_lines_dropped_total") == count + LINES - heard


def test_a_reader_that_has_gone_costs_only_the_lines(talker, full_pipe):
    reader, pipe = full_pipe
    reader.close()
    with Unheard(talker, "--in-memory", stdout=pipe, stderr=pipe) as server:
        talk_until_lines_drop(server, server.player().join(mode="talker"))
        assert server.stop() == 0


def test_a_tool_waits_for_its_reader_and_loses_no_line(tmp_path):
    code = 'game.mode {} game.on("tick", function() for _ = 1, 3 do print(("x"):rep(900)) end end)'
    mode = write(tmp_path / "chatty" / "init.lua", code).parent
    result = moontick("sim", mode, "--bots", 0, "--ticks", 2000, "--log")
    assert (result.stdout + result.stderr).count("x" * 900) == 3 * 2000
