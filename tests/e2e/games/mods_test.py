"""Mods from strangers: needs, clashes, the lobby's list, and the tools that look at them."""

import re

import pytest
from harness import ROOT, moontick, until, write

EXAMPLES = ROOT / "examples" / "mods"

BASE = """game.mode {}
game.settings { damage = 1 }
game.packet("jump", { bind = "q" })
game.on_packet("jump", function() end, { id = "base.jump" })
function game.rules.worth() return 1 end
"""


@pytest.fixture
def folders(tmp_path):
    """folders(name=script, ...) writes each beside the mode `base`, and gives their folder."""

    def write_all(**scripts):
        for name, script in {"base": BASE, **scripts}.items():
            write(tmp_path / "all" / name / "init.lua", script)
        return tmp_path / "all"

    return write_all


def run(command, folder, *mods, mode="base"):
    chosen = [word for mod in mods for word in ("--mod", mod)]
    quick = ["--seconds", 0.2] if command != "explain" else []
    result = moontick(command, ".", "--mode", mode, *chosen, *quick, cwd=folder)
    return result.returncode, result.stdout + result.stderr


def gun(name, how):
    return f"""game.mod {{}}
local weapons = require "lib.weapons"
weapons.define("{name}", {{ magazine = 2 }})
{how}"""


def test_needs_are_added_and_load_first_and_otherwise_the_order_stands(folders):
    root = folders(
        a="game.mod {}",
        loot='game.mod { version = "1.10" }',
        shop='game.mod { needs = { "loot >= 1.9" } }',
    )
    for mods, order in [
        (["a", "shop"], "a, then loot 1.10, then shop"),
        (["shop", "a", "loot"], "loot 1.10, then shop, then a"),
    ]:
        assert f"loads base, then {order}\n" in run("explain", root, *mods)[1]


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ('needs = { "lot" }', r'"a" needs lot, but .* "lot"; did you mean "loot"'),
        ('needs = { "loot >= 1.3" }', r'"a" needs loot >= 1.3, .* version 1.2 \(loot/init.lua:1\)'),
        ('needs = { "loot < 1.2.0" }', r'"loot" is version 1.2'),
        ('needs = { "bare > 1" }', r'"bare" gives no version'),
        ('needs = { "loot ~> 1" }', r"can't read the need"),
        ('needs = { "base" }', r"is a mode; list that under modes"),
        ('needs = { "b" }', r'"a" \(a/init.lua:1\) needs "b" \(b/init.lua:1\) needs "a"'),
        ('needs = { "loot" }, conflicts = { "loot" }', r'"loot" can\'t be in one room with "a"'),
        ('modes = { "space" }', r'"a" is for "space", not for "base"'),
        ('version = "v1"', r"version must be numbers"),
    ],
)
def test_a_mod_that_cannot_load_names_both_sides(folders, manifest, message):
    root = folders(
        a=f"game.mod {{ {manifest} }}",
        b='game.mod { needs = { "a" } }',
        bare="game.mod {}",
        loot='game.mod { version = "1.2" }',
    )
    status, output = run("check", root, "a")
    assert status == 1 and re.search(message, output), output


def test_a_mod_requires_the_files_of_what_it_needs_or_runs_on_and_no_others(folders):
    uses = 'assert(require("@loot.api").n + require("@base.api").n == 3)'
    root = folders(
        loot="game.mod {}",
        child='game.extend("base") assert(require("@base.api").n == 2)',
        shop='game.mod { needs = { "loot" }, modes = { "base" } }\n' + uses,
        thief="game.mod {}\n" + uses,
        late='game.packet("p") game.mod { needs = { "loot" } }',
    )
    write(root / "loot" / "api.lua", "return { n = 1 }")
    write(root / "base" / "api.lua", "return { n = 2 }")
    assert run("check", root, "shop", mode="child") == (0, "ok    child + shop\n")
    assert re.search(
        r'thief/init.lua:2: .*needs = { "loot" }', run("check", root, "loot", "thief")[1]
    )
    assert "move it above" in run("check", root, "late")[1]
    assert moontick("check", root / "shop", "--seconds", 0.2).returncode == 0  # by its neighbours


