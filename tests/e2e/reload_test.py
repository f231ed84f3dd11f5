"""Reloading a running server: the watcher, rehearsal, versions and recordings."""

import json
import shutil
import subprocess

import pytest
from conftest import COUNTER
from harness import ROOT, moontick, save, until, write


def saying(rules):
    return COUNTER.replace('"first"', f'"{rules}"')


def ask(client):
    """The mode's word for its version, and the player's score, which this raises."""
    client.send("add")
    added = client.expect("added")
    return added["rules"], added["score"]


def wait_for_rules(client, rules):
    until(lambda: ask(client)[0] == rules, f"the rules to say {rules}")


def mode_of(server, name="counter"):
    return next(mode for mode in server.api("GET", "modes")["modes"] if mode["mode"] == name)


def error_notice(client):
    return client.expect("mt.notice", lambda notice: notice["level"] == "error")


@pytest.fixture
def script(modes):
    return modes / "counter" / "init.lua"


@pytest.fixture
def quiet(start, modes):
    """A server that reloads only when asked."""
    return start(modes, "--no-watch")


def test_a_save_changes_the_rules_and_keeps_the_score(server, script):
    client = server.player("ann", "enet").join(mode="counter")
    assert ask(client) == ("first", 1)
    write(script, saying("second"))
    version = client.expect("reloaded")["version"]
    assert ask(client) == ("second", 2)
    server.wait_log(rf"counter reloaded \(counter/init.lua\): version {version}, 1 room, \d+ ms")
    assert server.log.count("counter reloaded") == 1


def test_every_way_of_saving_is_seen(server, script, modes, tmp_path):
    client = server.player().join(mode="counter")

    write(script.with_name("init.lua.tmp"), saying("renamed")).rename(script)
    wait_for_rules(client, "renamed")

    script.rename(script.with_name("init.lua~"))
    write(script.with_name(".init.lua.swp"), b"\0not Lua")
    write(script.with_name(".#init.lua"), b"nor this")
    write(script, saying("backed up"))
    wait_for_rules(client, "backed up")

    write(tmp_path / "next" / "init.lua", saying("new folder"))
    shutil.rmtree(script.parent)
    (tmp_path / "next").rename(script.parent)
    wait_for_rules(client, "new folder")

    write(tmp_path / "all" / "counter" / "init.lua", saying("new root"))
    modes.rename(tmp_path / "old")
    (tmp_path / "all").rename(modes)
    wait_for_rules(client, "new root")

    write(script, b"\xef\xbb\xbf#!/usr/bin/lua\r\n" + saying("é").replace("\n", "\r\n").encode())
    wait_for_rules(client, "é")


def test_an_edit_that_raises_no_event_is_found_by_its_date(start, modes, script, tmp_path):
    target = write(tmp_path / "elsewhere" / "rules.lua", COUNTER)
    script.unlink()
    script.hardlink_to(target)  # the watched folder is not told of writes by the other name
    client = start(modes).player().join(mode="counter")
    for rules in ("second", "third"):
        write(target, saying(rules))
        wait_for_rules(client, rules)


def test_an_empty_or_missing_file_keeps_the_running_version(server, script):
    client = server.player().join(mode="counter")
    with open(script, "w") as file:
        server.wait_log("counter refused")
        assert ask(client) == ("first", 1)
        file.write(saying("written late"))
    wait_for_rules(client, "written late")

    write(script.with_name("other.lua"), "return 1")
    script.unlink()
    until(lambda: mode_of(server)["error"], "the mode to be missed")
    assert ask(server.player().create("counter")) == ("written late", 1)

    write(script, saying("wide").encode("utf-16"))
    server.wait_log("UTF-16")
    assert ask(client)[0] == "written late"


def test_a_checkout_of_several_files_lands_whole(start, modes, script):
    def commit(branch):
        for index in range(8):
            write(script.parent / "parts" / f"p{index}.lua", f'return "{branch}"')
        check = f'for i = 0, 7 do assert(require("parts.p" .. i) == "{branch}") end'
        write(script, saying(branch) + check)
        for command in (["checkout", "-b", branch], ["add", "."], ["commit", "-m", branch]):
            git(*command)

    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        subprocess.run(["git", *identity, *arguments], cwd=modes, check=True, capture_output=True)

    git("init")
    commit("one")
    commit("two")
    server = start(modes)
    client = server.player().join(mode="counter")
    git("checkout", "one")
    wait_for_rules(client, "one")
    assert len(mode_of(server)["versions"][0]["files"]) == 9


