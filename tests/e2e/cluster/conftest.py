import pytest
from bank import write_bank
from nodes import Cluster, Redis


@pytest.fixture
def redis(tmp_path):
    server = Redis(tmp_path / "redis")
    yield server
    server.stop()
    server.reservation.close()


@pytest.fixture
def cluster(redis, start, tmp_path):
    """A cluster of `bank` with no node yet. Redis comes first, so that it stops after them."""
    return Cluster(start, redis, write_bank(tmp_path / "modes"))