@pytest.mark.parametrize(
    ("declaration", "what"),
    [
        ('game.packet("special", { from = "server" })', 'packet "special"'),
        ('game.player_fields { coins = "u8" }', 'field "player.coins"'),
        ('require("lib.pickups").define("gem", { take = print })', 'kind "gem"'),
        ("game.settings { thirst = 1 }", 'setting "thirst"'),
    ],
)
def test_strangers_clash_on_a_new_name_but_one_that_needs_the_other_does_not(
    folders, declaration, what
):
    root = folders(
        a="game.mod {}\n" + declaration,
        b="game.mod {}\n\n" + declaration,
        c='game.mod { needs = { "a" } }\n' + declaration,
    )
    clash = f'b/init.lua:3: "b" clashes with "a" (a/init.lua:2): each brings in the {what}'
    for command in ("check", "sim"):
        status, output = run(command, root, "a", "b")
        assert status == 1 and output.count(clash) == 1, output
    assert run("check", root, "c")[0] == 0


def test_guns_that_are_added_go_together_and_those_that_rearm_do_not(folders):
    arm = 'weapons.arm("ship", { weapons = { "laser", "%s" } })'
    root = folders(
        a=gun("a", 'weapons.add("ship", "a")'),
        b=gun("b", 'weapons.add("ship", "b")'),
        c=gun("c", arm % "c"),
    )
    assert run("check", root, "a", "b", mode="space") == (0, "ok    space + a + b\n")
    report = moontick("check", "space", ".", "--pairs", "--seconds", 0.2, cwd=root).stdout
    assert re.findall("^(ok|FAIL) +space (.*)", report, re.MULTILINE) == [
        ("ok", "+ a + b"),
        ("FAIL", "+ a + c"),
        ("FAIL", "+ b + c"),
    ]
    assert re.search(r'c/init.lua:4: "c" undoes what "a" \(a/init.lua:4\).*weapons.add', report)


ADDS = """game.mod {}
require("lib.teams").add("%s")
local spawn_point = game.rules.spawn_point
function game.rules.spawn_point(player)
  return player.team == "%s" and { x = 1, y = 2 } or spawn_point(player)
end
local pickups = require "lib.pickups"
pickups.define("%s", { take = function() return false end })
pickups.add { { name = "%s", x = 1, y = 2 } }"""

ADDED = """test("all are there", { mode = "blindspot", mods = { "a" } }, function(match)
  expect(require("lib.teams").names()):to_equal { "red", "blue", "a", "b" }
  local medkits = #room:entities("medkit")
  match:reload()
  expect(medkits):to_be_above(0)
  expect { #room:entities("medkit"), #room:entities("a"), #room:entities("b") }
    :to_equal { medkits, 1, 1 }
  require("lib.pickups").stock {}
  expect { #room:entities("medkit"), #room:entities("a") }:to_equal { 0, 1 }
end)"""


def test_teams_and_pickups_that_are_added_keep_the_games_and_each_others(folders):
    root = folders(a=ADDS.replace("%s", "a"), b=ADDS.replace("%s", "b"))
    write(root / "b" / "b_test.lua", ADDED)
    assert run("check", root, "a", "b", mode="blindspot") == (0, "ok    blindspot + a + b\n")
    assert "1 passed, 0 failed" in moontick("test", root / "b").stdout


WRAP = "game.mod {}\nlocal worth = game.rules.worth\nfunction game.rules.worth() return worth() end"
REPLACE = "game.mod {}\nfunction game.rules.worth() return 2 end"


def test_undoing_is_a_finding_in_either_order_and_a_declared_conflict_is_skipped(folders):
    root = folders(a=REPLACE, b=WRAP, c='game.mod { conflicts = { "a" } }')
    assert run("check", root, "a", "b")[0] == 0
    report = moontick("check", ".", "--pairs", "--seconds", 0.2, cwd=root).stdout
    assert 'a/init.lua:2: "a" undoes what "b" (b/init.lua:3) did to the rule "worth"' in report
    assert "skip  base + a + c" in report and "ok    base + b + c" in report


def test_explain_lists_who_did_what_in_order(folders):
    root = folders(a=REPLACE + '\ngame.off("base.jump")', b=WRAP + "\ngame.settings { damage = 4 }")
    output = re.sub(" +", " ", run("explain", root, "a", "b")[1])
    for expected in [
        (
            "rule worth\n declared by base at base/init.lua:5\n"
            " replaced by a at a/init.lua:2\n wrapped by b at b/init.lua:3\n"
        ),
        (
            "handler base.jump (on packet jump)\n declared by base at base/init.lua:4\n"
            " removed by a at a/init.lua:3\n"
        ),
        (
            "setting damage\n declared by base at base/init.lua:2 default = 1\n"
            " changed by b at b/init.lua:4 default = 4\n"
        ),
    ]:
        assert expected in output


