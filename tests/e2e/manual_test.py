"""The manual's Lua is run as it stands, and the tutorial is followed step by step."""

import re

import pytest
from harness import ROOT, moontick, write

# In these pages, each example is a whole init.lua, unless a comment above it says otherwise.
PAGES = ["README.md"] + [
    f"docs/{page}.md" for page in ("games", "hot-reload", "library", "modding", "script-api")
]


def examples_in(page):
    text = (ROOT / page).read_text()
    return re.findall(r"(?<!<!-- fragment -->\n)```lua\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_every_example_passes_check(tmp_path, page):
    examples = examples_in(page)
    for number, example in enumerate(examples):
        write(tmp_path / f"example{number}" / "init.lua", example)
    result = moontick("check", tmp_path, "--seconds", 2)
    assert result.returncode == 0, result.stdout + result.stderr
    assert len(re.findall("^ok ", result.stdout, re.MULTILINE)) == len(examples) > 0


def test_the_tutorial(start, tmp_path):
    dash, counter, dash_test = examples_in("docs/tutorial.md")
    [promised] = re.findall(r"coins/init.lua:\d+: .*", (ROOT / "docs/tutorial.md").read_text())
    assert moontick("new", "coins", cwd=tmp_path).returncode == 0
    script, tests = tmp_path / "coins/init.lua", tmp_path / "coins/coins_test.lua"
    server = start("coins", "--bots", 3, cwd=tmp_path)
    player = server.player().join(mode="coins")
    speed = f"room:player({player.id}).avatar.speed"

    def save(text):
        write(script, text)
        return player.expect("reloaded")["schema"]

    save(script.read_text().replace("default = 8", "default = 14"))
    assert server.eval(player.room, speed) == "14.0"
    assert save(script.read_text() + dash)["packets"][0]["bind"] == "space"

    good = script.read_text()
    write(script, good.replace("runner.owner.score =", "runner.owner.scroe ="))
    shown = player.expect("mt.notice", lambda notice: notice["level"] == "error")["text"]
    assert re.sub(r'player "\w+"', 'player "Luna"', shown) == promised
    assert promised in moontick("check", "coins", cwd=tmp_path).stdout

    write(script, good + counter)
    player.snapshot(lambda snapshot: snapshot.get("room", {}).get("collected"))

    write(tests, tests.read_text() + dash_test)
    assert "3 passed, 0 failed" in moontick("test", "coins", cwd=tmp_path).stdout
