"""https and wss, against a certificate made for the test, with a WebSocket client that isn't ours."""

import asyncio
import datetime
import http.client
import socket
import ssl

import msgpack
import pytest
import websockets
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from harness import TIMEOUT, write


@pytest.fixture
def secure(start, modes, tmp_path):
    """A server with TLS, and a client's context that trusts it."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "localhost")])
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    pem = serialization.Encoding.PEM
    certificate = write(tmp_path / "cert.pem", builder.sign(key, hashes.SHA256()).public_bytes(pem))
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    server = start(
        modes, "--tls-cert", certificate, "--tls-key", write(tmp_path / "key.pem", secret)
    )
    return server, ssl.create_default_context(cafile=certificate)


def test_https_works_and_plain_http_is_turned_away(secure):
    server, context = secure
    with socket.create_connection(("127.0.0.1", server.http_port), TIMEOUT) as plain:
        plain.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
        try:
            assert b"200" not in plain.recv(100)
        except ConnectionResetError:
            pass
    for path in ("/healthz", "/"):
        https = http.client.HTTPSConnection("localhost", server.http_port, context=context)
        https.request("GET", path)
        response = https.getresponse()
        assert response.status == 200
        assert response.read()


def test_a_player_on_wss_shares_a_room_with_one_on_enet(secure):
    server, context = secure
    room = server.player("udp", "enet").create("counter").room

    async def play():
        async with websockets.connect(f"wss://localhost:{server.http_port}/ws", ssl=context) as ws:
            await ws.send(msgpack.packb(["hello", {"version": 1, "name": "wss"}]))
            await ws.send(msgpack.packb(["join_room", {"room": room, "padding": "x" * 15000}]))
            while (message := msgpack.unpackb(await ws.recv()))[0] != "snapshot":
                pass
            return [player["name"] for player in message[1]["players"]]

    assert asyncio.run(asyncio.wait_for(play(), TIMEOUT)) == ["udp", "wss"]