def test_modes_come_and_go(start, modes):
    server = start(modes, "--bots", 1)
    write(modes / "mon jeu é" / "init.lua", saying("newcomer"))
    until(lambda: len(server.api("GET", "rooms")["rooms"]) == 2, "a room of the new mode")
    client = server.player().join(mode="mon jeu é")
    shutil.rmtree(modes / "mon jeu é")
    until(lambda: client.rooms()["modes"] == ["counter"])
    assert ask(client)[0] == "newcomer"


def test_a_broken_mode_holds_up_no_other_and_starts_once_mended(start, modes):
    broken = write(modes / "broken" / "init.lua", "game.mode {\n  title = = 1 }")
    server = start(modes)
    server.wait_log(r"broken does not load: .*init.lua:2:")
    client = server.player()
    assert client.refused("join_room", mode="broken") == "no_such_mode"
    write(broken, COUNTER)
    server.wait_log("broken reloaded")
    client.join(mode="broken")


def test_a_library_edit_reloads_the_modes_that_use_it(start, modes, tmp_path):
    word = write(tmp_path / "scripts" / "lib" / "word.lua", 'return "old"')
    (tmp_path / "scripts" / "game").mkdir()
    user = 'local word = require "lib.word"\n' + COUNTER.replace('"first"', "word")
    for name in "ab":
        write(modes / name / "init.lua", user)
    server = start(modes, "--scripts", tmp_path / "scripts")
    clients = [server.player().join(mode=name) for name in "ab"]
    write(word, 'return "new"')
    for client in clients:
        wait_for_rules(client, "new")
    assert len(mode_of(server, "counter")["versions"]) == 1


def test_an_edit_of_a_mod_reaches_only_its_rooms(start, modes):
    source = "game.mod {}\ngame.settings { step = %d }"
    mod = write(modes / "stride" / "init.lua", source % 10)
    server = start(modes)
    plain = server.player().create("counter")
    modded = server.player().create("counter", mods=["stride"])
    assert ask(modded)[1] == 10
    save(mod, source % 20)
    modded.expect("reloaded")
    assert (ask(modded)[1], ask(plain)[1]) == (30, 1)
    assert "reloaded" not in dict(plain.history)

    save(mod, source % 30 + '\ngame.on("tick", function() error("slipped") end)')
    assert "slipped" in error_notice(modded)["text"]
    assert ask(server.player().create("counter", mods=["stride"]))[1] == 20


def test_players_are_shown_why_an_edit_was_refused(server, script):
    client = server.player().join(mode="counter")
    save(script, "game.mode {}\n\nlocal = 1")
    notice = error_notice(client)
    assert (notice["file"].endswith("counter/init.lua"), notice["line"]) == (True, 3)
    assert ask(client) == ("first", 1)
    save(script, COUNTER)
    assert client.expect("mt.notice")["level"] == "info"
    assert mode_of(server)["error"] is None


def test_rehearsal_catches_what_only_a_real_packet_reaches(quiet, script):
    client = quiet.player().join(mode="counter")
    write(script, COUNTER.replace("settings.step", "settings.step.oops"))
    ask(client)
    quiet.api("POST", f"rooms/{client.room}/pause")  # so that the packet stays recent
    report = quiet.api("POST", "reload", status=409)
    assert "init.lua:" in report["error"]["message"]
    assert report["modes"][0]["result"] == "refused"
    quiet.api("POST", f"rooms/{client.room}/resume")
    assert ask(client) == ("first", 2)
    assert "mt.notice" not in dict(client.history)

    assert quiet.api("POST", "reload", {"force": True})["modes"][0]["rooms"] == 1
    client.send("add")
    assert until(lambda: quiet.api("GET", "errors")["errors"])[0]["room"] == client.room

    quiet.api("POST", "modes/counter/rollback")
    assert ask(client) == ("first", 3)
    assert [version["live"] for version in mode_of(quiet)["versions"]] == [False, True]
    quiet.api("POST", "modes/counter/rollback", status=404)


def test_a_roll_back_holds_until_that_mode_is_edited(server, script, modes):
    client = server.player().join(mode="counter")
    write(script, saying("second"))
    wait_for_rules(client, "second")
    server.api("POST", "modes/counter/rollback")
    write(modes / "other" / "init.lua", COUNTER)
    server.wait_log("other reloaded")
    server.api("POST", "reload", {"mode": "other"})  # queues behind the watcher's
    assert ask(client)[0] == "first"
    write(script, saying("third"))
    wait_for_rules(client, "third")


