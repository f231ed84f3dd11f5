"""A client that stores whatever `welcome` says never loses its key."""

import time

import jwt

SECRET = "a secret of the studio's backend, long enough"


def test_a_key_outlasts_a_visit_to_the_wrong_store(start, modes, tmp_path):
    right = start(modes, "--data", tmp_path / "right")
    right.player("first")
    ann = right.player("ann")

    wrong = start(modes, "--data", tmp_path / "wrong")
    stranger = wrong.player(key=ann.key)
    assert stranger.id != ann.id
    assert wrong.player(key=stranger.key).id == stranger.id
    assert right.player(key=stranger.key).id == ann.id


def test_a_key_outlasts_a_token_login(start, modes):
    server = start(modes, "--jwt-secret", SECRET)
    token = jwt.encode({"sub": "ann", "exp": int(time.time()) + 600}, SECRET, "HS256")
    guest = server.player()
    member = server.player(key=guest.key, token=token)
    assert member.id != guest.id
    assert server.player(key=member.key).id == guest.id
    assert server.player(token=token).key == ""


def test_what_no_store_made_is_replaced(server):
    for made_up in ("me", "!" * 43, "A" * 44):
        key = server.player(key=made_up).key
        assert (len(key), key == made_up) == (43, False)
