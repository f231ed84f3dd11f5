"""Three real nodes through a drain, a death, a long pause and a Redis restart."""

import signal
import subprocess

from bank import board, earn, ledger, rooms_of, stored_gold
from harness import BINARY, moontick, until

LEASE_MS = 1500
EAGER = ["--seconds", "120", "--actions", "20"]  # so that each client soon has a score


def three_nodes(cluster, **options):
    return [cluster.add(**options) for _ in range(3)]


def seated(*nodes):
    players = [player for node in nodes for player in node.api("GET", "players")["players"]]
    return {player["player"]: player["room"] for player in players if player["room"]}


def await_peers(client, *nodes):
    def known():
        client.receive(0)
        lists = [fields["peers"] for _, fields in client.history if "peers" in fields]
        return {peer["port"] for peer in lists[-1]}

    until(lambda: known() == {node.port for node in nodes}, "word of the other nodes")


def assert_books(node, players, gold):
    until(lambda: board(node) == {player.id: gold for player in players}, "the leaderboard")
    assert [stored_gold(node, player.id) for player in players] == [gold] * len(players)


def test_a_rolling_upgrade_ends_no_match(cluster):
    a, b, c = three_nodes(cluster, checkpoint_ms=3600000)
    players = [a.player().create("bank") for _ in range(4)]
    rooms = [player.room for player in players]
    absent = a.player().join(room=rooms[0])
    absent.close()
    for player in players:
        earn(player, 2)

    drained = moontick("ctl", "drain", "--url", a.url, "--admin-token", a.token)
    assert drained.returncode == 0, drained.stderr
    assert rooms_of(a) == []
    assert rooms_of(b)
    assert rooms_of(c)
    players = [cluster.follow(player) for player in players]
    assert [player.room for player in players] == rooms
    assert [earn(player)["score"] for player in players] == [3] * 4
    assert cluster.follow(a.player(key=absent.key)).room == rooms[0]
    creator = a.player()
    creator.send("create_room", mode="bank")
    assert cluster.owners(cluster.follow(creator).room) in ([b], [c])

    a.stop()
    upgraded = cluster.add(checkpoint_ms=3600000)
    assert b.stop() == c.stop() == 0  # stopping drains too
    players = [cluster.follow(upgraded.player(key=player.key)) for player in players]
    assert [earn(player)["score"] for player in players] == [4] * 4

    assert "no other node" in upgraded.api("POST", "drain", status=503)["error"]["message"]
    upgraded.stop()
    last = cluster.add()
    until(lambda: set(rooms) <= set(rooms_of(last)), "the saved rooms to be taken up")
    assert_books(last, players, 4)


def test_a_room_that_its_heir_cannot_load_comes_back(cluster):
    a, _ = cluster.add(), cluster.add(room_memory_bytes=2 << 20)
    ann = a.player().create("bank")
    earn(ann)
    a.eval(ann.room, 'room.state.hoard = string.rep("x", 3 << 20)')
    assert a.api("POST", "drain") == {"moved": 0, "left": 1}
    assert earn(cluster.follow(ann))["score"] == 2
    a.api("DELETE", "drain")
    assert cluster.owners(a.player().create("bank").room) == [a]


def test_a_dead_node_s_rooms_are_restored_by_another(cluster):
    a, b, c = three_nodes(cluster, lease_ms=LEASE_MS)
    players = [a.player().create("bank") for _ in range(2)]
    for player in players:
        earn(player, 2)
    assert_books(b, players, 2)
    a.stop(signal.SIGKILL)

    until(lambda: all(n["silent"] for n in b.api("GET", "nodes")["nodes"] if n["name"] == "node-0"))
    for player, node in zip(players, (b, c), strict=True):
        again = cluster.follow(node.player(key=player.key))
        assert (again.room, earn(again)["score"]) == (player.room, 3)
        assert len(cluster.owners(player.room, b, c)) == 1
    assert_books(c, players, 3)


