"""Things that happen while a request is waiting for Redis, which these tests make it do."""

import signal
from concurrent.futures import ThreadPoolExecutor

from bank import BANK, earn, rooms_of, stored_gold
from harness import until, write

PAUSE_MS = 1000  # less than a node's patience with Redis


def test_a_ban_reaches_a_player_whose_hello_is_under_way(cluster):
    node = cluster.add()
    ann, again = node.player(), node.connect()
    ann.close()
    cluster.redis.command("CLIENT", "PAUSE", str(PAUSE_MS))
    again.send("hello", version=1, name="ann", key=ann.key)
    node.api("POST", "bans", {"player": ann.id})
    assert node.api("GET", "players")["players"] == []
    assert again.expect("error")["code"] == "banned"


def test_readers_of_leaderboards_cannot_fill_the_queue_that_checkpoints_need(cluster):
    node = cluster.add()
    readers = [node.player() for _ in range(60)]
    with node.suspended():  # so that they all arrive within its patience with Redis
        for reader in readers * 9:
            reader.send("mt.leaderboard", mode="bank", board="gold")
        cluster.redis.command("CLIENT", "PAUSE", "60000", "WRITE")
    until(lambda: node.metric("refusals_total") > 0, "a refusal", timeout=10)
    cluster.redis.command("CLIENT", "UNPAUSE")

    answers = [reader.receive() for reader in readers * 9]
    assert "rate_limited" in {fields.get("code") for _, fields in answers}
    until(lambda: node.http("GET", "/healthz")[0] == 200)
    latecomer = node.player()
    latecomer.send("mt.leaderboard", mode="bank", board="gold")
    assert latecomer.expect("mt.board")["rows"] == []


def test_a_seat_that_arrives_during_a_placement_is_given_up_first(cluster):
    a, b = cluster.add(), cluster.add()
    ann = a.player().create("bank", password="sesame")
    earn(ann)
    twin = b.player(key=ann.key)
    twin.expect("redirect")

    # A listing with no room behind it keeps the placement waiting.
    node = cluster.key_of(b).removeprefix("mt:node:")
    cluster.redis.command("HSET", "mt:listing:ghost", "node", node, "capacity", "3")
    cluster.redis.command("ZADD", "mt:pool:bank", "0", "ghost")
    twin.send("join_room", mode="bank")
    until(lambda: cluster.redis.command("EXISTS", "mt:promised:ghost") == "1")
    assert a.api("POST", "drain") == {"moved": 1, "left": 0}
    cluster.redis.command("ZREM", "mt:pool:bank", "ghost")

    assert earn(cluster.follow(twin))["gold"] == 2
    assert b.api("GET", f"rooms/{ann.room}")["seats"] == []


def test_a_drain_waits_for_a_room_that_is_on_its_way_back(cluster):
    a, b = cluster.add(lease_ms=60000), cluster.add(lease_ms=60000, room_memory_bytes=2 << 20)
    room = a.player().create("bank").room
    a.eval(room, 'room.state.hoard = string.rep("x", 3 << 20)')
    giver = cluster.key_of(a).removeprefix("mt:node:")

    with ThreadPoolExecutor() as pool, b.suspended():
        drain = pool.submit(a.api, "POST", "drain")
        until(lambda: rooms_of(a) == [], "the room to be given away")
        with a.suspended():  # so that it hears of the return only once Redis is slow
            b.process.send_signal(signal.SIGCONT)
            until(lambda: cluster.redis.command("HGET", f"mt:listing:{room}", "node") == giver)
            cluster.redis.command("CLIENT", "PAUSE", "200")
        assert drain.result() == {"moved": 0, "left": 1}


def test_a_join_waits_for_what_a_dead_node_s_room_pays_on_leaving(cluster):
    bonus = 'game.on("leave", function(player) player.profile.gold = player.profile.gold + 10 end)'
    write(
        cluster.modes / "bank" / "init.lua", BANK.replace("tick_rate = 30", "tick_rate = 5") + bonus
    )
    a, b = cluster.add(lease_ms=1500), cluster.add(lease_ms=1500)
    ann = a.player().create("bank")
    earn(ann)
    until(lambda: stored_gold(b, ann.id) == 1)
    twin = b.player(key=ann.key)
    twin.expect("redirect")
    a.stop(signal.SIGKILL)
    assert twin.create("bank").expect("seen")["gold"] == 11


def test_of_two_nodes_with_one_fence_the_listed_owner_keeps_the_room(cluster):
    """A Redis that restarts without its last writes can give the same fence out twice."""
    a, b = cluster.add(), cluster.add()
    ann = a.player().create("bank")
    until(lambda: cluster.redis.command("SISMEMBER", "mt:rooms", ann.room) == "1")
    first, second = (cluster.key_of(node).removeprefix("mt:node:") for node in (a, b))
    cluster.redis.command("HSET", f"mt:listing:{ann.room}", "node", second)
    cluster.redis.command("SMOVE", f"mt:owned:{first}", f"mt:owned:{second}", ann.room)
    until(lambda: rooms_of(b) == [ann.room], "the second node to restore it")
    cluster.redis.command("CLIENT", "KILL", "TYPE", "normal")
    until(lambda: cluster.owners(ann.room) == [b], "the first to let go", timeout=10)
    assert earn(cluster.follow(ann))["score"] == 1
