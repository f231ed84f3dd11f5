"""Every module of scripts/lib goes on by itself after a rule or a handler has failed in it.

`moontick test` fails a test on any error, so these run `moontick sim` and read what it logs.
"""

import re

import pytest
from harness import moontick, write

FAULTS = {"error": 'error("on purpose")', "hang": "while true do end"}
each_fault = pytest.mark.parametrize("fault", FAULTS)

# `fail()` fails while room.state.broken is set. `at` runs a function once, at that second.
TOOLS = """
local function fail()
  if room.state.broken then FAULT end
end
local function break_rule(name, applies)
  local usual = game.rules[name]
  game.rules[name] = function(...)
    if not applies or applies(...) then fail() end
    return usual(...)
  end
end
local function at(second, fn)
  game.on("start", function() room:after(second, "at." .. second) end)
  game.on("at." .. second, function() fn(table.unpack(room:players())) end)
end
local function broken(from, to)
  at(from, function() room.state.broken = true end)
  at(to, function() room.state.broken = false end)
end
local function say(...) print("=>", ...) end
"""
ARENA = """
local health, respawn = require "lib.health", require "lib.respawn"
local scoring = require "lib.scoring"
game.mode { tick_rate = 20 }
game.entity("pawn", {})
health.give("pawn", 10)
respawn.setup { kind = "pawn", delay = 1 }
function game.rules.spawn_point(player) return { x = player.id % 100 * 10, y = 0 } end
game.on("start", function() room:add_bot("Ada") room:add_bot("Bo") end)
"""
KEGS = """
local health = require "lib.health"
game.mode {}
game.entity("keg", {})
health.give("keg", 1)
game.on("start", function()
  room.state.deaths = 0
  for i = 0, 999 do room:spawn("keg", { x = i % COLUMNS * 2.5, y = i // COLUMNS * 2.5 }) end
end)
local function explode(keg)
  for _, other in ipairs(room:query { center = keg, radius = 3, ignore = keg }) do
    health.damage(other, 1)
  end
end
game.on("health.died", function() room.state.deaths = room.state.deaths + 1 end)
at(0.1, function() health.damage(room:entities("keg")[1], 1) end)
at(1, function() say(#room:entities("keg"), room.state.deaths) end)
"""


@pytest.fixture
def play(tmp_path):
    """play(code, fault) gives the lines that the mode said. The fault must have been reported."""

    def simulate(code, fault=None, *flags, seconds=31):
        source = TOOLS.replace("FAULT", FAULTS.get(fault, "")) + code
        mode = write(tmp_path / "trial" / "init.lua", source).parent
        result = moontick("sim", mode, "--bots", 0, "--seconds", seconds, "--log", *flags)
        output = result.stdout + result.stderr
        print(output)
        faults = set(re.findall(r"^\S+\.lua:\d+: (.*)$", output, re.MULTILINE))
        expected = "on purpose" if fault == "error" else "is this loop endless"
        assert (bool(faults), [each for each in faults if expected not in each]) == (
            bool(fault),
            [],
        )
        return [" ".join(line.split()) for line in re.findall(r"=>(.*)", output)]

    return simulate


@pytest.mark.parametrize("columns", [1000, 40], ids=["row", "field"])
@pytest.mark.parametrize(
    "fuse",
    [
        'game.on("health.died", function(hit) explode(hit.target) end)',
        'game.on("health.hurt", function(hit) explode(hit.target) end)',
        'game.on("destroy", explode)',
    ],
    ids=["died", "hurt", "destroy"],
)
def test_a_chain_of_a_thousand_kegs_finishes(play, columns, fuse):
    assert play(KEGS.replace("COLUMNS", str(columns)) + fuse, seconds=1) == ["0 1000"]


@each_fault
@pytest.mark.parametrize(
    ("breakage", "score"),
    [
        ('game.on("health.hurt", fail)', 1),
        ('game.on("health.died", fail, { order = -1 })', 1),
        ('game.on("health.died", fail, { order = 50 })', 1),
        ('game.on("health.died", fail, { order = 95 })', 1),
        ('game.on("scoring.scored", fail)', 1),
        ('game.on("scoring.killed", fail, { order = 1 })', 1),
        ('game.on("destroy", fail)', 1),
        ('game.on("spawn", fail)', 1),
        ('game.on("respawn.due", fail, { order = -1 })', 1),
        ('game.on("respawn.spawned", fail)', 1),
        ('break_rule("kill_score")', 0),
        ('break_rule("spectate")', 1),
        ('break_rule("respawn_delay")', 1),
        ('break_rule("can_spawn")', 1),
        ('break_rule("spawn_point")', 1),
        ('break_rule("avatar_kind")', 1),
    ],
)
def test_a_death_counts_once_and_the_player_returns(play, fault, breakage, score):
    story = """
    game.on("scoring.killed", function() say("killed") end)
    broken(0.5, 4)
    at(1, function(ada, bo) health.damage(bo.avatar, 10, { attacker = ada }) end)
    at(12, function(ada, bo)
      say(health.alive(bo.avatar), #room:entities("pawn"), bo.deaths, ada.score)
    end)
    """
    assert play(ARENA + breakage + story, fault) == ["killed", f"true 2 1 {score}"]


