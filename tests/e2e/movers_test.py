"""Movers in Lua, as a designer and a plain client meet them."""

import re

import msgpack
import pytest
from harness import ROOT, moontick, until, write

INIT = """\
game.mode { tick_rate = 60 }
game.settings { pace = 8 }
game.input_fields { jump = "bool", aim = "float" }
game.map("yard", { walls = { { min = { 5, -9 }, max = { 6, 9 } } } })
game.mover("hopper", { module = "hopper" })
game.entity("hero", { mover = "hopper", fields = {
  jumps = { type = "u8", predicted = true },
  trail = { type = "float", list = true, predicted = true },
  health = "u8",
  secret = { type = "u8", visible = "none" },
  prey = "entity",
} })
game.on("join", function(player) player.avatar = room:spawn("hero", {}) end)
"""
RUNNING = "self.vx = input.move_x * settings.pace self:slide(dt)"


def mode_with(tmp_path, step=RUNNING, above="", init=INIT, **files):
    """The step is on line 3 of hopper.lua."""
    hopper = f"{above}\nreturn function(self, input, dt, settings)\n{step}\nend\n"
    for name, text in {"init": init, "hopper": hopper, **files}.items():
        write(tmp_path / f"hop/{name}.lua", text)
    return tmp_path / "hop"


def findings(mode):
    result = moontick("check", mode, "--seconds", 0.5)
    assert result.returncode == 1, result.stdout
    return result.stdout + result.stderr


def passes(mode, tests):
    write(mode / "hop_test.lua", tests)
    result = moontick("test", mode)
    assert result.returncode == 0 and " 0 failed" in result.stdout, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("step", "advice"),
    [
        ("return room.time", "a mover has no `room`, since it also runs on its owner's client"),
        ("game.emit('a.b')", "a mover has no `game`"),
        ("state.n = 1", "a mover has no `state`"),
        ("self.state.n = 1", "a mover has no self.state"),
        ("self.vx = math.random()", "a mover can't use random numbers"),
        ("count = count + 1", 'a mover can\'t change the file-level variable "count"'),
        ("total = 1", 'a mover can\'t set the global "total"'),
        ("return maht.pi", 'did you mean "math"?'),
        ("settings.pace = 1", "settings.pace is read-only"),
        ("self.health = 1", "only if that field has predicted = true"),
        ("self.jmups = 1", 'did you mean "jumps"?'),
        ("self.yaw = 1", 'add turns = true to game.mover("hopper")'),
        ("self.grounded = true", "self.grounded is read-only"),
        ("self.vx = 0 / 0", "self.vx is not a number (NaN)"),
        ("return self.secret", 'give it visible = "owner"'),
        ("return self.prey", "sees no other entity or player"),
        ("self.slide(dt)", "call this with a colon"),
        ("self:raycast(1, 2)", "x, y or z is needed"),
        ("self:emit('jumped')", "have a dot in their name"),
        ("self:emit('a.b', self)", "an argument of self:emit"),
        ("for _ = 1, 9 do self:emit('a.b') end", "8 events in one step"),
        ("input:pressed('jmup')", 'did you mean "jump"?'),
        ("input:pressed('aim')", 'of type "bool"'),
        ("require 'lib.vec'", "belongs at the top level"),
        ("while true do pcall(error) end", "ran past 20000 instructions"),
        ("return ('a'):rep(40):find(('a*'):rep(40) .. 'b')", "ran past 20000 instructions"),
        ("while true do local _ = ('a'):rep(1e6) end", "a mover's step was stopped"),
    ],
)
def test_a_mistake_in_a_step_names_its_line_and_says_why(tmp_path, step, advice):
    found = findings(mode_with(tmp_path, step, "local count = 0"))
    assert re.search(r"hop/hopper.lua:3: .*" + re.escape(advice), found), found


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ('mover = "hopper"', 'mover = "hoper"', 'init.lua:6: .*did you mean "hopper"'),
        ('module = "hopper"', 'module = "hoper"', 'init.lua:5: .*did you mean "hopper"'),
        ('{ module = "hopper" }', "function() end", "init.lua:5: .*needs a file of its own"),
        ('module = "hopper"', 'module = "init"', "init.lua:1: a mover has no `game`"),
        ('game.mover("hopper"', 'game.mover("walk"', "init.lua:5: .*built in"),
        ('aim = "float"', 'aim = { type = "float", predicted = true }', "init.lua:3: .*entity"),
        ('"none"', '"none", predicted = true', "init.lua:6: .*must reach its owner"),
        ('"entity"', '{ type = "entity", predicted = true }', "init.lua:6: .*can't hold an entity"),
    ],
)
def test_a_mistake_in_a_declaration_gets_advice(tmp_path, old, new, advice):
    found = findings(mode_with(tmp_path, init=INIT.replace(old, new)))
    assert re.search(advice, found), found


