"""One visit to the mode `hills`, which each client library makes in its own language.

The client logs in with a token while it holds a guest's key. It joins and prints how many heights
came, sends a note and leaves in the same frame, joins again and asks to be kicked. When it has
closed for good, it prints its key.
"""

import subprocess
import threading
import time

import jwt
from engines import HERE
from harness import TIMEOUT

SECRET = "a secret of the studio's backend, long enough"


def visit(start, command, **options):
    """`command(server, key, token)` gives the client's command line."""
    server = start(HERE / "hills", "--jwt-secret", SECRET, "--limit", "load_cpu_ms=20000")
    key = server.player().key
    token = jwt.encode({"sub": "ann", "exp": int(time.time()) + 600}, SECRET, "HS256")
    words = list(map(str, command(server, key, token)))
    lines = []
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, **options) as client:
        watchdog = threading.Timer(2 * TIMEOUT, client.kill)
        watchdog.start()
        for line in client.stdout:
            what, _, detail = line.strip().partition(" ")
            if what == "kick":
                server.api("POST", f"players/{detail}/kick")
            else:
                lines.append(line.strip())
        watchdog.cancel()
    assert lines == [f"heights {513 * 513}", f"closed {key}"]
    assert "noted goodbye" in server.log
    return server
