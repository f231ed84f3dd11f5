"""Joining by mode ends in a room that takes the player, on whichever node."""

import pytest
from doors import open_room, write_doors
from harness import until


@pytest.fixture
def nodes(cluster):
    write_doors(cluster.modes)
    return cluster.add(), cluster.add()


def wait_listed(cluster, players):
    """Until the directory has rooms of those sizes, and no other."""

    def sizes():
        words = cluster.redis.command("ZRANGE", "mt:pool:doors", "0", "-1", "WITHSCORES").split()
        return list(map(int, words[1::2]))

    until(lambda: sizes() == players, "the rooms to be listed")


def join(cluster, node, **data):
    client = node.player()
    client.send("join_room", mode="doors", data=data)
    return cluster.follow(client, data=data)


@pytest.mark.parametrize("door", [0, 1])
@pytest.mark.parametrize("holder", [0, 1])
def test_it_goes_on_past_refusals_on_either_node(cluster, nodes, door, holder):
    open_room(nodes[1], 3, shut=True)
    open_room(nodes[0], 2, shut=True)
    wanted = open_room(nodes[holder], 1, shut=False)
    wait_listed(cluster, [1, 2, 3])
    client = join(cluster, nodes[door], hat=7)
    assert client.room == wanted
    client.send("wave")
    assert client.expect("waved") == {"hat": 7}


@pytest.mark.parametrize("door", [0, 1])
def test_it_opens_a_room_when_all_refuse(cluster, nodes, door):
    shut = open_room(nodes[1], 1, shut=True)
    for _ in range(4):  # so that the new room goes to the node that refused
        nodes[0].player().create("bank")
    wait_listed(cluster, [1])
    assert join(cluster, nodes[door]).room != shut


def test_a_new_rooms_refusal_is_the_answer(cluster, nodes):
    open_room(nodes[1], 1, shut=False)
    wait_listed(cluster, [1])
    with pytest.raises(AssertionError, match="no spies"):
        join(cluster, nodes[0], hat=13)
    assert sum(len(node.api("GET", "rooms")["rooms"]) for node in nodes) == 2


def test_a_join_by_id_is_refused_even_soon_after_one_by_mode(cluster, nodes):
    room = open_room(nodes[1], 1, shut=False)
    wait_listed(cluster, [1])
    client = join(cluster, nodes[0])
    client.send("leave_room")
    client.expect("left")
    nodes[1].eval(room, "room.state.shut = true")
    assert client.refused("join_room", room=room) == "refused"
    assert client.history[-1][1]["message"] == "the match has begun"