def test_a_module_that_does_not_load_is_refused(tmp_path):
    assert "hopper.lua:1: loading the movers was stopped" in findings(
        mode_with(tmp_path, above="while true do end")
    )
    assert "hopper.lua:3: " in findings(mode_with(tmp_path, "self.vx += 1"))
    assert "must end with `return function" in findings(mode_with(tmp_path, hopper="return {}"))


def test_a_side_on_mode_has_no_heights(tmp_path):
    init = """game.mode { up = "y" }
    game.map("hills", { heights = { origin = { 0, 0 }, cell = 1, columns = 1, rows = 1, values = { 0 } } })"""
    assert re.search(
        "init.lua:2: .*make its ground of walls", findings(mode_with(tmp_path, init=init))
    )


def test_check_and_test_find_a_changed_table(tmp_path):
    mode = mode_with(tmp_path, "memory.last.x = dt", "local memory = { last = {} }")
    finding = 'hopper.lua:1: a mover changes the file-level table "memory"'
    assert finding in findings(mode)
    write(
        mode / "hop_test.lua", 'test("t", function(match) match:join("Ada") match:advance(1) end)'
    )
    result = moontick("test", mode)
    assert result.returncode == 1 and finding in result.stdout


def test_check_finds_settings_that_a_mover_changes_past_their_guard(tmp_path):
    found = findings(mode_with(tmp_path, 'rawset(settings, "last", dt)'))
    assert 'a mover changes the file-level table "settings"' in found


def test_check_reads_the_branches_that_its_bots_never_take(tmp_path):
    found = findings(mode_with(tmp_path, "if self.x > 99 then room:close() end"))
    assert "hopper.lua:3: a mover has no `room`" in found
    unused = INIT.replace('mover = "hopper", ', "")
    assert 'init.lua:5: no kind has the mover "hopper"' in findings(
        mode_with(tmp_path, init=unused)
    )


def test_a_step_that_fails_changes_nothing(start, tmp_path):
    step = """self.jumps, self.vx = self.jumps + 1, 8 self:slide(dt) self:emit("hero.moved")
    table.insert(self.trail, 1) assert(self.jumps <= 3 or self.health > 0, "worn out")"""
    init = INIT + 'game.on("hero.moved", function(hero) hero.secret = hero.secret + 1 end)'
    server = start(mode_with(tmp_path, step, init=init))
    ada = server.player().join(mode="hop")
    server.wait_log("hopper.lua:4: worn out")
    hero = f"room:player({ada.id}).avatar"
    state = f"{hero}.jumps, {hero}.secret, #{hero}.trail, math.floor({hero}.x * 60 / 8 + 0.5)"
    assert server.eval(ada.room, state).replace(",", " ").split() == ["3"] * 4


def test_a_button_held_through_a_stall_and_a_reload_is_pressed_once(start, tmp_path):
    mode = mode_with(tmp_path, 'if input:pressed("jump") then self.jumps = self.jumps + 1 end')
    server = start(mode)
    ada = server.player().join(mode="hop")
    me = f"room:player({ada.id})"

    def presses_after_a_stall(jump):
        ada.input(jump=jump)
        stalled = f"{me}.input.seq == {ada.seq} and not {me}.input.jump"
        until(lambda: server.eval(ada.room, stalled) == "true")
        return int(server.eval(ada.room, f"{me}.avatar.jumps"))

    assert [presses_after_a_stall(jump) for jump in (True, True, False, True)] == [1, 1, 1, 2]
    write(mode / "init.lua", INIT.replace("jump =", 'duck = "bool", jump ='))
    ada.expect("reloaded")
    assert presses_after_a_stall(True) == 2