@each_fault
def test_recovery_leaves_alone_what_a_mode_has_switched_off(play, fault):
    story = """
    game.off("health.remove")
    game.off("respawn.return")
    game.on("health.died", fail)
    broken(0.5, 2)
    at(1, function(_, bo) health.damage(bo.avatar, 10) end)
    at(12, function(_, bo) say(bo.avatar, #room:entities("pawn"), bo.deaths) end)
    """
    assert play(ARENA + story, fault) == ["nil 2 1"]


@each_fault
def test_a_rule_that_always_fails_for_one_player_spares_the_others(play, fault):
    story = """
    break_rule("spawn_point", function(player) return player.name == "Ada" end)
    broken(0.5, 99)
    at(1, respawn.everyone)
    at(3, function(_, bo) health.damage(bo.avatar, 10) end)
    at(30, function(ada, bo) say(ada.avatar, health.alive(bo.avatar), bo.deaths) end)
    """
    assert play(ARENA + story, fault) == ["nil true 1"]


@each_fault
@pytest.mark.parametrize(
    "breakage",
    [
        'break_rule("choose_team")',
        'game.on("teams.assigned", fail)',
        'game.on("join", fail, { order = -20 })',
        'game.on("join", fail)',
    ],
)
def test_everyone_who_is_invited_gets_a_team_and_an_avatar(play, fault, breakage):
    story = """
    local teams = require "lib.teams"
    teams.setup { names = { "red", "blue" } }
    require("lib.bots").invite(2)
    game.on("start", function() room.state.broken = true end, { order = 1 })
    at(12, function() say(#teams.living("red"), #teams.living("blue")) end)
    """
    assert play(ARENA + story + breakage, fault) == ["2 2"]


def test_balancing_ends_though_a_handler_undoes_it(play):
    story = """
    local teams = require "lib.teams"
    teams.setup { names = { "red", "blue" } }
    game.on("teams.assigned", function(player) player.team = "red" end)
    at(1, function() teams.balance() say("done") end)
    """
    assert play(ARENA + story) == ["done"]


@each_fault
@pytest.mark.parametrize(
    "breakage",
    [
        *(f'break_rule("{rule}")' for rule in ("ready_to_start", "round_winner", "match_winner")),
        *(
            f'game.on("rounds.{event}", fail, {{ order = 1 }})'
            for event in ("match_started", "started", "ended", "match_ended")
        ),
    ],
)
@pytest.mark.parametrize("to_win", [1, 2])
def test_a_match_runs_its_course_and_each_round_counts_once(play, fault, breakage, to_win):
    story = """
    local rounds = require "lib.rounds"
    rounds.setup { warmup = 1, length = 1, pause = 1, podium = 99, to_win = TO_WIN }
    function game.rules.round_winner(time_is_up) return time_is_up and "red" or nil end
    for _, event in ipairs { "match_started", "started", "ended", "match_ended" } do
      game.on("rounds." .. event, function() say(event, rounds.wins("red")) end)
    end
    broken(0.5, 6)
    """.replace("TO_WIN", str(to_win))
    played = [line for n in range(to_win) for line in (f"started {n}", f"ended {n + 1}")]
    course = ["match_started 0", *played, f"match_ended {to_win}"]
    assert play(ARENA + story + breakage, fault) == course


PICKUPS = """
local pickups = require "lib.pickups"
pickups.define("coin", { returns_after = 2, take = function(pawn)
  scoring.add(pawn.owner, 1)
  if room.state.fails_in_take then fail() end
end })
at(1, function() pickups.stock { { name = "coin", x = 0, y = 50 }, { name = "coin", x = 9, y = 50 } } end)
at(3.5, function(ada) ada.avatar:teleport { x = 0, y = 50 } end)
"""


@each_fault
@pytest.mark.parametrize(
    "breakage",
    [
        'break_rule("can_take")',
        'game.on("spawn", fail)',
        'game.on("destroy", fail)',
        'game.on("pickups.taken", fail)',
    ],
)
def test_pickups_are_neither_lost_nor_doubled(play, fault, breakage):
    story = """
    broken(0.5, 4.5)
    at(15, function(ada) ada.avatar:teleport { x = 0, y = 0 } end)
    at(25, function(ada) say(#room:entities("coin"), ada.score > 0) end)
    """
    assert play(ARENA + PICKUPS + story + breakage, fault) == ["2 true"]


