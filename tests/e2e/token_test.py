"""Signing in with tokens that PyJWT made."""

import base64
import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from harness import moontick, write

SECRET = "a secret of the studio's backend, long enough"
PRIVATE_KEY = Ed25519PrivateKey.generate()
PEM = PRIVATE_KEY.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
RAW = PRIVATE_KEY.public_key().public_bytes(Encoding.Raw, PublicFormat.Raw)


def token(key=SECRET, algorithm="HS256", headers=None, **claims):
    """A claim of None is left out."""
    claims = {"sub": "ann", "exp": int(time.time()) + 600, **claims}
    claims = {name: value for name, value in claims.items() if value is not None}
    return jwt.encode(claims, key, algorithm, headers)


def refusal(server, **hello):
    client = server.connect()
    client.send("hello", version=1, name="player", **hello)
    error = client.expect("error")
    assert error["code"] == "bad_token"
    return error["message"]


def test_a_subject_is_one_player_across_restarts(start, modes, tmp_path):
    command = [modes, "--jwt-secret", SECRET, "--data", tmp_path / "data"]
    server = start(*command)
    ann = server.player("impostor", token=token(name="Zoë")).create("counter")
    assert server.eval(ann.room, "room:players()[1].name").strip('"') == "Zoë"
    assert server.api("GET", f"players/{ann.id}/data")["subject"] == "ann"
    assert len({ann.id, server.player(token=token(sub="bob")).id, server.player().id}) == 3
    server.stop()
    again = start(*command).player(token=token()).wait_joined()
    assert (again.id, again.room) == (ann.id, ann.room)


def test_a_token_for_something_else_or_for_ever_is_refused(start, modes):
    server = start(modes, "--jwt-secret", SECRET)
    assert "jwt-audience" in refusal(server, token=token(aud="password-reset"))
    assert "milliseconds" in refusal(server, token=token(exp=int(time.time() - 600) * 1000))


def test_each_bad_token_is_told_what_is_wrong(start, modes):
    server = start(
        modes, "--jwt-secret", SECRET, "--no-guests", "--jwt-issuer", "us", "--jwt-audience", "game"
    )

    def ours(*arguments, **claims):
        return token(*arguments, **{"iss": "us", "aud": "game", **claims})

    header, _, signature = ours().split(".")
    cases = {
        ours(exp=int(time.time()) - 1): "expired",
        ours(exp=None): "expiry",
        ours(exp="never"): "expiry",
        ours(nbf=int(time.time()) + 3600): "not valid yet",
        ours(sub=None): "subject",
        ours(sub="x" * 256): "subject",
        ours(iss="them"): "issuer",
        ours(aud=["shop"]): "audience",
        ours(SECRET + "!"): "signature",
        f"{header}.{ours(sub='bob').split('.')[1]}.{signature}": "signature",
        ours()[:-4]: "signature",
        ours(None, "none"): "HS256",
        ours(SECRET, "HS512"): "HS256",
        ours(PRIVATE_KEY, "EdDSA"): "HS256",
        ours(SECRET, "HS256", {"crit": ["zip"]}): "crit",
        "not a token": "not a JWT",
        "..": "not a JWT",
    }
    for bad, reason in cases.items():
        assert reason in refusal(server, token=bad)
    assert "no guests" in refusal(server)
    assert server.player(token=ours(aud=["shop", "game"])).id


@pytest.mark.parametrize("form", ["file", "hex", "base64", "base64url"])
def test_a_public_key_accepts_eddsa_only(start, modes, tmp_path, form):
    key = {
        "file": write(tmp_path / "key.pem", b"\xef\xbb\xbf" + PEM.replace(b"\n", b"\r\n")),
        "hex": RAW.hex(),
        "base64": base64.b64encode(RAW).decode(),
        "base64url": base64.urlsafe_b64encode(RAW).decode().rstrip("="),
    }[form]
    server = start(modes, f"--jwt-public-key={key}")
    assert server.player(token=token(PRIVATE_KEY, "EdDSA")).id
    assert "signature" in refusal(server, token=token(Ed25519PrivateKey.generate(), "EdDSA"))
    assert "EdDSA" in refusal(server, token=token(RAW, "HS256"))


@pytest.mark.parametrize(
    ("flag", "reason"), [("--jwt-secret", "32 bytes"), ("--jwt-public-key", "Ed25519")]
)
def test_a_key_that_cannot_do_the_job_stops_the_server(modes, flag, reason):
    result = moontick("run", modes, "--port", 0, "--http-port", 0, flag, "hunter2")
    assert result.returncode != 0
    assert reason in result.stderr
