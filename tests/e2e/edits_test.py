"""Edits that remove or rename things lose nothing, and the designer is told."""

import json
import shutil
import signal
import time

import pytest
from harness import moontick, until, write

TOP = """\
game.mode { title = "Quest", tick_rate = 60 }
"""
QUEST = (
    TOP
    + """\
local settings = game.settings { prize = 1 }
game.entity("hero", { mover = "walk", speed = 7 })
ITEMS = game.define("items", { { name = "Potion" }, { name = "Sword" }, { name = "Bow" } })
game.player_fields { gold = { type = "u32", show = "score" } }
game.room_fields { wave = "u32" }
game.on("start", function()
  room.state.boss = { hp = 100 }
  room:after(0.2, "quest.wave")
  room:after(900, "quest.dawn")
end)
game.on("join", function(player)
  player.avatar = room:spawn("hero", { x = 3 })
  player.gold = 100 * settings.prize
  player.state.weapon = ITEMS[2]
end)
game.on("quest.wave", function()
  room.wave = room.wave + 1
  room:after(0.2, "quest.wave")
end)
game.on("quest.dawn", function() room.state.boss.asleep = true end)
game.every(5, function() room.state.boss.hp = room.state.boss.hp + 1 end)
"""
)


@pytest.fixture
def script(tmp_path):
    return write(tmp_path / "quest" / "init.lua", QUEST)


class Quest:
    """A server that reloads when asked, with one player in a room."""

    def __init__(self, server, script):
        self.server, self.script = server, script
        self.ann = server.player("Ann").create("quest")

    def eval(self, code):
        return self.server.eval(self.ann.room, code.replace("ann", f"room:player({self.ann.id})"))

    def edit(self, source, status=200):
        write(self.script, source)
        return self.server.api("POST", "reload", {}, status)["modes"][0]

    def roll_back(self):
        return self.server.api("POST", "modes/quest/rollback", {})["modes"][0]

    def wait_for_a_wave(self):
        wave = self.eval("room.wave")
        until(lambda: self.eval("room.wave") != wave, "the next wave")


@pytest.fixture
def quest(start, script):
    return Quest(start(script.parent, "--no-watch"), script)


def whats(notes):
    return {note["what"] for note in notes}


def test_a_file_saved_in_two_writes_loses_nothing(start, script, tmp_path):
    server = start(script.parent, "--record", tmp_path / "tapes")
    quest = Quest(server, script)
    server.api("PATCH", f"rooms/{quest.ann.room}/settings", {"prize": 4})
    avatar = quest.eval("ann.avatar.id")
    quest.ann.expect("reloaded")
    with open(script, "a") as file:
        file.truncate(len(TOP))  # the first write, with no moment at which the file is empty
        notice = quest.ann.expect("mt.notice")
        assert notice["level"] == "warn"
        assert "player.gold" in notice["text"] and 'kind "hero"' in notice["text"]
        server.wait_log(r'quest reloaded .*; set aside for ten minutes: .*kind "hero" \(1\)')
        began = float(quest.eval("room.time"))
        until(lambda: float(quest.eval("room.time")) > began + 0.3, "a wave to come due")
        file.write(QUEST.removeprefix(TOP))
    server.wait_log("quest reloaded .*; restored: ")
    assert quest.eval("ann.gold") == "100"
    assert quest.eval("ann.avatar.id") == avatar
    assert quest.eval("ann.state.weapon == ITEMS[2]") == "true"
    quest.wait_for_a_wave()
    bob = server.player().join(room=quest.ann.room)
    assert quest.eval(f"room:player({bob.id}).gold") == "400"

    server.stop()
    (tape,) = (tmp_path / "tapes").iterdir()
    assert json.loads(moontick("replay", tape, "--json").stdout)["first_divergence"] is None


