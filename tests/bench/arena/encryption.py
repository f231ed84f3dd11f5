"""What DTLS costs the server. The players are `moontick load`, whose client speaks both."""

import contextlib
import json
import socket
import ssl
import statistics
import subprocess
import tempfile
import time
from http.client import HTTPSConnection

import trial

PLAYERS = 512


def cpu_us(options, folder, encrypted):
    """For each player and tick, once all have joined."""
    certificate, key = f"{folder}/cert.pem", f"{folder}/key.pem"
    port = trial.free_port(socket.SOCK_DGRAM)
    flags = ["--dtls-port", port, "--tls-cert", certificate, "--tls-key", key]
    with trial.moontick(options.build, *flags) as server:
        command = [options.build / "moontick", "load", "arena", "--host", "localhost"]
        command += ["--clients", PLAYERS, "--decode", 0, "--seconds", 600]
        command += ["--port", port if encrypted else server.ports["enet"]]
        command += ["--dtls", "--ca-file", certificate] if encrypted else []
        with trial.running(
            command, trial.PLAYER_CORE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as players:
            deadline = time.monotonic() + 60
            while playing(server, certificate) < PLAYERS and time.monotonic() < deadline:
                time.sleep(0.5)
            time.sleep(1)  # for the last to join
            cpu, clock = server.cpu_seconds(), time.monotonic()
            time.sleep(options.seconds)
            share = (server.cpu_seconds() - cpu) / (time.monotonic() - clock)
            present = playing(server, certificate)
            if players.poll() is not None or present != PLAYERS:
                raise trial.TrialError(f"only {present} of {PLAYERS} players were connected")
    result = share / PLAYERS / trial.TICK_RATE * 1e6
    print(f"  {'DTLS' if encrypted else 'plain ENet':<21}{result:6.2f} us", flush=True)
    return result


def playing(server, certificate):
    trusting = ssl.create_default_context(cafile=certificate)
    https = HTTPSConnection("localhost", server.ports["websocket"], timeout=30, context=trusting)
    with contextlib.closing(https):
        https.request("GET", "/api/server", headers={"Authorization": f"Bearer {trial.TOKEN}"})
        return json.load(https.getresponse())["players"]


def dtls(options):
    """512 players on plain ENet, and inside DTLS"""
    with tempfile.TemporaryDirectory() as folder:
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        command += " -subj /CN=localhost -keyout key.pem -out cert.pem"
        subprocess.run(command.split(), cwd=folder, capture_output=True, check=True)
        ratios = [
            cpu_us(options, folder, True) / cpu_us(options, folder, False)
            for _ in range(options.rounds)
        ]
    return {"dtls_cpu_over_enet": statistics.median(ratios)}
