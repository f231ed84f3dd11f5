"""A file that is only half written waits, and if it goes live after all, costs nothing."""

import json

import pytest
from harness import moontick, until, write

TOP = """\
game.mode { tick_rate = 60 }
local settings = game.settings { prize = 1 }
game.player_fields { gold = "u32", motto = "string" }
game.entity("hero", { mover = "walk", speed = 7 })
game.on("join", function(player) player.state.greeted = (player.state.greeted or 0) + 1 end)
"""
START = """\
game.on("start", function()
  room.state.boss = { hp = 100 }
  room.state.starts = (room.state.starts or 0) + 1
end)
"""
JOIN = """\
game.on("join", function(player)
  player.avatar = room:spawn("hero", {})
  player.gold = player.gold + (player.profile.gold or 500)
  player.motto = player.name .. " for ever"
end)
"""
REST = """\
game.on("leave", function(player) player.profile.gold = player.gold end)
game.every(1, function()
  room.state.boss.hp = room.state.boss.hp + 1
  for _, player in ipairs(room:players()) do player.avatar.x = 1 end
end)
game.migrate("cents", function()
  for _, player in ipairs(room:players()) do player.gold = player.gold * 100 end
end)
"""
WHOLE = TOP + START + JOIN + REST
WAITS = "this edit takes things away, so it waits 3 s"


@pytest.fixture
def script(tmp_path):
    return write(tmp_path / "quest" / "init.lua", WHOLE)


def edit(server, script, source):
    write(script, source)
    report = server.api("POST", "reload", {})["modes"][0]
    assert (report["result"], report["stale"]) == ("reloaded", [])


def of(server, player, code):
    return server.eval(player.room, code.replace("player", f"room:player({player.id})"))


def versions(server):
    return [each["version"] for each in server.api("GET", "modes")["modes"][0]["versions"]]


def assert_began_once(server, player):
    assert of(server, player, "room.state.starts") == "1"
    assert of(server, player, "player.state.greeted") == "1"
    assert of(server, player, "player.gold") == "500"
    assert server.eval(player.room, "#room:entities() == #room:players()") == "true"


def leave(server, player):
    """Returns the gold that is stored."""
    player.send("leave_room")
    player.expect("left")
    path = f"players/{player.id}/data"
    return until(lambda: server.api("GET", path)["profiles"].get("quest"))["gold"]


@pytest.mark.parametrize("half", [TOP, TOP.replace("speed = 7", "speed = 70")])
def test_a_half_waits_and_never_goes_live_if_the_rest_follows(start, script, half):
    server = start(script.parent)
    ann = server.player().create("quest")
    (first,) = versions(server)
    write(script, half)
    server.wait_log(WAITS)
    assert leave(server, ann) == 500
    write(script, WHOLE.replace("speed = 7", "speed = 70"))
    server.wait_log("quest reloaded")
    assert server.log.count(WAITS) == 1 and versions(server)[1:] == [first]
    assert server.api("POST", "modes/quest/rollback", {})["modes"][0]["version"] == first


def test_a_typo_in_the_rest_leaves_the_whole_version_live(start, script):
    server = start(script.parent)
    (first,) = versions(server)
    write(script, TOP)
    server.wait_log(WAITS)
    write(script, WHOLE + "oops(")
    server.wait_log(f"quest refused, version {first} goes on")


def test_a_deliberate_removal_goes_live_after_the_wait(start, script):
    server = start(script.parent)
    ann = server.player().create("quest")
    write(script, WHOLE.replace(', motto = "string"', "").replace("player.motto =", "local _ ="))
    server.wait_log(WAITS + "(.|\n)*quest reloaded .*set aside for ten minutes: player.motto")
    for _ in range(37):
        server.api("POST", f"rooms/{ann.room}/step", {"ticks": 1000})
    server.wait_log(r"set aside ten minutes ago is dropped for good \(1 value")