@each_fault
def test_a_take_that_fails_halfway_does_not_pay_again_and_again(play, fault):
    story = """
    broken(0.5, 7)
    at(2, function() room.state.fails_in_take = true end)
    at(8, function(ada) say(ada.score) end)
    at(9.5, function(ada) say(ada.score) end)
    """
    assert play(ARENA + PICKUPS + story, fault) == ["1", "2"]


GUNS = """
local weapons = require "lib.weapons"
game.entity("crate", {})
health.give("crate", 100)
weapons.define("gun", { damage = 10, splash = 5, magazine = 1, spare = 1, reload = 1 })
weapons.arm("pawn", { weapons = { "gun" } })
function game.rules.splash_share() return 1 end
at(0.25, function(ada)
  for i = 1, 2 do room:spawn("crate", { x = ada.avatar.x, y = 20 + i * 2 }) end
end)
local function shoot(ada) weapons.fire(ada.avatar, { at = room:entities("crate")[1] }) end
local function report()
  local crates = room:entities("crate")
  say(crates[1].health, crates[2].health)
end
"""


@each_fault
@pytest.mark.parametrize("rule", ["can_fire", "muzzle"])
def test_a_shot_that_a_rule_stopped_costs_nothing(play, fault, rule):
    story = f"""
    break_rule("{rule}")
    broken(0.5, 2) at(1, shoot) at(3, shoot) at(5, shoot) at(7, shoot) at(8, report)
    """
    assert play(ARENA + GUNS + story, fault) == ["80 80"]


@pytest.mark.parametrize("rule", ["can_hurt", "damage"])
def test_a_blast_reaches_those_for_whom_the_rules_work(play, rule):
    story = f"""
    break_rule("{rule}", function(hit) return hit.target.y == 22 end)
    broken(0.5, 2) at(1, shoot) at(3, report)
    """
    assert play(ARENA + GUNS + story, "error") == ["100 90"]


def test_a_reload_ends_though_its_timer_was_lost(play):
    story = """
    at(1, shoot)
    at(1.5, function(ada) room:cancel(ada.avatar.state.reloading) end)
    at(3, shoot) at(4, report)
    """
    assert play(ARENA + GUNS + story) == ["80 80"]


@each_fault
def test_bots_think_again(play, fault):
    story = """
    require("lib.bots").think(0.1, function(_, memory)
      fail()
      memory.thought_at = room.time
    end)
    broken(0.5, 2)
    at(12, function(ada, bo) say(ada.state.bot.thought_at > 11, bo.state.bot.thought_at > 11) end)
    """
    assert play(ARENA + story, fault) == ["true true"]


def test_chat_reaches_the_others_and_a_failed_command_says_so(start, tmp_path):
    code = """
    local chat = require "lib.chat"
    game.mode {}
    chat.command("oops", { run = function() error("on purpose") end })
    function game.rules.can_hear(listener) return listener.name ~= "Ada" or error("on purpose") end
    """
    server = start(write(tmp_path / "tavern" / "init.lua", code).parent, "--no-watch")
    ada, bo = (server.player(name).join(mode="tavern") for name in ("Ada", "Bo"))
    ada.send("say", text="hello")
    assert bo.expect("said")["text"] == "hello"
    ada.send("say", text="/oops")
    assert ada.expect("told")["text"] == "/oops failed."
    assert "said" not in dict(ada.history)


@each_fault
@pytest.mark.parametrize(
    ("mode", "settings"),
    [
        ("space", ["score_limit=2", "health=1", "respawn_delay=1", "spawn_far=60"]),
        ("blindspot", ["warmup=1", "round_time=5", "rounds_to_win=2"]),
        ("island", ["warmup=1", "storm_pace=10", "health=20"]),
        ("kings", ["match_time=10", "truce=0"]),
    ],
)
def test_a_bundled_game_plays_on_after_all_its_rules_have_failed(play, fault, mode, settings):
    story = f"""
    game.extend("{mode}")
    for name in pairs(game.rules) do break_rule(name) end
    broken(0.9, 4)
    game.on("rounds.match_ended", function() room.state.ended_at = room.time end)
    game.on("respawn.spawned", function() room.state.spawned_at = room.time end)
    at(70, function()
      local dead = 0
      for _, entity in ipairs(room:entities()) do dead = dead + (entity.health == 0 and 1 or 0) end
      say(room.state.ended_at > 10, room.state.spawned_at > 10, dead)
    end)
    """
    flags = [part for each in ["bots=4", *settings] for part in ("--set", each)]
    assert play(story, fault, *flags, seconds=70) == ["true true 0"]
