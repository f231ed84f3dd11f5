"""A Redis that loses data or may drop it, and one that would hide a data folder."""

import json
import sqlite3
from contextlib import closing

import pytest
from bank import BANK, board, earn, stored_gold
from harness import moontick, until, write


def problem(node):
    return json.loads(node.http("GET", "/healthz")[2]).get("problem") or ""


def refusal(cluster, *flags):
    ports = ["--port", 0, "--http-port", 0]
    result = moontick("run", cluster.modes, "--redis", cluster.redis.url, *ports, *flags)
    assert result.returncode == 1
    return result.stderr


def saver(node, coins):
    """A player in the lobby, whose profile only the store has."""
    player = node.player().create("bank")
    earn(player, coins)
    player.send("leave_room")
    player.expect("left")
    # In a cluster a join waits for the leaving to be stored, and this one goes no further.
    assert player.refused("join_room", room="nowhere") == "no_such_room"
    until(lambda: stored_gold(node, player.id) == coins)
    return player


def hello_refusal(node, **fields):
    return node.connect().refused("hello", version=1, **fields)


def test_no_id_is_given_out_again_when_redis_comes_back_empty(cluster):
    a, b = cluster.add(), cluster.add()
    ids = [b.player().id] + [a.player().id for _ in range(5)]
    with a.suspended():
        cluster.redis.command("FLUSHALL")
        ids += [b.player().id for _ in range(6)]
    ids.append(a.player().id)
    assert len(set(ids)) == len(ids)


def test_after_a_total_loss_nobody_is_taken_for_new_until_the_operator_accepts_it(cluster):
    a, b = cluster.add(), cluster.add()
    ann, bob = saver(a, 2), saver(b, 3)
    with b.suspended():  # or it would write Bob's key back
        cluster.redis.command("FLUSHALL")
        until(lambda: "has lost data (everything)" in problem(a), "/healthz to notice")
        assert "DEL mt:lost" in problem(a)
        assert ann.refused("create_room", mode="bank") == "unavailable"
        assert hello_refusal(a, key=bob.key) == "unavailable"
    assert b.player(key=bob.key).id == bob.id  # that node remembers him

    cluster.redis.command("DEL", "mt:lost")
    assert a.player(key=bob.key).id == bob.id
    assert ann.create("bank").expect("seen")["gold"] == 0
    until(lambda: problem(a) == "", "/healthz to recover")


def test_no_id_is_given_out_again_though_no_node_outlives_the_loss(cluster):
    first = cluster.add()
    ids = [first.player().id for _ in range(5)]
    first.stop()
    cluster.redis.command("FLUSHALL")
    node = cluster.add()
    ids += [node.player().id for _ in range(5)]
    assert len(set(ids)) == len(ids)


def test_a_node_writes_back_its_players_keys_and_their_scores_with_their_profiles(cluster):
    first = cluster.add()
    ann, idle, erased = first.player().create("bank"), first.player(), first.player()
    first.api("DELETE", f"players/{erased.id}/data")
    earn(ann, 3)
    until(lambda: stored_gold(first, ann.id) == 3)
    cluster.redis.command("FLUSHALL")
    earn(ann)
    until(lambda: cluster.redis.command("HEXISTS", f"mt:player:{idle.id}", "credential") == "1")
    until(lambda: stored_gold(first, ann.id) == 4)
    cluster.redis.command("DEL", "mt:lost")
    assert board(first) == {ann.id: 4}
    first.stop()
    node = cluster.add()
    assert [node.player(key=each.key).id for each in (ann, idle)] == [ann.id, idle.id]
    assert node.player(key=erased.key).id != erased.id


def test_scores_are_written_back_though_the_mode_uses_another_name_s_profiles(cluster):
    source = BANK.replace('title = "Bank"', 'title = "Bank", profile = "vault"')
    write(cluster.modes / "bank" / "init.lua", source)
    node = cluster.add()
    ann = node.player().create("bank")
    earn(ann, 3)
    until(lambda: board(node) == {ann.id: 3})
    cluster.redis.command("FLUSHALL")
    earn(ann)
    until(lambda: cluster.redis.command("ZCARD", "mt:board:bank/gold") == "1")
    cluster.redis.command("DEL", "mt:lost")
    until(lambda: cluster.redis.command("ZSCORE", "mt:board:bank/gold", f"{ann.id:010}") == "-4")


def test_a_lost_record_is_not_read_as_an_empty_one(cluster):
    node = cluster.add()
    ann, bob = saver(node, 2), saver(node, 3)
    cluster.redis.command("RENAME", f"mt:player:{ann.id}", "backup")
    assert ann.refused("create_room", mode="bank") == "unavailable"
    until(lambda: f"has lost data (player {ann.id})" in problem(node), "/healthz to notice")
    assert bob.create("bank").expect("seen")["gold"] == 3
    cluster.redis.command("RENAME", "backup", f"mt:player:{ann.id}")
    assert ann.create("bank").expect("seen")["gold"] == 2