def test_an_owner_that_wakes_past_its_lease_writes_nothing_and_redirects(cluster):
    a, b, c = three_nodes(cluster, lease_ms=LEASE_MS)
    ann = a.player().create("bank")
    bob = a.player().join(room=ann.room)
    earn(ann)
    earn(bob)
    assert_books(b, [ann, bob], 1)

    with a.suspended():
        (heir,) = until(lambda: cluster.owners(ann.room, b, c), "another node to take over")
        moved = cluster.follow(b.player(key=ann.key))
        earn(moved)
        for _ in range(5):  # the old copy pays these, and must not get them into the store
            bob.send("earn")
    bob = cluster.follow(bob)
    assert cluster.owners(ann.room) == [heir]
    assert earn(bob)["gold"] == 2
    assert_books(a, [ann, bob], 2)
    assert ledger(heir, ann.room) == {ann.id: 2, bob.id: 2}
    assert cluster.owners(a.player().create("bank").room) == [a]


def test_matches_go_on_through_a_redis_restart(cluster):
    nodes = three_nodes(cluster, lease_ms=2 * LEASE_MS)
    players = [node.player().create("bank") for node in nodes]
    rooms = [player.room for player in players]
    visitor = nodes[0].player()
    for player in players:
        earn(player)
    assert_books(nodes[0], players, 1)

    cluster.redis.stop()
    for node in nodes:
        until(lambda node=node: node.http("GET", "/healthz")[0] == 503)
    visitor.send("join_room", mode="bank")
    refusal = visitor.expect("error")
    assert refusal["code"] == "unavailable"
    assert "Redis" in refusal["message"]
    assert [room["room"] for room in visitor.rooms()["rooms"]] == rooms[:1]
    players[1] = nodes[1].player(key=players[1].key).wait_joined()
    for player in players:
        earn(player)
    players[2].send("leave_room")
    players[2].expect("left")
    outage_ends = players[0].snapshot()["tick"] + 30 * 2 * LEASE_MS // 1000
    players[0].snapshot(lambda snapshot: snapshot["tick"] > outage_ends)  # past every lease

    cluster.redis.start()
    for node in nodes:
        until(lambda node=node: node.http("GET", "/healthz")[0] == 200)
    assert_books(nodes[1], players, 2)
    until(lambda: len(visitor.rooms()["rooms"]) == 3)
    assert [rooms_of(node) for node in nodes] == [[room] for room in rooms]
    players[2].send("join_room", room=rooms[0])
    assert earn(cluster.follow(players[2]))["gold"] == 3


def test_nodes_put_their_rooms_back_into_a_redis_that_lost_everything(cluster):
    a, b = cluster.add(), cluster.add()
    ann = a.player().create("bank")
    earn(ann, 2)
    until(lambda: stored_gold(a, ann.id) == 2)
    cluster.redis.command("FLUSHALL")
    until(lambda: cluster.redis.command("EXISTS", "mt:rooms", f"mt:listing:{ann.room}") == "2")
    until(lambda: cluster.redis.command("ZCARD", "mt:nodes") == "2")
    assert stored_gold(b, ann.id) == 2
    bob = cluster.join(b, room=ann.room)
    assert bob.id != ann.id


def test_the_c_client_follows_placement_a_drain_and_a_death(cluster):
    a, b, c = three_nodes(cluster, lease_ms=LEASE_MS)
    await_peers(a.player(), b, c)
    command = [BINARY, "load", "bank", "--tcp", "--port", str(a.tcp_port), "--clients", "9"]
    with subprocess.Popen([*command, *EAGER], stdout=subprocess.DEVNULL) as crowd:
        try:
            until(lambda: len(board(a)) == 9, "all to be playing, and saved")
            seats = seated(a, b, c)
            assert all(seated(node) for node in (a, b, c))
            assert b.api("POST", "drain") == {"moved": 1, "left": 0}
            until(lambda: seated(a, c) == seats, "the drained room's players")
            a.stop(signal.SIGKILL)
            until(lambda: seated(c) == seats, "the dead node's players")
        finally:
            crowd.kill()


def test_the_c_client_outlives_its_node_through_one_that_started_later(cluster):
    a = cluster.add(lease_ms=LEASE_MS)
    watcher = a.player()
    command = [BINARY, "load", "bank", "--tcp", "--port", str(a.tcp_port), "--clients", "2"]
    with subprocess.Popen([*command, *EAGER], stdout=subprocess.DEVNULL) as crowd:
        try:
            players = until(lambda: len(board(a)) == 2 and set(board(a)), "both to be saved")
            b = cluster.add(lease_ms=LEASE_MS)
            await_peers(watcher, b)
            watcher.rooms()  # by its answer, what was sent with the news has left too
            a.stop(signal.SIGKILL)
            until(lambda: set(seated(b)) == players, "the dead node's players")
        finally:
            crowd.kill()
