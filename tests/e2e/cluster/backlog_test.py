"""What a node keeps for later while Redis is away."""

import time

from bank import BANK, board, earn, rooms_of, stored_gold
from harness import until, write

MINT = """
game.on("tick", function()
  for _ = 1, math.min(room.state.coins or 0, 1000) do
    local player = room:player(room.state.heir)
    room.state.coins = room.state.coins - 1
    player.profile.gold = (player.profile.gold or 0) + 1
    room:submit("gold", player, 1, "sum")
  end
end)
"""


def test_a_room_with_too_many_scores_waits_for_redis_and_drops_none(cluster, redis):
    coins = 120000
    write(cluster.modes / "bank" / "init.lua", BANK.replace("rate = 30", "rate = 120") + MINT)
    node = cluster.add(tick_cpu_ms=1000)
    ann = node.player().create("bank")
    redis.stop()
    node.eval(ann.room, f"room.state.heir, room.state.coins = {ann.id}, {coins}")
    node.wait_log("stands still until the store has taken its scores")
    assert int(node.eval(ann.room, "room.state.coins")) > 0
    ann.send("earn")

    redis.start()
    ann.expect("paid")
    until(lambda: node.eval(ann.room, "room.state.coins") == "0")
    until(lambda: stored_gold(node, ann.id) == coins + 1)
    assert board(node) == {ann.id: coins + 1}


def test_seats_and_empty_rooms_do_not_run_out_while_redis_is_away(cluster, redis):
    node = cluster.add(seat_hold_ms=1500, empty_room_ms=1500)
    ann, bob = node.player().create("bank"), node.player().create("bank")
    earn(ann)
    redis.stop()
    until(lambda: node.http("GET", "/healthz")[0] == 503)
    ann.close()
    bob.send("leave_room")
    end = time.monotonic() + 2
    until(lambda: time.monotonic() > end)
    assert rooms_of(node) == sorted([ann.room, bob.room])

    redis.start()
    assert earn(node.player(key=ann.key).wait_joined())["score"] == 2
    until(lambda: rooms_of(node) == [ann.room])