def test_what_a_step_can_do(tmp_path):
    step = """
    if input:pressed("jump") then self.jumps = self.jumps + 1 end
    self.vx = input.move_x * settings.pace
    local hit = self:raycast({ x = 1 }, 20)
    for _, normal in ipairs(self:slide(dt)) do
      self:emit("hero.bumped", normal.x, hit.point.x, vec.length(hit.normal))
    end"""
    init = (
        INIT
        + """
    game.on("hero.bumped", function(hero, ...) room.state.bump = { hero, ... } end)
    game.bot(function(bot) bot:act("input", { move_x = -1, jump = true }) end)"""
    )
    passes(
        mode_with(tmp_path, step, 'local vec = require "lib.vec"', init),
        """
    test("a held button is pressed once", function(match)
      local ada = match:join("Ada")
      for _, jump in ipairs { true, true, false, true } do
        ada:act("input", { jump = jump })
        match:advance(0.1)
      end
      assert(ada.avatar.jumps == 2)
    end)
    test("it slides, and tells what it met", function(match)
      local ada = match:join("Ada")
      ada:act("input", { move_x = 1, yaw = 2 })
      match:advance(1)
      local hero, normal, point, length = table.unpack(room.state.bump)
      assert(hero == ada.avatar and normal == -1 and point == 5 and length == 1)
      assert(hero.x == 4.5 and hero.vx == 0 and hero.yaw == 2)
    end)
    test("a bot steers it, and with no player it gets an empty input", function(match)
      local bot, stray = room:add_bot(), room:spawn("hero", { vx = 3 })
      match:advance(1)
      assert(bot.avatar.x < -7 and bot.avatar.jumps == 1)
      assert(stray.x == 0 and stray.vx == 0 and stray.jumps == 0)
    end)""",
    )


def test_a_step_can_list_the_settings(tmp_path):
    passes(
        mode_with(tmp_path, "for name, value in pairs(settings) do self.x = #name + value end"),
        """test("pairs", function(match)
      local hero = room:spawn("hero", {})
      match:advance(room.dt)
      assert(hero.x == #"pace" + 8)
    end)""",
    )


def test_movers_of_all_sorts_run_in_id_order(tmp_path):
    init = INIT + 'game.entity("hound", { mover = "seek", speed = 100 })'
    passes(
        mode_with(tmp_path, "self.x = self.x - 1", init=init),
        """test("order", function(match)
      local early, hero, late = room:spawn("hound", {}), room:spawn("hero", {}), room:spawn("hound", {})
      early.target, late.target = hero, hero
      match:advance(room.dt)
      assert(early.x == 0 and hero.x == -1 and math.abs(late.x + 1) < 1e-9)
    end)""",
    )


def test_a_plain_client_follows_snapshots_and_is_sent_no_other_script(start, tmp_path):
    files = {
        "tuning": "return { TOP = 1 } -- for all to see",
        "loot": "return { 'odds of a crown' }",
    }
    init = INIT + 'require "loot"\nrequire "lib.health"\n'
    mode = mode_with(tmp_path, RUNNING, 'local tuning = require "tuning"', init, **files)
    ada = start(mode).player()
    assert "for all to see" not in str(ada.rooms())
    ada.join(mode="hop")
    ada.input(move_x=-1)
    ada.snapshot(lambda snapshot: snapshot["entities"] and snapshot["entities"][0]["x"] < -0.1)
    joined = dict(ada.history)["joined"]
    assert set(joined["movers"]) == {"hop/hopper.lua", "hop/tuning.lua"}
    assert "mover" not in joined["schema"]["kinds"][0]

    write(mode / "tuning.lua", "return { TOP = 2 }")
    reloaded = ada.expect("reloaded")
    assert reloaded["movers"]["hop/tuning.lua"] == b"return { TOP = 2 }"
    assert reloaded["epoch"] == joined["epoch"]

    sent = msgpack.packb(ada.history)
    for path in [mode / "init.lua", mode / "loot.lua", ROOT / "scripts/lib/health.lua"]:
        lines = [line.strip() for line in path.read_bytes().splitlines()]
        assert [line for line in lines if len(line) > 12 and line in sent] == []


def test_a_race_of_bots_replays(tmp_path):
    recording = tmp_path / "race.tape"
    played = moontick(
        "sim", ROOT / "scripts/game/climb", "--bots", 3, "--seconds", 5, "--record", recording
    )
    assert played.returncode == 0, played.stdout + played.stderr
    replayed = moontick("replay", recording)
    assert replayed.returncode == 0, replayed.stdout + replayed.stderr


def test_another_folder_replaces_a_mover_and_builds_on_it(tmp_path):
    mode_with(tmp_path)
    write(
        tmp_path / "fast/init.lua", 'game.extend("hop") game.mover("hopper", { module = "twice" })'
    )
    write(
        tmp_path / "fast/twice.lua",
        'local hop = require "@hop.hopper" return function(...) hop(...) hop(...) end',
    )
    passes(
        tmp_path / "fast",
        """test("twice as far", function(match)
      local ada = match:join("Ada")
      ada:act("input", { move_x = -1 })
      match:advance(1)
      assert(ada.avatar.x < -15)
    end)""",
    )
