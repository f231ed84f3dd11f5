"""`moontick test`, `check` and `new`, as a designer uses them."""

import json
import re
import subprocess

import pytest
from harness import BINARY, ROOT, moontick, until, write

TAG = """\
game.mode { max_players = 2, join_fields = { team = "string" } }
local settings = game.settings { worth = { default = 1, max = 9 } }
game.player_fields { score = "u32" }
game.packet("add", { rate = 2 })
game.packet("added", { from = "server", fields = { who = "player" } })
game.on_packet("add", function(player)
  player.score = player.score + settings.worth
  player.profile.adds = (player.profile.adds or 0) + 1
  room:submit("best", player, player.score)
  room:broadcast("added", { who = player })
end)
game.on("join", function(player, data) print(player.name, "joins", data.team) end)
game.on("tag.rows", function(rows) room.state.leader = rows[1].name end)
game.on("reload", function() room.state.reloads = (room.state.reloads or 0) + 1 end)
"""


def run_tests(tmp_path, tests, *arguments, mode=TAG):
    write(tmp_path / "tag" / "init.lua", mode)
    write(tmp_path / "tag" / "tag_test.lua", tests)
    return moontick("test", "tag", *arguments, cwd=tmp_path)


def test_a_match_stands_in_for_the_server(tmp_path):
    result = run_tests(
        tmp_path,
        """
test("packets", { settings = { worth = 3 } }, function(match)
  local a, b = match:join("a", { team = "red" }), match:join("b")
  expect({ match:join("c") }):to_equal { nil, "the room is full", "room_full" }
  match:disconnect(b)
  for _ = 1, 3 do a:act("add") end
  expect(a.score):to_equal(0)
  match:advance()
  match:reconnect(b)
  expect(a.score):to_equal(6)
  expect(a:received("added")):to_equal { { who = a }, { who = a } }
  expect(a:received("error")[1].code):to_equal("rate_limited")
  expect(b:received("added")):to_have_length(0)
  expect(match:log()):to_contain("a joins red")
end)
test("what is stored", function(match)
  local a = match:join("a")
  a:act("add")
  match:advance(1)
  expect(room.tick):to_equal(30)
  match:leave(a)
  local again = match:join("a")
  assert(not a.valid and again.id == a.id and again.profile.adds == 1)
  room:leaderboard("best", "tag.rows")
  match:advance(0.1)
  match:reload()
  expect(room.state):to_equal { leader = "a", reloads = 1 }
  expect(match:leaderboard("best")[1].score):to_equal(1)
end)
""",
    )
    assert result.returncode == 0, result.stdout
    assert "2 passed, 0 failed" in result.stdout


def test_a_test_can_ask_who_is_sent_a_field(tmp_path):
    mode = """game.mode {}
local function secret(visible) return { type = "u8", visible = visible } end
game.room_fields { deck = secret "none", pot = "u8", clue = secret(function(_, p) return p.id == 1 end) }
game.player_fields { plan = secret "group", mood = secret { range = 5 } }
game.entity("spy", { visible = { range = 10 }, fields = { hat = "u8", orders = secret "owner" } })
"""
    test = """test("t", function(match)
  local a, b, c = match:join("a"), match:join("b"), match:join("c")
  for index, x in ipairs { 0, 8, 100 } do
    room:players()[index].avatar = room:spawn("spy", { x = x })
  end
  local function seers(subject, field)
    local names = ""
    for _, player in ipairs(room:players()) do
      names = names .. (player:sees(subject, field) and player.name or "")
    end
    return names
  end
  expect({ seers(room, "deck"), seers(room, "pot"), seers(room, "clue") }):to_equal { "", "abc", "a" }
  expect({ seers(a.avatar, "hat"), seers(a.avatar, "orders") }):to_equal { "ab", "a" }
  expect(seers(a, "mood")):to_equal("a")
  b.avatar.x, a.group, c.group = 4, "red", "red"
  expect({ seers(b, "mood"), seers(a, "plan") }):to_equal { "abc", "ac" }
  expect(function() a:sees(b, "plna") end):to_fail('did you mean "plan"?')
  expect(function() a:sees(b.input, "yaw") end):to_fail("the room, a player or an entity")
  match:leave(c)
  expect({ seers(c, "plan"), seers(nil, "plan") }):to_equal { "", "" }
end)"""
    result = run_tests(tmp_path, test, mode=mode)
    assert result.returncode == 0, result.stdout


