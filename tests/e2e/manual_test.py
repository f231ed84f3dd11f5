"""The manual's Lua is run as it stands."""

import os
import re
import shutil
import subprocess

import pytest
from harness import ROOT, TIMEOUT, moontick, write
from manual import PAGES, Block, blocks_in, lay_out, name_of

# The blocks that have a test of their own, here or in tutorial_test.py. manual.py lays out the rest.
GIVEN = {block.code for block in blocks_in("docs/tutorial.md")}


def examples_in(page):
    return [block.code for block in blocks_in(page)]


def given(examples):
    """Passes them to the test as `lua`. It unpacks them all, so one more on the page fails it."""
    GIVEN.update(examples)
    return pytest.mark.parametrize("lua", [examples], ids=["lua"])


def succeeds(*arguments, **options):
    result = moontick(*arguments, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("page", [*filter(blocks_in, PAGES)], ids=name_of)
def test_every_example_passes_check_and_its_tests(tmp_path, page):
    blocks = [block for block in blocks_in(page) if block.code not in GIVEN]
    if folders := lay_out(blocks, tmp_path):
        report = succeeds("check", tmp_path, "--seconds", 2)
        assert len(re.findall("^ok ", report, re.MULTILINE)) == len(folders)
    if any(tmp_path.glob("*/*_test.lua")):
        assert " 0 failed" in succeeds("test", tmp_path)


def test_an_example_that_breaks_its_promise_fails(tmp_path):
    code = 'game.mode {}\ngame.on("start", function()\n  print(1 + 1) --> 3\nend)\n'
    lay_out([Block(1, code)], tmp_path)
    assert "it never prints: 3" in moontick("test", tmp_path).stdout


def test_a_bag_with_a_shop_takes_thirty_lines():
    _name, *market = examples_in("docs/screens.md")[0].splitlines()
    assert len(market) <= 30
    assert max(map(len, market)) <= 100


# With no window, this holds D down and looks at what is drawn. Once the runner has walked past
# where any can spawn, it cuts the connection, and prints whether the same runner came back.
LOVE_PLAYER = """
function love.errorhandler(problem)
  print(debug.traceback(problem))
  os.exit(1)
end
local update, drawn, epoch, avatar, back = love.update, 0, nil, nil, nil
local keyboard = { isDown = function(key) return key == "d" end }
local graphics = { circle = function(_, x) drawn = x end }
function love.update(dt)
  love.keyboard, love.graphics = keyboard, graphics
  update(dt)
  love.draw()
  love.keyboard, love.graphics = nil, nil
  local _, me = client:me()
  if me and not avatar and drawn > 400 + 10 * 20 then
    epoch, avatar = client.epoch, me.id
    client.peer:disconnect()
  elseif me and avatar and client.epoch ~= epoch then
    back = back or client.snapshot.tick
    if client.snapshot.tick > back + 10 then
      print(me.id == avatar and "the same runner" or "another runner")
      love.event.quit()
    end
  end
end
"""


@pytest.mark.skipif(not shutil.which("love"), reason="LÖVE is not installed")
@given(examples_in("docs/engines.md"))
def test_the_love_game_walks_and_resumes(start, tmp_path, lua):
    [main], [tag] = lua, examples_in("README.md")
    server = start(write(tmp_path / "tag/init.lua", tag).parent)
    main, addresses = re.subn(r"(?<=127\.0\.0\.1:)\d+", str(server.port), main)
    assert addresses == 1
    game = write(tmp_path / "game/main.lua", main + LOVE_PLAYER).parent
    for name in ("client.lua", "msgpack.lua"):
        shutil.copy(ROOT / "examples/love" / name, game)
    write(
        game / "conf.lua",
        """function love.conf(config)
          for name in pairs(config.modules) do
            config.modules[name] = name == "event" or name == "timer"
          end
        end""",
    )
    environment = os.environ | {"XDG_DATA_HOME": str(tmp_path)}
    result = subprocess.run(
        ["love", game],
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
        check=False,
        env=environment,
    )
    assert (result.returncode, result.stdout) == (0, "the same runner\n"), result.stderr
