"""What `moontick run --edit` lets the console write, and what it doesn't."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from conftest import COUNTER
from harness import moontick, until, write


@pytest.fixture
def script(modes):
    return modes / "counter" / "init.lua"


def put(server, file, content=b"-- new", status=200, **more):
    body = {"file": file, "base64": base64.b64encode(content).decode(), **more}
    return server.api("PUT", "file", body, status)


def get(server, file, status=200):
    return server.api("GET", f"file?file={quote(file)}", status=status)


def test_nothing_is_read_or_written_without_the_flag(server, script):
    assert "--edit" in get(server, "counter/init.lua", 409)["error"]["message"]
    put(server, "counter/new.lua", status=409)
    server.api("POST", "tests", {"folder": "counter"}, 409)
    assert not (script.parent / "new.lua").exists()


def test_only_the_served_folders_are_reached(start, modes, script, tmp_path):
    outside = write(tmp_path / "outside" / "mine.lua", "-- mine")
    folder = script.parent
    (folder / "file.lua").symlink_to(outside)
    (folder / "away").symlink_to(outside.parent)
    (folder / "dangling.lua").symlink_to(outside.parent / "absent.lua")
    server = start(modes, "--edit", "--no-watch")
    listed = [each["file"] for each in server.api("GET", "files")["files"]]
    assert [file for file in listed if file.startswith("counter/")] == ["counter/init.lua"]
    refused = {
        400: [
            "counter/../../outside/new.lua",
            str(outside),
            "counter/.git/x.lua",
            "counter/run.sh",
            "new.lua",
            "",
        ],
        404: ["lib/health.lua", "space/init.lua"],
        409: [
            "counter/file.lua",
            "counter/away/mine.lua",
            "counter/away/deeper/new.lua",
            "counter/dangling.lua",
        ],
    }
    for status, files in refused.items():
        for file in files:
            put(server, file, status=status)
            get(server, file, status)
    assert [*outside.parent.iterdir()] == [outside] and outside.read_text() == "-- mine"

    image = bytes(range(256)) * 1024  # past http_request_bytes
    put(server, "counter/art/héros 1.png", image)
    assert (folder / "art" / "héros 1.png").read_bytes() == image
    assert base64.b64decode(get(server, "counter/art/héros 1.png")["base64"]) == image
    assert server.http("PUT", "/api/file", image[:70_000])[0] == 413


def test_a_file_that_has_changed_is_never_overwritten(start, modes, script):
    server = start(modes, "--edit", "--no-watch")
    name = "counter/init.lua"
    opened = get(server, name)["hash"]
    script.write_text(COUNTER + "-- theirs")
    script.chmod(0o640)
    for more in ({"replaces": opened}, {}):
        assert put(server, name, status=409, **more)["error"]["code"] == "refused_changed"
    assert script.read_text() == COUNTER + "-- theirs"

    opened = get(server, name)["hash"]

    def save(number):
        content = base64.b64encode(f"-- {number}".encode()).decode()
        body = json.dumps({"file": name, "base64": content, "replaces": opened}).encode()
        return server.http("PUT", "/api/file", body, {"Authorization": f"Bearer {server.token}"})[0]

    with ThreadPoolExecutor(6) as pool:
        statuses = list(pool.map(save, range(6)))
    assert sorted(statuses) == [200] + [409] * 5
    assert script.read_text() == f"-- {statuses.index(200)}"
    assert script.stat().st_mode & 0o777 == 0o640
    assert [*script.parent.iterdir()] == [script]


def test_the_sources_of_a_version_outlast_a_restart(start, modes, script, tmp_path):
    server = start(modes, "--no-watch", "--data", tmp_path / "data")
    [old] = server.api("POST", "reload", {"mode": "counter"})["modes"]
    script.write_text(COUNTER + "-- second")
    server.api("POST", "reload")
    server.stop()
    server = start(modes, "--no-watch", "--data", tmp_path / "data")
    files = server.api("GET", f"modes/counter/sources?version={old['version']}")["files"]
    assert files["counter/init.lua"] == COUNTER


def test_the_tests_have_the_server_s_library_and_all_its_folders(start, modes, tmp_path):
    write(tmp_path / "own" / "lib" / "answer.lua", "return { is = 42 }")
    (tmp_path / "own" / "game").mkdir()
    write(modes / "counter" / "other_test.lua", 'test("is not run", function() error("run") end)')
    mod = tmp_path / "elsewhere" / "more"
    write(mod / "init.lua", 'game.extend "counter"\ngame.mode { title = "More" }')
    write(
        mod / "more_test.lua",
        'local answer = require "lib.answer"\n'
        'test("knows", function() assert(answer.is == 42) end)',
    )
    server = start(modes, mod.parent, "--scripts", tmp_path / "own", "--edit", "--no-watch")
    server.api("POST", "tests", {"folder": "more"})
    until(lambda: not server.api("GET", "tests")["running"])
    assert "1 passed, 0 failed" in server.api("GET", "tests")["output"]
    assert "no such folder" in moontick("test", modes, "--scripts", tmp_path / "onw").stderr
    assert 'named "mroe"' in moontick("test", modes, "--only", "mroe").stderr


def test_endless_tests_can_be_stopped_and_do_not_hold_up_a_stop(start, modes, script):
    write(script.parent / "slow_test.lua", 'test("spins", function() while true do end end)')
    server = start(modes, "--edit")
    assert server.api("POST", "tests", {"folder": "counter"})["running"]
    server.api("POST", "tests", {"folder": "counter"}, 409)
    server.api("DELETE", "tests")
    until(lambda: not server.api("GET", "tests")["running"])
    assert not server.api("GET", "tests")["passed"]
    server.api("POST", "tests", {"folder": "counter"})
    server.stop()
