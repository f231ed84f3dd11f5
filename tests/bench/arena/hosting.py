"""Servers for the modes of ../scale."""

import contextlib
import json
import tempfile
import time

import trial

MODES = trial.HERE.parent / "scale"


@contextlib.contextmanager
def serving(options, *arguments):
    """A server that stores checkpoints, and may use both cores."""
    with (
        tempfile.TemporaryDirectory() as data,
        trial.moontick(options.build, *arguments, "--data", data, cores=trial.CORES) as server,
    ):
        yield server


def open_room(server, mode, **settings):
    reply = json.loads(server.request("/api/rooms", json.dumps({"mode": mode, **settings})))
    if "room" not in reply:
        raise trial.TrialError(f"no room of {mode} opened: {reply}")
    return reply["room"]


def shares_of_core(servers, seconds):
    """Over the same seconds, so that a shared machine's drift is the same for all."""
    before, clock = [server.cpu_seconds() for server in servers], time.monotonic()
    time.sleep(seconds)
    took = time.monotonic() - clock
    return [(each.cpu_seconds() - cpu) / took for each, cpu in zip(servers, before, strict=True)]