FAILURES = {
    "local n = 2 assert(n + 1 == 4)": "assert(n + 1 == 4) failed: n + 1 is 3",
    "local a, b = 1, {} assert(a > 0 and #b > a, 'few')": "few: #b is 0, and a is 1",
    "expect({ 1, { k = 2 } }):to_equal { 1, { k = 3 } }": "at [2].k, 2 is not 3",
    "expect({}):to_be({})": "expected {} to be {}",
    "expect(1.5):to_be_near(1, 0.1)": "expected 1.5 to be within 0.1 of 1",
    "expect(1):to_be_above(1)": "expected 1 to be above 1",
    "expect(nil):to_be_below(1)": "expected nil to be below 1",
    "expect('abc'):to_have_length(2)": "to have length 2, not 3",
    "expect({ 'x' }).never:to_contain('x')": 'expected { "x" } never to contain "x"',
    "expect(print):to_fail()": "to fail; it returned",
    "expect(1):to_eqaul(1)": 'did you mean "to_equal"?',
    "expect(1).to_equal(1)": "with a colon",
    "match.advance(1)": "with a colon",
    "match:join():received('addded')": 'did you mean "added"?',
    "while true do end": "stopped after 1000 ms",
}


def test_a_failure_shows_its_line_and_both_values(tmp_path):
    tests = "".join(f"test('t', function(match) {body} end)\n" for body in FAILURES)
    result = run_tests(tmp_path, tests, "--timeout", 1)
    assert result.returncode == 1
    assert f"0 passed, {len(FAILURES)} failed" in result.stdout
    lines = [line.strip() for line in result.stdout.splitlines()]
    for number, message in enumerate(FAILURES.values(), 1):
        place = f"tag/tag_test.lua:{number}: "
        assert any(line.startswith(place) and message in line for line in lines), result.stdout


def test_a_handlers_error_fails_the_test_even_under_pcall(tmp_path):
    mode = "game.mode {}\ngame.on('tick', function() error('broken') end)"
    test = "test('t', function(match) pcall(match.advance, match, 1) end)"
    result = run_tests(tmp_path, test, mode=mode)
    assert result.returncode == 1
    assert "tag/init.lua:2: broken" in result.stdout


def test_the_second_run_catches_state_that_is_put_back_before_the_end(tmp_path):
    mode = """game.mode {}
local armed = false
game.on("tick", function()
  room.state.fired = armed
  armed = room.tick == 1
end)"""
    test = "test('t', function(match) match:advance(2 / 30) assert(room.state.fired) end)"
    result = run_tests(tmp_path, test, mode=mode)
    assert result.returncode == 1
    assert "a reload before every tick" in result.stdout
    assert 'tag/init.lua:2: a handler changes the file-level variable "armed"' in result.stdout
    assert moontick("test", tmp_path / "tag", "--once").returncode == 0


def test_a_filter_picks_tests_and_must_match_one(tmp_path):
    tests = "test('Scoring', function() end) test('other', function() error('no') end)"
    assert "1 passed, 0 failed" in run_tests(tmp_path, tests, "--filter", "scor").stdout
    assert run_tests(tmp_path, tests, "--filter", "nothing").returncode == 1


