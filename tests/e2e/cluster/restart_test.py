"""A restart changes nothing about which version of a mode is live, or about its settings."""

import signal

import pytest
from bank import limits, rooms_of
from harness import moontick, until, write

COINS = """\
game.mode { max_players = 8 }
local settings = game.settings { prize = 1, bonus = 0 }
assert(settings.prize + settings.bonus ~= 13, "13 is unlucky")
game.packet("add", { from = "client" })
game.packet("total", { from = "server", fields = { n = "i32" } })
game.on("start", function()
  room.state.coins = 0
  assert(settings.prize ~= 99, "too generous")
end)
game.on_packet("add", function(player)
  player.profile.coins = (player.profile.coins or 0) + settings.prize
  player:send("total", { n = player.profile.coins })
end)
"""
DOUBLE = COINS.replace("0) + settings.prize", "0) + 2 * settings.prize")
TRIPLE = COINS.replace("0) + settings.prize", "0) + 3 * settings.prize")
# Only a packet shows this fault, and a restored room has had none.
WIPE = """\
game.on_packet("add", function(player)
  player.profile.coins = nil
  error("wiped")
end)
"""
# Only a room that has a past shows this one.
NEEDS_A_NEW_ROOM = """\
game.on("start", function() room.state.new = {} end)
game.on("tick", function() room.state.new.seen = true end)
"""
MOD = 'game.mod { title = "Extra" }\n'


class Site:
    """The mode `coins` and a store, served by one process after another."""

    def __init__(self, start, folder, store):
        self.start, self.folder, self.store, self.server = start, folder, store, None
        self.save(COINS)

    def save(self, text, name="coins"):
        write(self.folder / name / "init.lua", text)

    def run(self, *flags, rooms=(), how=signal.SIGTERM):
        if self.server:
            self.server.stop(how)
        flags = [*self.store, "--no-watch", *limits(checkpoint_ms=100), *flags]
        self.server = self.start(self.folder, *flags)
        until(lambda: set(rooms) <= set(rooms_of(self.server)), "the rooms to come back")
        return self.server

    def reload(self, text, name="coins", status=200):
        self.save(text, name)
        return self.server.api("POST", "reload", status=status)

    def resume(self, client):
        return self.server.player(key=client.key).join(room=client.room)

    def refused_start(self, *flags):
        if self.server:
            self.server.stop()
        ports = ["--port", 0, "--http-port", 0, "--tcp-port", 0]
        result = moontick("run", self.folder, *self.store, *ports, *flags)
        assert result.returncode == 1
        return result.stderr


@pytest.fixture(params=["sqlite", "redis"])
def store(request, tmp_path):
    if request.param == "sqlite":
        return ["--data", tmp_path / "data"]
    return ["--redis", request.getfixturevalue("redis").url]


@pytest.fixture
def site(store, start, tmp_path):
    return Site(start, tmp_path / "modes", store)


def mode_of(server):
    return next(mode for mode in server.api("GET", "modes")["modes"] if mode["mode"] == "coins")


def add(client):
    client.send("add")
    return client.expect("total")["n"]


def pay_of(server):
    """What a new player gets in a new room."""
    return add(server.player().create("coins"))


def settings_of(server, room):
    return [each["value"] for each in server.api("GET", f"rooms/{room}")["settings"]][::-1]


def wait_settings(server, room, prize, bonus):
    until(lambda: settings_of(server, room) == [prize, bonus], f"{prize} and {bonus} in {room}")


def refuse_wipe(site, client, text, name="coins"):
    """A rehearsal replays the packets of the last second, so the room stands still after one."""
    add(client)
    site.server.api("POST", f"rooms/{client.room}/pause")
    assert "wiped" in site.reload(text + WIPE, name, status=409)["error"]["message"]
    site.server.api("POST", f"rooms/{client.room}/resume")


def test_a_refused_edit_stays_refused(site):
    ann = site.run().player().create("coins")
    good = mode_of(site.server)["version"]
    refuse_wipe(site, ann, COINS)
    for total in (2, 3):
        mode = mode_of(site.run(rooms=[ann.room]))
        assert mode["version"] == good and "wiped" in mode["error"]
        assert add(site.resume(ann)) == total
    site.save(DOUBLE)
    assert pay_of(site.run()) == 2
    assert mode_of(site.server)["error"] is None


def test_a_refused_edit_of_a_mod_stays_refused(site):
    site.save(MOD, "extra")
    ann = site.run().player().create("coins", mods=["extra"])
    refuse_wipe(site, ann, MOD, "extra")
    site.run(rooms=[ann.room]).wait_log(r"coins\+extra refused.*wiped")
    ann = site.resume(ann)
    assert [add(ann), add(ann)] == [2, 3]
    site.save(MOD + 'game.on("reload", function() print("new mod") end)', "extra")
    site.run(rooms=[ann.room]).wait_log("new mod")


