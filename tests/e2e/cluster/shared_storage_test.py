"""Shared storage and topics on several nodes."""

import signal

from harness import until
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
