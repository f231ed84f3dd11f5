"""Tokens as hosted identity providers issue them: RS256 and ES256, from a key set that changes."""

import base64
import http.server
import json
import threading

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from harness import moontick, until, write
from token_test import refusal, token

KEYS = {
    "RS256": rsa.generate_private_key(65537, 2048),
    "ES256": ec.generate_private_key(ec.SECP256R1()),
    "EdDSA": ed25519.Ed25519PrivateKey.generate(),
}


def encoded(value, size=None):
    data = value if isinstance(value, bytes) else value.to_bytes(size, "big")
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def jwk(algorithm):
    public = KEYS[algorithm].public_key()
    if algorithm == "EdDSA":
        raw = public.public_bytes(Encoding.Raw, PublicFormat.Raw)
        fields = {"kty": "OKP", "crv": "Ed25519", "x": encoded(raw)}
    elif algorithm == "ES256":
        x, y = public.public_numbers().x, public.public_numbers().y
        fields = {"kty": "EC", "crv": "P-256", "x": encoded(x, 32), "y": encoded(y, 32)}
    else:
        fields = {"kty": "RSA", "n": encoded(public.public_numbers().n, 256), "e": "AQAB"}
    return {**fields, "kid": f"key {algorithm}", "use": "sig", "alg": algorithm}


def key_set(*algorithms):
    return json.dumps({"keys": [{"kty": "oct", "k": "c2VjcmV0"}, *map(jwk, algorithms)]})


def signed(algorithm, kid=None):
    return token(KEYS[algorithm], algorithm, {"kid": kid or f"key {algorithm}"})


@pytest.fixture
def provider():
    """Serves `provider.text` on loopback, or 503 while that is None."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(200 if server.text else 503)
            self.end_headers()
            self.wfile.write((server.text or "").encode())

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    server.text, server.requests = None, 0
    server.url = f"http://127.0.0.1:{server.server_port}/jwks.json"
    threading.Thread(target=server.serve_forever, args=(0.05,)).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("algorithm", ["RS256", "ES256"])
def test_one_public_key(start, modes, tmp_path, algorithm):
    public = KEYS[algorithm].public_key()
    pem = public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    server = start(modes, "--jwt-public-key", write(tmp_path / "key.pem", pem))
    assert server.player(token=signed(algorithm)).id
    assert f"signed with {algorithm}" in refusal(server, token=token())
    forged = signed(algorithm).rsplit(".", 1)[0] + "." + encoded(bytes(64))
    assert "signature is wrong" in refusal(server, token=forged)


def test_a_file_of_keys_is_read_again_when_it_changes(start, modes, tmp_path):
    keys = write(tmp_path / "clés.json", "\ufeff" + key_set("RS256", "EdDSA"))
    server = start(modes, "--jwt-keys", keys)
    ann = server.player(token=signed("RS256")).id
    assert server.player(token=signed("EdDSA")).id == ann
    assert "signed with RS256" in refusal(server, token=signed("EdDSA", "key RS256"))
    assert "(kid)" in refusal(server, token=signed("ES256"))

    write(keys, key_set("ES256"))
    assert server.player(token=signed("ES256")).id == ann
    assert "(kid)" in refusal(server, token=signed("RS256"))


def test_a_provider_may_be_away_and_may_rotate(start, modes, provider):
    server = start(modes, "--jwt-keys", provider.url)
    server.wait_log("status 503")
    early = server.connect()
    assert early.refused("hello", version=1, token=signed("RS256")) == "unavailable"

    provider.text = key_set("RS256")
    ann = early.hello(token=signed("RS256")).id
    provider.text, before = key_set("RS256", "ES256"), provider.requests
    crowd = [server.connect() for _ in range(20)]
    for client in crowd:
        client.send("hello", version=1, token=signed("EdDSA"))
    assert server.player(token=signed("ES256")).id == ann
    assert {client.expect("error")["code"] for client in crowd} == {"bad_token"}
    assert provider.requests - before <= 2

    provider.text = None
    server.connect().send("hello", version=1, token=signed("EdDSA"))
    until(lambda: server.log.count("status 503") == 2)
    assert server.player(token=signed("ES256")).id == ann


def test_keys_that_would_be_unsafe_or_useless_stop_the_start(modes, tmp_path):
    def failure(*flags):
        result = moontick("run", modes, "--in-memory", "--port", 0, "--http-port", 0, *flags)
        assert result.returncode != 0
        return result.stderr

    assert "https" in failure("--jwt-keys", "http://login.invalid/jwks.json")
    assert "have none" in failure("--jwt-keys", write(tmp_path / "keys.json", key_set()))
    weak = rsa.generate_private_key(65537, 1024).public_key()
    pem = weak.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    assert "2048 bits" in failure("--jwt-public-key", write(tmp_path / "weak.pem", pem))
