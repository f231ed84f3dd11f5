"""Extensions and mutators, on a real server with several script folders."""

import pytest
from harness import ROOT, write

GAMES = ROOT / "scripts" / "game"
EXAMPLES = ROOT / "examples" / "mods"

# Has one player's avatar take a scratch from another's, and gives the health that is left.
SCRATCH = """
local players = room:players()
local target = players[2].avatar
require("lib.health").damage(target, 1, { attacker = players[1] })
return target.valid and target.health or 0
"""


def mutator(formula):
    return f"""
game.mod {{ title = "Arithmetic" }}
local damage = game.rules.damage
function game.rules.damage(hit) return damage(hit) {formula} end
"""


def health_after_a_scratch(server, mode, mods):
    first = server.player("first").create(mode, mods=mods)
    second = server.player("second").join(room=first.room)
    second.snapshot()
    return int(server.eval(first.room, SCRATCH))


@pytest.mark.parametrize(("mode", "full"), [("space", 5), ("blindspot", 100), ("ctf", 100)])
def test_instagib_works_on_any_shooter_and_only_where_chosen(start, mode, full):
    server = start(GAMES, EXAMPLES)
    assert health_after_a_scratch(server, mode, ["instagib"]) == 0
    assert health_after_a_scratch(server, mode, []) == full - 1


def test_mutators_from_several_folders_apply_in_order(start, tmp_path):
    write(tmp_path / "mine" / "double" / "init.lua", mutator("* 2"))
    write(tmp_path / "yours" / "plus" / "init.lua", mutator("+ 10"))
    server = start(GAMES, tmp_path / "mine", tmp_path / "yours")
    assert health_after_a_scratch(server, "blindspot", ["double", "plus"]) == 100 - 12
    assert health_after_a_scratch(server, "blindspot", ["plus", "double"]) == 100 - 22


def test_an_extension_can_be_extended_and_follows_edits_to_its_base(start, tmp_path):
    base = 'game.extend("space") game.settings { health = { default = %d } }'
    write(tmp_path / "mine" / "tough" / "init.lua", base % 50)
    write(tmp_path / "yours" / "tougher" / "init.lua", 'game.extend("tough")')
    server = start(tmp_path / "mine", tmp_path / "yours")
    pilot = server.player().create("tougher")
    pilot.snapshot(lambda world: world["entities"] and world["entities"][0]["health"] == 50)
    write(tmp_path / "mine" / "tough" / "init.lua", base % 70)
    pilot.snapshot(lambda world: world["entities"][0]["health"] == 70)


def test_broken_mods_are_explained_and_the_others_go_on(start, tmp_path):
    mine, yours = tmp_path / "mine", tmp_path / "yours"
    write(mine / "orphan" / "init.lua", 'game.extend("spase")')
    write(mine / "hen" / "init.lua", 'game.extend("egg")')
    write(mine / "egg" / "init.lua", 'game.extend("hen")')
    write(mine / "twin" / "init.lua", 'game.extend("movement")')
    write(yours / "twin" / "init.lua", 'game.extend("movement")')
    write(yours / "sound" / "init.lua", 'game.extend("movement")')
    server = start(mine, yours)

    server.wait_log(r'orphan/init\.lua:1: .*"spase".*did you mean "space"')
    server.wait_log(r"init\.lua:1: .*hen.*egg.*hen")
    server.wait_log(r"mine/twin.*yours/twin")
    player = server.player()
    assert player.rooms()["modes"] == ["sound"]
    player.create("sound").snapshot()


def test_rearming_a_live_kind_refits_its_ammunition_and_its_buttons(start, tmp_path):
    script = write(tmp_path / "mine" / "duel" / "init.lua", 'game.extend("blindspot")')
    server = start(tmp_path / "mine", "--no-watch")
    player = server.player().create("duel")
    player.snapshot()
    write(
        script,
        """game.extend("blindspot")
        local weapons = require "lib.weapons"
        weapons.define("rifle", { magazine = 4 })
        weapons.arm("agent", { weapons = { "rifle", "launcher" } })""",
    )
    server.api("POST", "reload", {})
    packets = {each["name"]: each for each in player.expect("reloaded")["schema"]["packets"]}
    assert packets["equip_shotgun"]["look"]["when"] is False
    assert packets["equip_launcher"]["look"]["when"] == "me.avatar"
    assert server.eval(player.room, "room:players()[1].avatar.ammo") == "4"