def test_a_refused_edit_of_a_mod_opens_no_room_until_it_is_forced(site):
    site.save(MOD, "extra")
    ann = site.run().player().create("coins", mods=["extra"])
    refuse_wipe(site, ann, MOD, "extra")
    site.server.api("DELETE", f"rooms/{ann.room}")
    server, wish = site.run(), {"mode": "coins", "mods": ["extra"]}
    assert "wiped" in server.api("POST", "rooms", wish, status=409)["error"]["message"]
    server.api("POST", "reload", {"force": True})
    server.api("POST", "rooms", wish)


def test_an_edit_made_while_stopped_is_rehearsed_on_the_saved_rooms(site):
    ann = site.run().player().create("coins")
    add(ann)
    site.save(DOUBLE + NEEDS_A_NEW_ROOM)
    server = site.run(rooms=[ann.room])
    assert "field 'new'" in mode_of(server)["error"]
    assert (add(site.resume(ann)), pay_of(server)) == (2, 1)


def test_an_edit_made_while_stopped_is_rehearsed_on_a_fresh_room(site):
    site.run()
    site.save(DOUBLE + 'game.on("join", function() error("no entry") end)')
    assert "no entry" in mode_of(site.run())["error"]
    assert pay_of(site.server) == 1


def test_a_roll_back_holds_and_the_versions_are_remembered(site):
    site.run("--lease-ms", 1000)
    site.reload(DOUBLE)
    site.reload(TRIPLE)
    site.server.api("POST", "modes/coins/rollback")
    versions = mode_of(site.server)["versions"]
    assert [each["live"] for each in versions] == [False, True, False]

    server = site.run(how=signal.SIGKILL)
    assert mode_of(server)["versions"] == versions
    until(lambda: len(server.api("GET", "nodes")["nodes"]) == 1, "the killed node's lease to end")
    server.api("POST", "modes/coins/rollback")
    server = site.run("--watch")
    site.save(COINS, "other")
    server.wait_log("other reloaded")
    assert pay_of(server) == 1
    server.api("POST", "reload")
    assert pay_of(site.run()) == 3


def test_a_roll_back_outlasts_a_new_library(site, tmp_path):
    library = write(tmp_path / "scripts" / "lib" / "part.lua", "return 1")
    (tmp_path / "scripts" / "game").mkdir()
    site.store = [*site.store, "--scripts", tmp_path / "scripts"]
    site.run()
    site.reload(DOUBLE + 'require "lib.part"')
    site.server.api("POST", "modes/coins/rollback")
    write(library, "return 2")
    assert pay_of(site.run()) == 1


def test_a_version_that_was_stored_without_the_other_modes_comes_back_with_its_mods(site):
    for name in ("second", "third"):
        site.save(COINS, name)
    site.save(MOD, "extra")
    site.run()
    site.reload(DOUBLE)
    site.reload(TRIPLE, "second")
    site.reload(TRIPLE)
    server = site.run()
    server.api("POST", "modes/coins/rollback")
    server.api("POST", "modes/second/rollback")
    assert add(server.player().create("coins", mods=["extra"])) == 2
    assert add(server.player().create("second")) == 1


def test_the_last_sixteen_versions_are_kept(site):
    site.run()
    for number in range(18):
        site.reload(f"{COINS}-- {number}")
    versions = mode_of(site.server)["versions"]
    assert len(versions) == 16 and mode_of(site.run())["versions"] == versions
    site.server.api("POST", "modes/coins/rollback", {"version": versions[-1]["version"]})


def test_a_typo_in_the_only_mode_keeps_no_match_from_returning(site):
    ann = site.run().player().create("coins")
    add(ann)
    site.save(COINS + "oops(")
    server = site.run(rooms=[ann.room])
    assert "init.lua" in mode_of(server)["error"]
    assert (add(site.resume(ann)), pay_of(server)) == (2, 1)


def test_a_typo_with_nothing_stored_ends_the_start(site):
    site.save("oops(")
    assert "coins does not load" in site.refused_start()


def test_the_three_layers_of_settings_stay_apart(site):
    server = site.run("--set", "coins.prize=2")
    plain = server.api("POST", "rooms", {"mode": "coins"})["room"]
    own = server.api("POST", "rooms", {"mode": "coins", "settings": {"prize": 2}})["room"]
    rooms = [plain, own]

    server = site.run("--set", "coins.prize=3", rooms=rooms)
    wait_settings(server, plain, 3, 0)
    server.api("PATCH", "modes/coins/settings", {"prize": 4, "bonus": 5})
    assert (settings_of(server, plain), settings_of(server, own)) == ([4, 5], [2, 5])
    server.api("PATCH", "modes/coins/settings", {"prize": None, "bonus": None})
    assert (settings_of(server, plain), settings_of(server, own)) == ([3, 0], [2, 0])
    server.api("PATCH", f"rooms/{plain}/settings", {"bonus": 7})

    server = site.run(rooms=rooms)
    wait_settings(server, plain, 1, 7)
    assert settings_of(server, own) == [2, 0]
    server.api("PATCH", f"rooms/{own}/settings", {"prize": None})
    assert settings_of(server, own) == [1, 0]