def test_a_room_that_cannot_move_is_listed_and_the_rest_go_on(quiet, script):
    clients = [quiet.player().create("counter") for _ in range(5)]
    last = clients[-1]  # past the few that are copied for rehearsal
    quiet.eval(last.room, "room:players()[1].score = 1000")
    write(
        script,
        saying("narrow").replace('player_fields { score = "u32"', 'player_fields { score = "u8"'),
    )
    result = quiet.api("POST", "reload")["modes"][0]
    assert (result["rooms"], [entry["room"] for entry in result["stale"]]) == (4, [last.room])
    assert (ask(clients[0]), ask(last)) == (("narrow", 1), ("first", 1001))
    assert "score" in mode_of(quiet)["stale"][0]["error"]

    quiet.eval(last.room, "room:players()[1].score = 10")
    assert quiet.api("POST", "reload")["modes"][0]["rooms"] == 1
    assert ask(last) == ("narrow", 11)
    assert mode_of(quiet)["stale"] == []


def test_a_new_schema_starts_an_epoch_and_a_new_rate_applies(quiet, script):
    client = quiet.player().join(mode="counter")
    edited = COUNTER.replace("tick_rate = 60", "tick_rate = 20")
    write(script, edited + 'game.room_fields { round = { type = "u8", default = 3 } }')
    quiet.api("POST", "reload")
    reloaded = client.expect("reloaded")
    assert reloaded["epoch"] != client.joined["epoch"]
    assert client.snapshot(lambda s: s["epoch"] == reloaded["epoch"])["room"] == {"round": 3}
    assert quiet.api("GET", f"rooms/{client.room}")["tick_rate"] == 20


def test_a_recording_replays_across_a_reload_and_holds_no_secret(start, modes, script, tmp_path):
    server = start(modes, "--no-watch", "--record", tmp_path / "tapes")
    client = server.player().create("counter", password="open sesame")
    client.input(move_x=1)
    ask(client)
    write(script, saying("second"))
    server.api("POST", "reload")
    server.eval(client.room, "room.state.note = 1")
    ticks = client.snapshot(lambda s: s["tick"] > 70)["tick"]
    assert server.stop() == 0

    (tape,) = (tmp_path / "tapes").iterdir()
    assert client.key.encode() not in tape.read_bytes()
    assert b"open sesame" not in tape.read_bytes()
    replay = moontick("replay", tape, "--json")
    result = json.loads(replay.stdout)
    assert (replay.returncode, result["first_divergence"]) == (0, None)
    assert result["ticks"] >= ticks


def test_a_rooms_first_error_is_logged_once_and_recorded(start, modes, script, tmp_path):
    write(script, COUNTER + 'game.on_packet("add", function() error("boom") end)')
    for index in range(20):
        write(tmp_path / "data" / "errors" / f"2000-{index:02}.mtrec", "old")
    server = start(modes, "--data", tmp_path / "data")
    for client in [server.player().create("counter") for _ in range(2)]:
        ask(client)
        assert "boom" in error_notice(client)["text"]
        ask(client)
    tape = server.wait_log(r"moontick replay (\S+)")[1]
    assert "boom" in moontick("replay", tape, "--json").stdout
    assert server.log.count(": boom") == 1
    (error,) = server.api("GET", "errors")["errors"]
    assert (error["rooms"], error["recording"]) == (2, tape)
    assert len(list((tmp_path / "data" / "errors").iterdir())) == 16


def test_the_logged_replay_meets_the_limit_that_the_server_had(start, modes, script, tmp_path):
    rocks = 'game.entity("rock", {}) game.on("tick", function() room:spawn("rock", {}) end)'
    write(script, COUNTER + rocks)
    server = start(modes, "--data", tmp_path / "data", "--bots", 1, "--limit", "entities=5")
    recording = server.wait_log(r"moontick replay (\S+)")[1]
    replay = json.loads(moontick("replay", recording, "--json").stdout)
    (fault,) = replay["faults"]
    assert "entities" in fault["message"] and fault["message"].splitlines()[0] in server.log
    assert replay["first_divergence"] is None


def test_an_edit_of_space_goes_live_under_its_bots(start, tmp_path):
    space = shutil.copytree(ROOT / "scripts" / "game" / "space", tmp_path / "space")
    server = start(space, "--bots", 6)
    client = server.player("ann", "enet").join(mode="space")
    before = {player["id"] for player in client.snapshot()["players"]}
    with open(space / "init.lua", "a") as file:
        file.write("\ngame.settings { damage = 2 }\n")
    settings = client.expect("reloaded")["schema"]["settings"]
    assert next(each["value"] for each in settings if each["name"] == "damage") == 2
    assert {player["id"] for player in client.snapshot()["players"]} == before
