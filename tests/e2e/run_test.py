"""Starting and stopping `moontick run`, its flags and its config file."""

import re
import signal
import time

import pytest
from harness import ROOT, moontick, until, write

FREE_PORTS = ("--port", 0, "--http-port", 0)


def failure(*arguments, status):
    result = moontick("run", *FREE_PORTS, *arguments)
    assert (result.returncode, len(result.stderr.splitlines())) == (status, 1), result.stderr
    return result.stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_cleanly_in_mid_match(start, modes, how):
    server = start(modes, "--bots", 2)
    clients = [server.player(transport=each).join(mode="counter") for each in ("enet", "tcp")]
    assert server.stop(how) == 0
    for client in clients:
        client.wait_closed()


def test_with_no_folder_it_serves_the_bundled_modes(start):
    assert start().player().rooms()["modes"] == [
        "blindspot",
        "climb",
        "delve",
        "football",
        "island",
        "kings",
        "movement",
        "space",
    ]


def test_a_scripts_folder_with_no_library_and_no_games_is_pointed_out(start, tmp_path):
    own = write(tmp_path / "own" / "plain" / "init.lua", "game.mode {}").parents[1]
    assert f"{own}: no modes in its game/" in failure("--scripts", own, status=1)
    assert f"{own}: no modes in its game/" in moontick("test", "--scripts", own).stderr
    start(own, "--scripts", own).wait_log("has neither lib/ nor game/")


def test_what_keeps_it_from_starting_gets_one_line(server, modes, tmp_path):
    assert str(server.port) in failure(modes, "--port", server.port, status=1)
    assert "in use" in failure(modes, "--http-port", server.http_port, status=1)
    assert "nowhere" in failure(tmp_path / "nowhere", status=1)
    broken = write(tmp_path / "broken" / "init.lua", "\ngame.mode { titel = 1 }")
    for scripts in (tmp_path / "nowhere", broken):
        assert f"{scripts}: no such folder" in failure(modes, "--scripts", scripts, status=1)
    assert "init.lua:2:" in failure(broken.parent, status=1)
    assert "stride" in failure(modes, "--set", "counter.stride=1", status=1)
    assert "65535" in failure(modes, "--port", 70000, status=2)
    assert 'did you mean "rooms"' in failure(modes, "--limit", "roms=1", status=2)
    assert "tls-key" in failure(modes, "--tls-cert", "cert.pem", status=2)
    assert "jwt-secret" in failure(modes, "--no-guests", status=2)


CONFIG = """\
# Paths are relative to this file.
folder = modes
record = "my tapés"   # a comment
admin_token = ab#cd
watch = false
threads = 3

[limits]
message_bytes = 1 KiB
rooms = 7

[settings]
counter.step = 9
"""


@pytest.mark.parametrize(
    "content",
    [CONFIG, "\ufeff" + CONFIG.replace("\n", "\r\n"), CONFIG.replace(" = ", "\t=").rstrip()],
    ids=["plain", "windows", "cramped"],
)
@pytest.mark.usefixtures("modes")
def test_a_config_file_sets_options_and_flags_win(start, tmp_path, content):
    path = write(tmp_path / "server.conf", content)
    server = start("--config", path, "--limit", "rooms=8", token="ab#cd")
    status = server.api("GET", "server")
    assert (status["watch"], status["threads"]) == (False, 3)
    assert (status["limits"]["message_bytes"], status["limits"]["rooms"]) == (1024, 8)
    client = server.player().join(mode="counter")
    client.send("add")
    assert client.expect("added")["score"] == 9
    assert (tmp_path / "my tapés").is_dir()
    assert (
        moontick("ctl", "rooms", "--config", path, "--http-port", server.http_port).returncode == 0
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\nprot = 1", '2: unknown option "prot"; did you mean "port"'),
        ("port = seven", "1: port must be a whole number"),
        ("port = 1\nport = 2", "2: port is set twice"),
        ("http-port = 1\nhttp_port = 2", "2: http_port is set twice"),
        ("watch = maybe", "1: watch must be true or false"),
        ("rooms = 1", "1: rooms is a limit; put it under [limits]"),
        ("[limits]\nport = 1", "2: port is no limit"),
        ("[limits]\nrooms = -1", "2: rooms must be a whole number"),
        ("[limit]", "1: unknown section"),
        ('host = "open', "1: the quote is never closed"),
        ("host = \u201cx\u201d", "1: these are curly quotes"),
        ("port: 1", "1: expected name = value"),
        ("\n\nlog-level = loud", "3: log-level must be"),
        ("port = 1".encode("utf-16"), "1: this looks like UTF-16"),
        ("data = é".encode("latin-1"), "1: this line is not UTF-8"),
    ],
)
def test_a_mistake_in_a_config_file_names_its_line(tmp_path, content, message):
    path = write(tmp_path / "server.conf", content)
    assert f"{path}:{message}" in failure("--config", path, status=2)


def test_a_wrong_setting_in_a_config_file_names_its_line(modes, tmp_path):
    path = write(tmp_path / "server.conf", "[settings]\n\ncounter.step = 0")
    assert f"{path}:3: " in failure(modes, "--config", path, status=1)


def test_the_manual_lists_every_flag_and_limit_with_its_default(server):
    manual = (ROOT / "docs" / "configuration.md").read_text()
    flags = re.findall(r"^ +--([\w-]+)", moontick("run", "--help").stdout, re.MULTILINE)
    assert len(flags) > 30
    assert [flag for flag in flags if not re.search(f"`(--)?{flag}[ `]", manual)] == []
    units = {"": 1, "KiB": 1 << 10, "MiB": 1 << 20}
    rows = re.findall(
        r"^\| `(\w+)` \| ([\d,]+) ?(\w*) \|", manual.split("## Limits")[1], re.MULTILINE
    )
    listed = {name: int(number.replace(",", "")) * units[unit] for name, number, unit in rows}
    assert listed == server.api("GET", "server")["limits"]


def test_lag_is_added_to_the_round_trip(start, modes):
    client = start(modes, "--lag", 200, "--jitter", 20, "--loss", 5).player()
    began = time.monotonic()
    client.send("mt.ping")
    client.expect("mt.pong")
    assert time.monotonic() - began >= 0.17


def test_a_late_room_catches_up_three_ticks_and_counts_the_rest(server):
    client = server.player().join(mode="counter")
    with server.suspended():
        wake_at = time.monotonic() + 0.5
        until(lambda: time.monotonic() > wake_at)
    until(lambda: server.api("GET", f"rooms/{client.room}")["skipped"] >= 20, "ticks to be skipped")
