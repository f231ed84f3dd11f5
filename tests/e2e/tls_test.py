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
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from harness import TIMEOUT, TOKEN, moontick, until, write


def issue(folder, host, key=None):
    """Writes a new cert.pem and key.pem, and returns the flags for them."""
    key = key or ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, host)])
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), False)
    pem = serialization.Encoding.PEM
    certificate = write(folder / "cert.pem", builder.sign(key, hashes.SHA256()).public_bytes(pem))
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return "--tls-cert", certificate, "--tls-key", write(folder / "key.pem", secret)


@pytest.fixture
def secure(start, modes, tmp_path):
    """A server with TLS, and a client's context that trusts it."""
    server = start(modes, *issue(tmp_path, "localhost"))
    return server, ssl.create_default_context(cafile=tmp_path / "cert.pem")


def test_a_renewed_certificate_is_served_and_half_of_one_is_not(secure, tmp_path):
    server, _ = secure

    def served():
        return ssl.get_server_certificate(("127.0.0.1", server.http_port))

    first = served()
    issue(tmp_path / "next", "localhost")
    (tmp_path / "next/cert.pem").replace(tmp_path / "cert.pem")
    until(lambda: served() and "the last good pair goes on" in server.log)
    assert served() == first
    (tmp_path / "next/key.pem").replace(tmp_path / "key.pem")
    until(lambda: served() == (tmp_path / "cert.pem").read_text())


def test_a_renewal_may_bring_another_kind_of_key(secure, tmp_path):
    server, _ = secure
    for key in (rsa.generate_private_key(65537, 2048), ec.generate_private_key(ec.SECP256R1())):
        issue(tmp_path, "localhost", key)
        until(
            lambda: (
                ssl.get_server_certificate(("127.0.0.1", server.http_port))
                == (tmp_path / "cert.pem").read_text()
            ),
            "the renewed certificate",
        )


@pytest.mark.parametrize("host", ["game.example.com", "*.example.com"])
def test_ctl_verifies_the_certificate_of_its_configuration(start, modes, tmp_path, host):
    server = start(modes, *issue(tmp_path, host))
    lines = f"http-port = {server.http_port}\nadmin-token = {TOKEN}\ntls-cert = cert.pem\n"
    status = moontick("ctl", "status", "--config", write(tmp_path / "moontick.conf", lines))
    assert status.returncode == 0, status.stderr

    issue(tmp_path / "other", host)
    impostor = moontick("ctl", "status", "--config", write(tmp_path / "other/moontick.conf", lines))
    assert impostor.returncode == 1
    assert "certificate" in impostor.stderr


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