def test_a_lost_leaderboard_is_not_read_as_an_empty_one(cluster):
    node = cluster.add()
    saver(node, 2)
    cluster.redis.command("DEL", "mt:board:bank/gold")
    node.api("GET", "leaderboards/bank?board=gold", status=503)
    until(lambda: "leaderboard bank/gold" in problem(node), "/healthz to notice")


@pytest.mark.parametrize("key", ["mt:credentials", "mt:meta"])
def test_a_lost_index_is_rebuilt(cluster, key):
    first = cluster.add()
    ann = saver(first, 2)
    first.stop()
    cluster.redis.command("DEL", key)
    node = cluster.add()
    assert node.player().id > ann.id
    assert node.player(key=ann.key).create("bank").expect("seen")["gold"] == 2


def test_an_eviction_policy_is_refused_by_name_at_the_start_and_later(cluster):
    def set_policy(name):
        assert cluster.redis.command("CONFIG", "SET", "maxmemory-policy", name) == "OK"

    set_policy("allkeys-lru")
    assert "maxmemory-policy is allkeys-lru" in refusal(cluster)
    set_policy("noeviction")
    node = cluster.add()
    ann, bob = node.player().create("bank"), node.player()
    set_policy("volatile-ttl")
    until(lambda: "maxmemory-policy is volatile-ttl" in problem(node), "/healthz to notice")
    assert hello_refusal(node) == "unavailable"
    assert bob.refused("join_room", room=ann.room) == "unavailable"
    earn(ann)
    until(lambda: stored_gold(node, ann.id) == 1)
    assert "volatile-ttl" in problem(node)
    set_policy("noeviction")
    bob.join(room=ann.room)
    until(lambda: problem(node) == "", "/healthz to recover")


def test_redis_does_not_take_the_place_of_a_data_folder_until_that_is_copied(
    cluster, start, tmp_path
):
    data = tmp_path / "data"
    start(cluster.modes, "--data", data).stop()
    cluster.add("--data", data).stop()  # it has no players yet
    cluster.redis.command("FLUSHALL")
    alone = start(cluster.modes, "--data", data)
    ann = saver(alone, 2)
    alone.stop()
    assert f"moontick copy-store {data}" in refusal(cluster, "--data", data)
    assert moontick("copy-store", data, cluster.redis.url).returncode == 0
    node = cluster.add("--data", data)
    assert node.player(key=ann.key).create("bank").expect("seen")["gold"] == 2


def test_nor_does_it_take_the_place_of_the_default_folder(cluster, start):
    alone = start(cluster.modes, default_data=True)
    ann = saver(alone, 2)
    alone.stop()
    folder = refusal(cluster).split("moontick copy-store ")[1].split(" REDIS_URL")[0]
    assert moontick("copy-store", folder, cluster.redis.url).returncode == 0
    assert cluster.add().player(key=ann.key).create("bank").expect("seen")["gold"] == 2


def test_a_stop_without_redis_fails_and_names_the_rooms(cluster):
    node = cluster.add()
    ann = node.player().create("bank")
    cluster.redis.stop()
    node.stop_failing()
    assert f"room {ann.room} of bank could not be saved" in node.log


def test_setting_a_room_aside_is_tried_until_it_is_written(cluster, start, tmp_path):
    data = tmp_path / "data"
    alone = start(cluster.modes, "--data", data)
    room = alone.player().create("bank").room
    alone.stop()
    with closing(sqlite3.connect(data / "moontick.db")) as database, database:
        database.execute("UPDATE rooms SET data = substr(data, 2)")
    assert moontick("copy-store", data, cluster.redis.url).returncode == 0

    # Writing the note needs this command, and reading the room doesn't.
    assert cluster.redis.command("ACL", "SETUSER", "default", "-sismember") == "OK"
    node = cluster.add()
    node.wait_log(f"can't set room {room} aside yet")
    cluster.redis.command("ACL", "SETUSER", "default", "+sismember")
    until(lambda: node.api("GET", "set-aside")["rooms"], "the note to be written")


def test_redis_sees_no_password_and_every_node_finds_its_room(cluster):
    a, b = cluster.add(), cluster.add()
    a.player().create("bank")  # so that the next room is placed on the other node
    until(lambda: cluster.redis.command("HGET", cluster.key_of(a), "load") == "2")
    room = cluster.join(a, mode="bank", password="open sesame").room
    assert cluster.owners(room) == [b]
    assert b.player().refused("join_room", room=room) == "bad_password"
    assert cluster.join(cluster.add(), mode="bank", password="open sesame").room == room
    written = b"".join(file.read_bytes() for file in cluster.redis.folder.rglob("*.aof"))
    assert b"open locked" in written
    assert b"open sesame" not in written