def test_what_is_set_aside_outlasts_a_restart(start, script, tmp_path):
    arguments = (script.parent, "--no-watch", "--data", tmp_path / "data")
    quest = Quest(start(*arguments), script)
    quest.edit(TOP)
    quest.server.stop(signal.SIGTERM)
    quest.server = start(*arguments)
    quest.ann = quest.server.player(key=quest.ann.key).wait_joined()
    assert "player.gold" in whats(quest.server.api("GET", f"rooms/{quest.ann.room}")["set_aside"])
    assert whats(quest.edit(QUEST)["restored"]) >= {"player.gold", 'kind "hero"'}
    assert quest.eval("ann.gold + ann.avatar.x") == "103.0"
    assert quest.eval("ann.state.weapon == ITEMS[2]") == "true"


def test_an_insertion_into_a_defined_list_leaves_players_their_items(quest):
    report = quest.edit(
        QUEST.replace('{ name = "Potion" }', '{ name = "Axe" }, { name = "Potion" }')
    )
    assert (report["set_aside"], report["warnings"]) == ([], [])
    assert quest.eval("ann.state.weapon == ITEMS[3]") == "true"
    report = quest.edit(quest.script.read_text().replace("Sword", "Blade"))
    assert whats(report["warnings"]) == {'pointers to items[3] "Sword"'}


def test_a_rename_without_was_warns_and_rolls_back(quest):
    advice = 'if it is now "coins", give that was = "gold"'
    report = quest.edit(QUEST.replace("gold", "coins"))
    assert report["set_aside"] == [{"what": "player.gold", "count": 1, "advice": advice}]
    quest.server.wait_log(rf"player.gold \(1; {advice}\)")
    (pending,) = quest.server.api("GET", "modes")["modes"][0]["set_aside"]
    assert pending["advice"] == advice and 540 < pending["seconds_left"] <= 600
    assert whats(quest.roll_back()["restored"]) == {"player.gold"}
    assert quest.eval("ann.gold") == "100"
    assert quest.server.api("GET", "modes")["modes"][0]["set_aside"] == []


def test_a_renamed_event_warns_of_its_timer_and_the_advice_works(quest):
    renamed = QUEST.replace("quest.wave", "quest.round")
    (note,) = quest.edit(renamed)["set_aside"]
    assert (note["what"], note["count"]) == ('timers for "quest.wave"', 1)
    quest.edit(renamed + note["advice"].split(", add ")[1])
    quest.wait_for_a_wave()


def test_a_renamed_kind_keeps_its_avatars(quest):
    renamed = QUEST.replace('"hero"', '"knight"')
    (note,) = quest.edit(renamed)["set_aside"]
    assert note["advice"] == 'if it is now "knight", give that was = "hero"'
    quest.edit(renamed.replace("speed = 7", 'speed = 7, was = "hero"'))
    assert quest.eval('ann.avatar.kind == "knight" and ann.avatar.x') == "3.0"


@pytest.mark.parametrize("good", ["boss.hp + 1", "boss.asleep = true"])
def test_the_rehearsal_reaches_slow_handlers_and_distant_timers(quest, good):
    report = quest.edit(QUEST.replace(good, good.replace("boss", "bos")), status=409)
    assert report["result"] == "refused" and "'bos'" in report["error"]


def test_the_rehearsal_keeps_things_in_order_and_forgives_old_errors(quest):
    late = "game.every(1000, function() assert(room.state.boss.asleep) end)\n"
    assert quest.edit(QUEST + late)["result"] == "reloaded"

    broken = QUEST + 'game.on("quest.dawn", function() error("an old one") end)\n'
    write(quest.script, broken)
    quest.server.api("POST", "reload", {"force": True})
    assert quest.edit(broken + late)["result"] == "reloaded"


def test_settle_ms_makes_one_reload_of_files_that_arrive_slowly(start, script, tmp_path):
    server = start(script.parent, "--settle-ms", 1500)
    quest = Quest(server, script)
    rest = write(tmp_path / "rest.lua", QUEST.removeprefix(TOP))
    write(script, TOP + 'pcall(require, "rest")')
    time.sleep(0.3)  # the slow line, which is ten times the default
    shutil.copy(rest, script.parent)
    server.wait_log(r"quest reloaded \(quest/init.lua, quest/rest.lua\)")
    assert server.log.count("quest reloaded") == 1 and "set aside" not in server.log
    assert quest.eval("ann.gold") == "100"
