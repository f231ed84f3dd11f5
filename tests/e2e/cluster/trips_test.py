"""Travel between nodes, and commands that reach them all."""

import json
import os
import random
import signal
import subprocess
from collections import Counter

import pytest
from bank import rooms_of
from harness import BINARY, ROOT, TIMEOUT, until, write
from nodes import Cluster
from travellers import PURSE, facts, seats, settle, write_world

MISHAPS = int(os.environ.get("MOONTICK_MISHAPS", "2"))


@pytest.fixture
def cluster(redis, start, tmp_path):
    return Cluster(start, redis, write_world(tmp_path / "world"))


def test_a_party_travels_to_another_node_and_back(cluster):
    first, second = cluster.add(), cluster.add()
    ada = first.player("Ada").create("town")
    bo, town = first.player("Bo").join(room=ada.room), ada.room
    until(lambda: int(cluster.redis.command("HGET", cluster.key_of(first), "load")) >= 3)
    ada.send("go", all=True, options={"mode": "cave", "private": True})
    ada, bo = cluster.follow(ada), cluster.follow(bo)
    assert cluster.owners(ada.room) == [second] and bo.room == ada.room
    for player in (ada, bo):
        player.expect("here")
        player.send("ask")
        here = facts(player)
        assert (here["gold"], here["legs"], here["reconnects"]) == (PURSE, 1, 0)
    assert [room["room"] for room in first.player().rooms()["rooms"]] == [town]

    bo.send("go", options={"room": "gone"})
    assert bo.expect("failed")["reason"] == 'there is no room "gone"'
    bo.send("go", options={"mode": "town"})
    assert cluster.follow(bo).room == town

    first.eval(town, "room.tags = { region = 'eu' }")
    watcher = second.player()
    until(lambda: watcher.rooms()["rooms"][0].get("tags") == {"region": "eu"})
    assert cluster.join(second, mode="town", tags={"region": "eu"}).room == town
    assert cluster.join(second, mode="town", tags={"region": "us"}).room != town
    watcher.send("list_rooms", tags={"region": "eu"})
    assert [room["room"] for room in watcher.expect("rooms")["rooms"]] == [town]
    first.eval(town, "room.joinable = false")
    until(lambda: cluster.redis.command("ZSCORE", "mt:pool:town", town) == "")
    assert cluster.join(second, mode="town", tags={"region": "eu"}).room != town


def test_the_c_client_follows_by_itself(cluster):
    first, second = cluster.add(), cluster.add()
    here, there = (node.api("POST", "rooms", {"mode": "town"})["room"] for node in (first, second))
    watcher = first.player()
    until(lambda: len(watcher.rooms()["rooms"]) == 2, "both rooms to be listed")
    crowd = ["--room", here, "--clients", 2, "--actions", 0, "--seconds", 600, "--json"]

    def wait_in(node, room):
        until(lambda: node.eval(room, "(room:players()[2] or {}).connected") == "true", "both")

    command = [BINARY, "load", "--port", first.port, *crowd]
    with subprocess.Popen(map(str, command), stdout=subprocess.PIPE, text=True) as process:
        try:
            for node, room, goal in [(first, here, there), (second, there, here)]:
                wait_in(node, room)
                node.eval(room, f"room:travel(room:players(), {{ room = '{goal}' }})")
                until(lambda node=node, room=room: node.eval(room, "#room:players()") == "0")
            wait_in(first, here)
        finally:
            process.send_signal(signal.SIGINT)
        report = json.loads(process.communicate(timeout=TIMEOUT)[0])
    assert report["error_codes"] == {}


def test_football_makes_full_matches_of_players_who_queue_on_different_nodes(cluster):
    nodes = [cluster.add(modes=ROOT / "scripts" / "game" / "football") for _ in range(2)]
    players = [node.player().create("football") for node in nodes * 6]
    for player in players:
        player.send("queue")
    assert list(Counter(cluster.follow(player).room for player in players).values()) == [4, 4, 4]


def test_a_lost_node_leaves_each_traveller_in_one_room(cluster):
    chance = random.Random(1)
    alive = [cluster.add(lease_ms=2000, empty_room_ms=500) for _ in range(2)]
    names = [f"traveller-{number}" for number in range(6)]
    clients = [alive[index % 2].player(name).create("town") for index, name in enumerate(names)]

    legs = {}

    def set_restless(restless):
        for mode in ("town", "cave"):
            alive[0].api("PATCH", f"modes/{mode}/settings", {"restless": restless})

    def all_stand_still():
        rooms = seats(*alive)
        return all(len(rooms.get(name, [])) == 1 for name in names)

    for _ in range(MISHAPS):
        set_restless(True)
        for client in clients:
            client.expect("left")
        alive.pop(chance.randrange(2)).stop(signal.SIGKILL)
        set_restless(False)
        alive.append(cluster.add(lease_ms=2000, empty_room_ms=500))
        for index, name in enumerate(names):
            key = clients[index].key
            clients[index].close()

            def dial(port, name=name, key=key):
                return next((node for node in alive if node.port == port), alive[0]).player(
                    name, key=key
                )

            clients[index], here = settle(dial(None), dial)
            assert (here["gold"], here.get("wrong")) == (PURSE, None)
            legs[name] = here["legs"]
        until(all_stand_still, "each to be in one room")
    assert sum(legs.values()) >= MISHAPS


def test_an_edit_and_a_kick_reach_every_node_and_a_draining_one_opens_no_room(cluster, tmp_path):
    edited = write_world(tmp_path / "edited")
    first, second = cluster.add("--watch", modes=edited), cluster.add()
    ada = second.player("Ada").create("town")
    source = edited / "town" / "init.lua"
    write(source, source.read_text().replace('"Town"', '"City"'))
    assert ada.expect("reloaded")["schema"]["title"] == "City"

    first.api("POST", f"players/{ada.id}/kick", {"reason": "enough"})
    assert ada.expect("error") == {"code": "kicked", "message": "enough"}
    idler = second.player()
    first.api("POST", f"players/{idler.id}/kick")
    assert idler.expect("error")["code"] == "kicked"
    refusal = first.api("POST", f"players/{idler.id + 1000}/kick", status=404)
    assert refusal["error"]["code"] == "no_such_player"

    first.api("POST", "drain")
    refusal = first.api("POST", "rooms", {"mode": "town"}, status=503)
    assert "draining" in refusal["error"]["message"]
    assert rooms_of(first) == []
