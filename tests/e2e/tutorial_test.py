"""docs/tutorial.md is followed from its own text, by a player who stays connected throughout."""

import re

from harness import moontick, until, write
from tutorial import blocks_of, edit


def commands_of(step):
    lines = "".join(text for language, text in blocks_of(step) if language == "sh").splitlines()
    return [line.split()[1:] for line in lines]


def test_the_tutorial(start, tmp_path):
    folder = tmp_path / "games"
    folder.mkdir()
    script = folder / "coins/init.lua"

    def run(*arguments):
        result = moontick(*arguments, cwd=folder)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def wait_for(condition):
        until(lambda: server.eval(ada.room, condition) == "true", condition)

    def save(step, word):
        """Waits until the player is sent a schema that has this word in it."""
        edit(folder, step)
        ada.expect("reloaded", lambda reloaded: repr(word) in repr(reloaded["schema"]))

    new, serve = commands_of(1)
    run(*new)
    server = start(*serve[1:], cwd=folder)
    ada = server.player("Ada").join(mode="coins")
    avatar = f"room:player({ada.id}).avatar"
    assert server.eval(ada.room, "#room:players()") == "4"
    assert blocks_of(2) == [("lua", script.read_text())]

    edit(folder, 3)
    wait_for(f"{avatar}.speed == 12")

    good = script.read_text()
    edit(folder, 4)
    promised = dict(blocks_of(4))["text"].strip()
    shown = ada.expect("mt.notice", lambda notice: notice["level"] == "error")["text"]
    assert re.sub(r'player "\w+"', 'player "Luna"', shown) == promised
    assert promised in moontick("check", "coins", cwd=folder).stdout
    write(script, good)

    save(5, "cat")

    save(6, "ding")
    server.eval(ada.room, f'room:spawn("coin", {{ x = {avatar}.x, y = {avatar}.y }})')
    assert ada.expect("mt.play")["sound"] == "ding"

    save(7, "dash")
    ada.input(move_x=1, dash=True)
    wait_for(f"{avatar}.rest > 0")

    save(8, "news")
    wait_for('room.news:find("Gold rush in") ~= nil')
    server.api("POST", f"rooms/{ada.room}/step", {"ticks": 180})
    assert int(server.eval(ada.room, '#room:entities("coin")')) > 6

    edit(folder, 9)
    [test] = commands_of(9)
    assert "3 passed, 0 failed" in run(*test)

    new_mod, pack = commands_of(10)
    run(*new_mod)
    edit(folder, 10)
    run(*pack)
    assert (folder / "magnet-1.0.zip").exists()
    run("check", ".", "--seconds", 2)
    server.api("POST", "reload", {})
    bo = server.player("Bo").create("coins", mods=["magnet"])
    assert server.eval(bo.room, 'room:spawn("coin", {}).speed') == "10.0"
