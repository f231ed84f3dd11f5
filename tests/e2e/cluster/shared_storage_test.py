"""Shared storage and topics on several nodes."""

import signal

from harness import moontick, until
from market import LASTING, Business, answer, ask, open_room, stored, write_market


def test_nothing_is_lost_or_doubled_with_a_node(cluster, tmp_path):
    options = {"modes": write_market(tmp_path / "market"), "checkpoint_ms": 5000, **LASTING}
    live = [cluster.add(lease_ms=lease, **options) for lease in (1500, 5000, 5000)]
    business = Business(live, lambda room: until(lambda: cluster.owners(room, *live))[0])
    business.wait_count(live[2], 100)
    live.pop(0).stop(signal.SIGKILL)
    business.wait_count(live[1], 400)
    assert live.pop(0).stop() == 0  # which moves its rooms
    business.check(live[0])
    live[0].stop()
    assert cluster.redis.command("KEYS", "mt:outcomes:*") == ""


def test_a_write_that_times_out_has_not_happened(cluster, tmp_path):
    node = cluster.add(modes=write_market(tmp_path / "market"), checkpoint_ms=5000, lease_ms=60000)
    room = open_room(node)
    assert ask(node, room, "write('gold', 1)") == "true 1 gold"
    cluster.redis.stop()
    node.wait_log("Play goes on meanwhile")
    node.eval(room, "room.state.answer = nil; room:write('gold', 2, 'market.answered')")
    node.api("POST", f"rooms/{room}/pause")
    for _ in range(2):
        node.api("POST", f"rooms/{room}/step", {"ticks": 650})
    node.api("POST", f"rooms/{room}/resume")
    assert answer(node, room) == "nil timeout gold"
    cluster.redis.start()
    node.wait_log("writing has resumed")
    assert ask(node, room, "write('silver', 1)") == "true 1 silver"
    assert stored(node, "gold") == 1


def test_values_their_versions_and_their_quota_survive_copy_store(cluster, start, tmp_path):
    modes, data = write_market(tmp_path / "market"), tmp_path / "data"

    def assert_full(server):
        room = open_room(server)
        assert "1000 bytes (storage_bytes)" in ask(server, room, "write('b', ('x'):rep(500))")
        server.wait_log(r'room:write\("b"\) did not happen')
        refusal = server.api("PUT", "storage/market/value?key=b", {"value": "x" * 500}, status=400)
        assert "storage_bytes" in refusal["error"]["message"]
        return room

    alone = start(modes, "--data", data, "--limit", "storage_bytes=1000")
    room = open_room(alone)
    for call in ("write('gone', 1)", "write('gone', nil)", "write('a', ('é'):rep(250))"):
        assert ask(alone, room, call).startswith("true")
    assert_full(alone)
    alone.api("PUT", "storage/other/value?key=never-deleted", {"value": 1})
    alone.stop()
    assert moontick("copy-store", data, cluster.redis.url).returncode == 0

    node = cluster.add(modes=modes, storage_bytes=1000)
    assert node.api("GET", "storage/market")["keys"] == [{"key": "a", "version": 3}]
    assert stored(node, "a") == "é" * 250
    assert node.api("PUT", "storage/other/value?key=new", {"value": 1}) == {"version": 1}
    room = assert_full(node)
    assert ask(node, room, "write('gone', 1)") == "true 3 gone"
    assert ask(node, room, "write('a', nil)") == "true 4 a"
    assert ask(node, room, "write('b', ('x'):rep(500))") == "true 5 b"