def test_a_mods_settings_are_its_own_and_taking_the_games_is_a_finding(folders):
    root = folders(
        own="game.mod {}\nlocal settings = game.mod_settings { damage = 5 }\n"
        "assert(settings.damage == 7 or settings.damage == 5)\n"
        "assert(game.settings({}).damage == 1)\n"
        'game.on("start", function() room.state.kept = settings; print(settings.damage) end)',
        taker="game.mod {}\ngame.settings { damage = 5 }",
        tuner='game.mod { modes = { "base" } }\ngame.settings { damage = 5 }',
    )
    report = moontick("check", ".", "--seconds", 0.2, cwd=root).stdout
    assert re.findall("^FAIL +(.*)", report, re.MULTILINE) == ["taker"]
    assert 'taker/init.lua:2: "taker" changes the setting "damage" of the game "base"' in report
    options = ["--mod", "own", "--set", "own.damage=7", "--ticks", 3, "--reload-every", 1, "--log"]
    played = moontick("sim", root, *options)
    assert played.returncode == 0 and played.stderr.split()[-1] == "7"


def test_a_tested_mod_loads_where_it_is_listed_or_else_last(folders):
    mark = (
        'game.mod {} game.on("start", function() room.state.o = (room.state.o or "") .. "%s" end)'
    )
    root = folders(a=mark % "a", b=mark % "b")
    case = 'test("%s", { mods = { %s } }, function() expect(room.state.o):to_equal("%s") end)\n'
    cases = [("first", '"b", "a"', "ba"), ("second", '"a", "b"', "ab"), ("last", '"a"', "ab")]
    write(root / "b" / "b_test.lua", "".join(case % each for each in cases))
    assert "3 passed, 0 failed" in moontick("test", root / "b").stdout


def test_the_second_action_on_a_key_is_a_finding_and_gets_a_free_one(folders, start):
    root = folders(
        a='game.mod {}\ngame.packet("dash", { bind = "q" }) game.on_packet("dash", print)'
    )
    finding = 'a/init.lua:2: packet "dash" is bound to "q", as packet "jump" is (base/init.lua:3)'
    assert finding in run("check", root, "a")[1]
    player = start(root).player()
    player.send("create_room", mode="base", mods=["a"])
    packets = player.expect("joined")["schema"]["packets"]
    assert {each["name"]: each["bind"] for each in packets} == {"jump": "q", "dash": "e"}


def test_the_lobby_says_where_each_mod_loads_and_refuses_a_clash(folders, start):
    special = 'game.mod {}\ngame.packet("special")'
    root = folders(
        other="game.mode {}",
        a=special,
        b=special,
        loot='game.mod { about = "Coins", version = "1.0" } assert(game.rules.worth)',
        shop='game.mod { needs = { "loot >= 1" }, conflicts = { "a" } }',
    )
    player = start(root).player()

    def listed():
        return {each.pop("mod"): each for each in player.rooms()["mods"]}

    mods = listed()
    assert mods["a"] == {"title": "a", "modes": ["base", "other"]}
    assert mods["loot"] == {"title": "loot", "modes": ["base"], "about": "Coins", "version": "1.0"}
    assert mods["shop"] == {
        "title": "shop",
        "modes": ["base"],
        "needs": ["loot"],
        "conflicts": ["a"],
    }
    player.send("create_room", mode="base", mods=["a", "b"])
    assert re.search(r"b/init.lua:2.*a/init.lua:2", player.expect("error")["message"])
    write(root / "loot" / "init.lua", 'game.mod { version = "1.1" }')
    until(lambda: listed()["shop"]["modes"] == ["base", "other"])


@pytest.mark.parametrize(
    ("mode", "pairs"), [("blindspot", 10), ("island", 10), ("space", 10), ("kings", 1)]
)
def test_every_pair_of_the_examples_plays_wherever_both_apply(mode, pairs):
    result = moontick("check", mode, EXAMPLES, "--pairs", "--seconds", 3)
    assert result.returncode == 0, result.stdout
    assert len(re.findall("^ok ", result.stdout, re.MULTILINE)) == pairs


def test_an_operator_sets_a_mods_setting(folders, start):
    root = folders(a="game.mod {}\nown = game.mod_settings { damage = 5 }")
    server = start(root, "--set", "base.a.damage=7")
    assert server.eval(server.player().create("base", mods=["a"]).room, "own.damage") == "7"
    server.player().create("base")
    for assignment, said in [("base.b.damage=7", 'no mod "b"'), ("base.a.damge=7", '"a.damage"?')]:
        result = moontick(
            "run", root, "--port", 0, "--http-port", 0, "--in-memory", "--set", assignment
        )
        assert result.returncode != 0 and said in result.stderr
