"""Real nodes on a real Redis: finding rooms, placing players, and one reload for all."""

import pytest
from bank import earn, ledger, limits, rooms_of, stored_gold, write_bank
from harness import moontick, until, write


def test_any_node_lists_every_room_and_redirects_to_it(cluster):
    a, b, c = cluster.add(), cluster.add(), cluster.add()
    ann = a.player().create("bank", name="on a", password="sesame")
    b.player().create("bank", name="on b")
    visitor = c.player()

    def listed():
        return {(r["name"], r["players"], r["locked"]) for r in visitor.rooms()["rooms"]}

    assert listed() == {("on a", 1, True), ("on b", 1, False)}
    assert visitor.refused("join_room", room="nowhere") == "no_such_room"
    visitor.send("join_room", room=ann.room)
    assert visitor.expect("redirect") == {
        "host": "127.0.0.1",
        "port": a.port,
        "http_port": a.http_port,
        "tcp_port": a.tcp_port,
        "room": ann.room,
    }
    assert cluster.join(c, room=ann.room, password="sesame").room == ann.room
    assert cluster.join(b, mode="bank", password="sesame").room == ann.room
    until(lambda: listed() == {("on a", 3, True), ("on b", 1, False)})
    assert {peer["port"] for peer in visitor.history[0][1]["peers"]} == {a.port, b.port}

    a.api("DELETE", f"rooms/{ann.room}")
    until(lambda: listed() == {("on b", 1, False)})


def test_a_ban_covers_a_whole_ipv6_network_on_every_node(cluster):
    a, b = (cluster.add("--trusted-proxy", "127.0.0.1") for _ in range(2))

    def coming_from(address):
        return b.websocket({"X-Forwarded-For": address})

    neighbour = coming_from("2001:db8::2").hello()
    assert a.api("POST", "bans", {"address": "2001:db8::1"}) == {"target": "address:2001:db8::"}
    assert neighbour.expect("error")["code"] == "banned"
    assert coming_from("2001:db8::3").refused("hello", version=1) == "banned"
    assert coming_from("2001:db8:0:1::1").hello().id
    a.api("DELETE", "bans/address:2001:db8::2")
    assert coming_from("2001:db8::1").hello().id


def test_joining_by_mode_fills_rooms_and_spreads_new_ones(cluster):
    nodes = [cluster.add() for _ in range(3)]
    crowd = [nodes[0].player() for _ in range(9)]
    for player in crowd:
        player.send("join_room", mode="bank")
    rooms = [cluster.follow(player).room for player in crowd]
    assert sorted(rooms.count(room) for room in set(rooms)) == [3, 3, 3]
    assert [len(rooms_of(node)) for node in nodes] == [1, 1, 1]


def test_a_player_has_one_seat_and_one_profile_in_the_whole_cluster(cluster):
    a, b = cluster.add(checkpoint_ms=3600000), cluster.add(checkpoint_ms=3600000)
    rooms = [node.api("POST", "rooms", {"mode": "bank"})["room"] for node in (a, b)]
    until(lambda: len(a.player().rooms()["rooms"]) == 2)
    ann = cluster.join(a, room=rooms[0])
    for coins in range(1, 5):
        assert earn(ann)["gold"] == coins
        ann.send("join_room", room=rooms[coins % 2])
        ann.expect("left")
        ann = cluster.follow(ann)

    again = cluster.follow(b.player(key=ann.key))
    assert again.room == rooms[0]
    assert ann.expect("error")["code"] == "replaced"

    twin = b.player(key=ann.key)
    twin.expect("redirect")
    earn(again)
    assert twin.join(room=rooms[1]).expect("seen") == {"what": "join", "gold": 5}
    assert again.expect("error")["code"] == "replaced"
    assert (ledger(a, rooms[0]), ledger(b, rooms[1])) == ({ann.id: 3}, {ann.id: 2})

    a.api("POST", "bans", {"player": ann.id})
    assert twin.expect("error")["code"] == "banned"


def test_one_reload_brings_every_node_to_the_same_scripts(cluster, tmp_path):
    own = write_bank(tmp_path / "only on a")
    a, b, c = cluster.add(modes=own), cluster.add(), cluster.add()
    ann = c.player().create("bank")

    def versions():
        return {node["modes"]["bank"] for node in b.api("GET", "nodes")["nodes"]}

    first = versions()
    write_bank(own, rules="second")

    report = a.api("POST", "reload")
    assert sorted(report["nodes"], key=str) == [
        {"name": "node-1", "ok": True},
        {"name": "node-2", "ok": True},
    ]
    assert earn(ann)["rules"] == "second"
    assert versions() == {report["modes"][0]["version"]} != first

    write(own / "bank" / "init.lua", "game.mode {")
    a.api("POST", "reload", status=409)
    assert earn(ann)["rules"] == "second"
    b.api("POST", "modes/bank/rollback")
    assert earn(ann)["rules"] == "first"
    until(lambda: versions() == first)

    write_bank(own, rules="third")
    write(own / "extra" / "init.lua", "game.mod {}")
    a.api("POST", "reload")
    assert earn(b.player().create("bank", mods=["extra"]))["rules"] == "third"


def test_a_sqlite_store_is_copied_into_redis_with_its_matches(cluster, start, tmp_path):
    data = tmp_path / "data"
    alone = start(cluster.modes, "--data", data, *limits())
    ann = alone.player().create("bank")
    earn(ann, 2)
    assert "alone" in alone.api("POST", "drain", status=409)["error"]["message"]
    alone.stop()
    assert moontick("copy-store", data, cluster.redis.url).returncode == 0
    assert "already" in moontick("copy-store", data, cluster.redis.url).stderr

    node = cluster.add()
    again = cluster.follow(node.player(key=ann.key))
    assert (again.room, earn(again)["score"]) == (ann.room, 3)
    until(lambda: stored_gold(node, ann.id) == 3)


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--redis", "redis://:wrong@127.0.0.1:{port}"], "can't sign in to Redis"),
        (["--redis", "rediss://127.0.0.1:{port}"], "TLS proxy"),
        (["--redis", "{url}", "--public-host", "0.0.0.0"], "--public-host"),
    ],
)
def test_a_node_that_cannot_join_says_why(cluster, flags, reason):
    flags = [flag.format(port=cluster.redis.port, url=cluster.redis.url) for flag in flags]
    result = moontick("run", cluster.modes, "--port", 0, "--http-port", 0, *flags)
    assert result.returncode == 1
    assert reason in result.stderr
    assert "wrong" not in result.stderr
