"""Rooms in which a player changed a setting or added a mod."""

import pytest
from bank import BANK, board, earn, limits, stored_gold
from harness import until, write

EASY = [{"settings": {"motto": 9}}, {"mods": ["cheat"]}]


@pytest.fixture
def run(start, tmp_path):
    def run_bank(*flags, custom_rooms=None):
        choice = f'game.mode {{ custom_rooms = "{custom_rooms}" }}' if custom_rooms else ""
        write(tmp_path / "modes" / "bank" / "init.lua", BANK + choice)
        cheat = 'game.mod {} game.mode { custom_rooms = "saved" }'
        write(tmp_path / "modes" / "cheat" / "init.lua", cheat)
        return start(tmp_path / "modes", "--data", tmp_path / "data", *limits(), *flags)

    return run_bank


def is_listed_custom(player):
    return next(room["custom"] for room in player.rooms()["rooms"] if room["room"] == player.room)


@pytest.mark.parametrize("request_", EASY)
def test_a_custom_room_plays_on_copies_also_after_a_restart(run, request_):
    server = run()
    ann = server.player().create("bank")
    plain = ann.room
    earn(ann, 2)
    assert "custom" not in ann.joined
    assert not is_listed_custom(ann)

    ann.create("bank", **request_)
    assert ann.joined["custom"]
    assert is_listed_custom(ann)
    assert earn(ann, 5)["gold"] == 7
    assert server.player().join(mode="bank").room == plain
    assert server.stop() == 0

    server = run()
    ann = server.player(key=ann.key).wait_joined()
    assert ann.joined["custom"]
    assert earn(ann)["gold"] == 8
    assert ann.join(room=plain).expect("seen")["gold"] == 2
    assert (stored_gold(server, ann.id), board(server)) == (2, {ann.id: 2})


def test_only_a_players_real_change_makes_a_room_custom(run):
    server = run("--set", "bank.motto=4")
    ann = server.player()
    assert not is_listed_custom(ann.create("bank", settings={"motto": 4.0}, password="sesame"))
    assert is_listed_custom(ann.create("bank", settings={"motto": 1}))
    opened = server.api("POST", "rooms", {"mode": "bank", **EASY[0], **EASY[1]})
    assert not opened["custom"]
    earn(ann.join(room=opened["room"]))
    ann.send("leave_room")
    until(lambda: stored_gold(server, ann.id) == 1)


@pytest.mark.parametrize("request_", EASY)
def test_a_mode_may_save_them(run, request_):
    server = run(custom_rooms="saved")
    ann = server.player().create("bank", **request_)
    earn(ann)
    ann.send("leave_room")
    until(lambda: board(server) == {ann.id: 1})
    assert stored_gold(server, ann.id) == 1


@pytest.mark.parametrize("request_", EASY)
def test_a_mode_may_refuse_them(run, request_):
    ann = run(custom_rooms="none").player()
    assert ann.refused("create_room", mode="bank", **request_) == "refused"
    ann.create("bank", name="Plain")