def test_wrong_options_and_broken_files_fail_without_hiding_the_rest(tmp_path):
    write(tmp_path / "tag" / "broken_test.lua", "\ntest(")
    write(tmp_path / "twice" / "init.lua", "game.mod {} game.settings { worth = 2 }")
    write(
        tmp_path / "twice" / "twice_test.lua",
        "test('t', { mode = 'tag' }, function(match)\n"
        "  local a = match:join() a:act('add') match:advance() assert(a.score == 2) end)",
    )
    tests = (
        "test('a', { settings = { wroth = 1 } }, print)\ntest('b', { mods = { 'twice' } }, print)"
    )
    result = run_tests(tmp_path, tests, "twice")
    assert "tag/broken_test.lua:2: " in result.stdout
    assert 'tag_test.lua:1: tag has no setting "wroth"; did you mean "worth"?' in result.stdout
    assert "2 passed, 2 failed" in result.stdout


def test_watch_runs_again_at_each_save(tmp_path):
    run_tests(tmp_path, "test('t', function() error('no') end)")
    output = tmp_path / "output.txt"
    with output.open("w") as file:
        process = subprocess.Popen([BINARY, "test", tmp_path / "tag", "--watch"], stdout=file)
    try:
        until(lambda: "0 passed, 1 failed" in output.read_text())
        write(tmp_path / "tag" / "tag_test.lua", "test('t', function() end)")
        until(lambda: "1 passed, 0 failed" in output.read_text())
    finally:
        process.terminate()
        process.wait()


SLIPS = """\
game.mode {}
local settings = game.settings { damage = 1 }
local round = 0
local seen = {}
local guns = { rifle = { damage = 5 } }
local Quest = {}
game.packet("taunt", {})
game.packet("wave", {})
game.on_packet("wave", function(player) seen[player.id] = true end)
game.on("start", function()
  round = round + 1
  room.state.gun, room.state.quest = guns.rifle, setmetatable({}, Quest)
  room.state.todo = { { done = function() end } }
  game.emit("bomb.exploded")
end)
game.on("bomb.exploed", print)
game.on("my.never", function()
  total = setings.damage + settings.damge
end)
game.on("reconnect", function(player) return player.avatar.x end)
"""


def test_check_reports_each_kind_of_slip_at_its_line(tmp_path):
    write(tmp_path / "slips" / "init.lua", SLIPS)
    write(tmp_path / "slips" / "draft.lua", "\n\nif then")
    write(tmp_path / "typo" / "init.lua", "game.mode { tick_rat = 5 }")
    write(tmp_path / "tag" / "init.lua", TAG)
    result = moontick("check", ".", cwd=tmp_path)
    assert result.returncode == 1
    for finding in (
        'slips/init.lua:3: a handler changes the file-level variable "round"',
        'slips/init.lua:4: a handler changes the file-level variable "seen"',
        'slips/init.lua:5: room.state.gun is the file-level table "guns.rifle"',
        'slips/init.lua:6: room.state.quest\'s metatable is the file-level table "Quest"',
        'slips/init.lua:7: client packet "taunt" has no handler',
        "slips/init.lua:13: room.state.todo[1].done is a function",
        'slips/init.lua:16: nothing raises the event "bomb.exploed"; did you mean "bomb.exploded"?',
        'slips/init.lua:18: unknown global "total"; write "local" before it',
        'slips/init.lua:18: unknown global "setings"',
        'slips/init.lua:18: unknown setting "damge"; did you mean "damage"?',
        "slips/init.lua:20: attempt to index a nil value",
        "slips/draft.lua:3: ",
        'typo/init.lua:1: game.mode: unknown option "tick_rat"; did you mean "tick_rate"?',
        "ok    tag",
    ):
        assert finding in result.stdout


MODDERS_SLIPS = """\
game.extend("space")
game.settings { damgae = 2, unused_so_far = 1 }
function game.rules.kill_scroe() return 2 end
function game.rules.admitt() return false end
game.mode { look = { spann = 30, soundtrack = "for another client", custom = { "soundtrack" } } }
game.entity("ship", { look = { colour = "red", shape = "circel" } })
game.room_fields { pot = { type = "u8", bind = "a", look = { txet = "{pot}" } } }
game.packet("fire", { bind = "Space" })
game.packet("boom", { from = "server", look = { { effect = "brust" } } })
"""