def test_a_player_who_asks_for_the_mode_s_values_does_not_get_to_keep_them(site):
    server = site.run("--set", "coins.prize=5")
    ann = server.player().create("coins", settings={"prize": 5})
    server.api("PATCH", "modes/coins/settings", {"prize": 1})
    assert add(ann) == 1


def test_of_the_options_and_the_api_the_later_change_wins(site):
    def prize_after_restart(*flags):
        settings = mode_of(site.run(*flags, how=signal.SIGKILL))["settings"]
        return next(each["value"] for each in settings if each["name"] == "prize")

    site.run("--set", "coins.prize=2").api("PATCH", "modes/coins/settings", {"prize": 5})
    assert prize_after_restart("--set", "coins.prize=2") == 5
    assert prize_after_restart() == 5
    assert prize_after_restart("--set", "coins.prize=3") == 3
    assert prize_after_restart() == 1


def test_a_value_that_the_script_rejects_is_refused(site):
    server = site.run()
    for prize, why in [(13, "unlucky"), (99, "too generous")]:
        error = server.api("PATCH", "modes/coins/settings", {"prize": prize}, status=400)["error"]
        assert error["code"] == "bad_settings" and why in error["message"]
    assert pay_of(site.run()) == 1
    assert "13 is unlucky" in site.refused_start("--set", "coins.prize=13")


def test_code_and_stored_values_that_would_open_no_room_never_meet(site):
    site.run()
    site.reload(COINS.replace("~= 13", "~= 14"))
    site.server.api("PATCH", "modes/coins/settings", {"prize": 13})
    report = site.server.api("POST", "modes/coins/rollback", status=409)
    assert "unlucky" in report["error"]["message"]
    assert pay_of(site.run("--set", "coins.bonus=1")) == 1
    assert "they are dropped" in site.server.log


def test_copy_store_carries_versions_roll_backs_and_settings(redis, start, tmp_path):
    site = Site(start, tmp_path / "modes", ["--data", tmp_path / "data"])
    site.run()
    site.reload(DOUBLE)
    site.reload(TRIPLE)
    site.server.api("POST", "modes/coins/rollback")
    site.server.api("PATCH", "modes/coins/settings", {"prize": 10})
    site.server.stop()
    assert moontick("copy-store", tmp_path / "data", redis.url).returncode == 0
    site.store = ["--redis", redis.url]
    assert pay_of(site.run()) == 20
    site.server.api("POST", "modes/coins/rollback")
    assert pay_of(site.server) == 10


@pytest.fixture
def pair(redis, start, tmp_path):
    """Two nodes, each with a disk of its own."""
    sites = [Site(start, tmp_path / name, ["--redis", redis.url]) for name in "ab"]
    for each in sites:
        each.run()
    until(lambda: len(sites[0].server.api("GET", "nodes")["nodes"]) == 2)
    return sites


def test_a_roll_back_on_one_node_holds_on_all(pair):
    a, b = pair
    b.save(DOUBLE)
    a.reload(DOUBLE)
    good = mode_of(a.server)["versions"][1]["version"]
    b.server.api("POST", "modes/coins/rollback")
    assert mode_of(a.run())["version"] == good
    b.save(COINS)
    assert mode_of(b.run())["version"] == good
    assert mode_of(a.run())["version"] == good


def test_a_mode_s_settings_reach_every_node_and_a_room_s_own_move_with_it(pair):
    a, b = pair
    room = b.server.api("POST", "rooms", {"mode": "coins", "settings": {"bonus": 2}})["room"]
    a.server.api("PATCH", "modes/coins/settings", {"prize": 4, "bonus": 1})
    wait_settings(b.server, room, 4, 2)
    assert b.server.api("POST", "drain")["moved"] == 1
    b.server.api("PATCH", "modes/coins/settings", {"prize": None})
    wait_settings(a.server, room, 1, 2)


def test_settings_made_while_redis_is_away_reach_every_node_later(pair, redis):
    a, b = pair
    room = b.server.api("POST", "rooms", {"mode": "coins"})["room"]
    redis.stop()
    a.server.api("PATCH", "modes/coins/settings", {"prize": 4})
    redis.start()
    wait_settings(b.server, room, 4, 0)


def test_a_node_writes_back_what_redis_has_lost(redis, start, tmp_path):
    site = Site(start, tmp_path / "modes", ["--redis", redis.url])
    site.run()
    site.reload(DOUBLE)
    site.server.api("POST", "modes/coins/rollback")
    site.server.api("PATCH", "modes/coins/settings", {"prize": 10})
    redis.command("FLUSHDB")
    until(lambda: redis.command("HEXISTS", "mt:modes", "coins/live") == "1")
    assert pay_of(site.run()) == 10


def test_the_layout_s_number_rises_when_the_last_older_node_has_gone(redis, start, tmp_path):
    redis.command("HSET", "mt:meta", "format", "1")
    redis.command("ZADD", "mt:nodes", "9999999999999", "older")
    Site(start, tmp_path / "modes", ["--redis", redis.url]).run()
    assert redis.command("HGET", "mt:meta", "format") == "1"
    redis.command("ZREM", "mt:nodes", "older")
    until(lambda: redis.command("HGET", "mt:meta", "format") == "2")
