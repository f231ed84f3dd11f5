"""What the games promise about the wire, which a script test can't see."""

import json

from harness import ROOT, moontick

GAMES = ROOT / "scripts" / "game"


def test_a_hand_of_cards_reaches_only_its_holder(start):
    server = start(ROOT / "examples" / "mods" / "eights")
    ada = server.player("Ada").create("eights")
    bo = server.player("Bo").join(room=ada.room)
    for client in ada, bo:
        world = client.snapshot(lambda world: world["room"]["phase"] == "playing")
        assert world["entities"] == []
        assert "deck" not in world["room"]
        for player in world["players"]:
            assert player["cards"] == 6
            assert len(player.get("hand", [])) == (6 if player["id"] == client.id else 0)


def test_blindspot_sends_no_hidden_enemy(start):
    server = start(GAMES / "blindspot")
    red = server.player("red").create("blindspot", password="sesame")
    blue = server.player("blue")
    assert blue.refused("join_room", room=red.room) == "bad_password"
    blue.join(room=red.room, password="sesame")

    world = red.snapshot(lambda world: len(world["players"]) == 2)
    assert [e["owner"] for e in world["entities"] if e["kind"] == "agent"] == [red.id]
    assert not world["players"][1].get("avatar")


def test_a_late_joiner_sees_skins_and_materials(start):
    server = start(GAMES / "space")
    ada = server.player("Ada").create("space", data={"skin": "manta", "material": "jade"})
    ada.snapshot()
    seen = server.player("Bo").join(room=ada.room).snapshot()["players"][0]
    assert (seen["name"], seen["skin"], seen["material"]) == ("Ada", "manta", "jade")


def test_lifetime_kills_outlast_the_server(start, tmp_path):
    server = start(GAMES / "space", "--data", tmp_path / "data")
    ada = server.player("Ada").create("space")
    server.player("Bo").join(room=ada.room).snapshot()
    kill = "local ada, bo = table.unpack(room:players()) "
    kill += 'require("lib.health").damage(bo.avatar, 5, { attacker = ada })'
    server.eval(ada.room, kill)
    ada.send("leave_room")
    ada.expect("left")
    server.stop()

    ada = start(GAMES / "space", "--data", tmp_path / "data").player("Ada", key=ada.key)
    me = ada.create("space").snapshot()["players"][0]
    assert (me["score"], me["lifetime_kills"]) == (0, 1)
    ada.send("mt.leaderboard", mode="space", board="kills")
    assert [(row["name"], row["score"]) for row in ada.expect("mt.board")["rows"]] == [("Ada", 1)]


def test_movement_sends_less_under_b(start):
    def report(sync):
        server = start(GAMES / "movement", "--set", f"movement.sync={sync}")
        options = ["--clients", 8, "--seconds", 2, "--port", server.port, "--json"]
        return json.loads(moontick("load", "movement", *options).stdout)

    a, b = report("A"), report("B")
    assert a["playing"] == b["playing"] == 8
    assert b["bytes_in"] + b["bytes_out"] < a["bytes_in"] + a["bytes_out"]