def test_check_reports_near_misses_that_would_do_nothing(tmp_path):
    write(tmp_path / "m" / "init.lua", MODDERS_SLIPS)
    result = moontick("check", "m", "--seconds", 1, cwd=tmp_path)
    assert sorted(line for line in result.stdout.splitlines() if line.startswith("m/")) == [
        'm/init.lua:2: nothing reads the setting "damgae"; did you mean "damage"?',
        'm/init.lua:3: nothing asks the rule "kill_scroe"; did you mean "kill_score"?',
        'm/init.lua:4: nothing asks the rule "admitt"; did you mean "admit"?',
        'm/init.lua:5: unknown hint "spann"; did you mean "span"?',
        'm/init.lua:6: unknown hint "colour"; did you mean "color"?',
        'm/init.lua:6: unknown shape "circel"; did you mean "circle"?',
        'm/init.lua:7: unknown hint "txet"; did you mean "text"?',
        'm/init.lua:8: unknown bind "Space"; did you mean "space"?',
        'm/init.lua:9: unknown effect "brust"; did you mean "burst"?',
    ]


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("game.mode { title = \u201cHi\u201d }", "a curly quote"),
        ("game.mode\u00a0{}", "a no-break space"),
        ("if 1 != 2 then end", "!= as ~="),
        ("n += 1", "n = n + 1"),
        ("n -= 1", "n = n - 1"),
        ("// a note", "starts with --"),
        ("game:mode {}", "with a dot, as game.mode"),
    ],
)
def test_habits_from_elsewhere_get_advice(tmp_path, line, advice):
    write(tmp_path / "m" / "init.lua", line)
    assert advice in moontick("check", "m", cwd=tmp_path).stdout


def test_all_that_ships_passes_check():
    result = moontick("check", ROOT / "scripts/game", ROOT / "examples/mods", "--seconds", 5)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("arguments", [["coins"], ["mon été"], ["duel", "--extend", "space"]])
def test_a_new_mode_passes_its_tests_and_is_never_overwritten(tmp_path, arguments):
    folder = tmp_path / arguments[0]
    assert moontick("new", *arguments, cwd=tmp_path).returncode == 0
    assert "2 passed, 0 failed" in moontick("test", folder).stdout
    assert moontick("check", folder, "--seconds", 2).returncode == 0
    [library] = json.loads((folder / ".luarc.json").read_text())["workspace.library"]
    assert (folder / library / "lib/meta/room.lua").exists()

    write(folder / "init.lua", "-- mine")
    assert moontick("new", *arguments, cwd=tmp_path).returncode == 1
    assert (folder / "init.lua").read_text() == "-- mine"


def test_every_template_passes_check_and_its_tests(tmp_path):
    listed = re.search(r"--template (\S+)", moontick("new", "--help").stdout)[1].split("|")
    folders = {folder.name for folder in (ROOT / "runtime/cli/tools/templates").iterdir()}
    assert set(listed) == folders - {"extension", "mod"}
    for template in listed:
        made = moontick("new", f"mon été {template}", "--template", template, cwd=tmp_path)
        assert made.returncode == 0, made.stderr
    for command in (["check", "--seconds", 5], ["test"]):
        result = moontick(*command, tmp_path)
        assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ['a"b'],
        ["lib"],
        [""],
        ["x" * 64],
        ["x", "--extend", "spcae"],
        ["x", "--template", "shoter"],
        ["x", "--template", "ball", "--mod"],
    ],
)
def test_new_refuses_what_would_not_load(tmp_path, arguments):
    assert moontick("new", *arguments, cwd=tmp_path).returncode == 2
    assert not list(tmp_path.iterdir())
