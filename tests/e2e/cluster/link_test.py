"""A guest who signs in keeps their progress, on either store."""

import time

import jwt
import pytest
from bank import earn, stored_gold, write_bank
from harness import until

SECRET = "a secret of the studio's backend, long enough"


def token(subject):
    return jwt.encode({"sub": subject, "exp": int(time.time()) + 600}, SECRET, "HS256")


@pytest.mark.parametrize("store", ["sqlite", "redis"])
def test_a_new_subject_takes_over_a_guest_and_a_known_one_does_not(cluster, start, tmp_path, store):
    where = ("--redis", cluster.redis.url) if store == "redis" else ("--data", tmp_path / "data")
    command = (write_bank(tmp_path / "modes"), "--jwt-secret", SECRET, *where)
    server = start(*command)
    guest, other = server.player().create("bank"), server.player()
    earn(guest, 3)

    ann = server.player(key=guest.key, token=token("ann"), link=True).wait_joined()
    assert (ann.id, earn(ann)["gold"]) == (guest.id, 4)
    assert server.player(key=other.key, token=token("ann"), link=True).id == ann.id
    assert server.player(key=other.key).id == other.id
    assert server.player(key=guest.key, token=token("bob"), link=True).id != ann.id
    assert server.stop() == 0

    server = start(*command)
    assert server.player(token=token("ann")).id == ann.id
    assert server.player(key=guest.key).id != ann.id
    until(lambda: stored_gold(server, ann.id) == 4)