@pytest.mark.parametrize("half", [TOP, TOP + START, TOP + START + JOIN])
def test_rooms_and_players_that_arrive_in_a_long_gap_catch_up_once(start, script, tmp_path, half):
    server = start(script.parent, "--no-watch", "--record", tmp_path / "tapes")
    ann = server.player().create("quest")
    edit(server, script, half)
    bob, cat = server.player().join(room=ann.room), server.player().create("quest")
    edit(server, script, WHOLE.replace("{ hp = 100 }", "{ hp = 50 }"))
    edit(server, script, WHOLE + 'game.on("join", function(player) player.gold = 0 end)')
    for player in ann, bob, cat:
        assert_began_once(server, player)
    assert leave(server, bob) == 500
    server.stop()
    for tape in (tmp_path / "tapes").iterdir():
        assert json.loads(moontick("replay", tape, "--json").stdout)["first_divergence"] is None


def test_nothing_expires_while_the_rest_stands_refused(start, script, tmp_path):
    whole = WHOLE + 'ITEMS = game.define("items", { { name = "Sword" } })\n'
    write(script, whole)
    server = start(script.parent, "--no-watch", "--record", tmp_path / "tapes")
    ann = server.player().create("quest")
    of(server, ann, "player.state.weapon = ITEMS[1]")
    edit(server, script, "game.mode { tick_rate = 10 }")
    bob = server.player().join(room=ann.room)
    write(script, whole + "oops(")
    server.api("POST", "reload", {}, 409)
    for _ in range(7):
        server.api("POST", f"rooms/{ann.room}/step", {"ticks": 1000})
    assert server.api("GET", f"rooms/{ann.room}")["set_aside"]
    edit(server, script, whole)
    assert of(server, ann, "player.state.weapon == ITEMS[1]") == "true"
    for player in ann, bob:
        assert_began_once(server, player)
    server.stop()
    (tape,) = (tmp_path / "tapes").iterdir()
    assert json.loads(moontick("replay", tape, "--json").stdout)["first_divergence"] is None


def test_a_gap_may_span_several_parts_and_restarts(start, script, tmp_path):
    arguments = (script.parent, "--no-watch", "--data", tmp_path / "data")
    server = start(*arguments)
    (first,) = versions(server)
    edit(server, script, TOP)
    ann = server.player().create("quest")
    edit(server, script, TOP + START)
    server.stop()
    server = start(*arguments)
    bob = server.player().create("quest")
    server.stop()
    write(script, WHOLE + "-- edited")
    server = start(*arguments)
    for key in ann.key, bob.key:
        player = server.player(key=key).wait_joined()
        until(lambda player=player: of(server, player, "player.gold") != "0", "the reload")
        assert_began_once(server, player)
    assert versions(server)[1:] == [first]


def test_only_the_handler_that_went_catches_up(start, script):
    server = start(script.parent, "--no-watch")
    ann = server.player().create("quest")
    edit(server, script, WHOLE.replace(TOP.splitlines()[-1], ""))
    bob = server.player().join(room=ann.room)
    edit(server, script, WHOLE.replace("or 500", "or 600"))
    cat = server.player().join(room=ann.room)
    edit(server, script, WHOLE)
    assert_began_once(server, bob)
    assert of(server, cat, "player.gold") == "600"


def test_a_room_that_opens_after_a_roll_back_is_still_migrated(start, script):
    write(script, TOP + START + JOIN)
    server = start(script.parent, "--no-watch")
    edit(server, script, WHOLE)
    server.api("POST", "modes/quest/rollback", {})
    ann = server.player().create("quest")
    edit(server, script, WHOLE)
    assert of(server, ann, "player.gold") == "50000"


def test_a_setting_that_an_edit_dropped_does_not_stop_the_next_start(start, script, tmp_path):
    arguments = (script.parent, "--no-watch", "--data", tmp_path / "data", "--set=quest.prize=2")
    server = start(*arguments)
    ann = server.player().create("quest")
    edit(server, script, "game.mode {}")
    server.stop()
    server = start(*arguments)
    server.wait_log('no setting "prize".*so the server starts')
    assert server.player(key=ann.key).wait_joined().room == ann.room


def test_a_deleted_player_leaves_nothing_among_what_is_set_aside(start, script, tmp_path):
    server = start(script.parent, "--no-watch", "--data", tmp_path / "data")
    ann = server.player("Zebraq").create("quest")
    server.player().join(room=ann.room)
    edit(server, script, "game.mode {}")
    server.api("DELETE", f"players/{ann.id}/data")
    server.stop()
    assert b"Zebraq" not in (tmp_path / "data" / "moontick.db").read_bytes()
