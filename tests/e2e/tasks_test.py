"""Tasks in a real server, and in the tools."""

import signal

from bank import rooms_of
from harness import moontick, until, write

MODE = """game.mode { title = "Quest" }
game.task("quest", function(name)
  local found = {}
  for step = 1, 3 do
    found[step] = wait_for("quest.found", { match = { by = name }, label = "search" }).item
  end
  room.state.reward = REWARD .. table.concat(found)
end)
game.on("start", function()
  room:run("quest", "ada")
end)
"""


def mode(reward):
    return MODE.replace("REWARD", f'"{reward}"')


def test_a_task_goes_on_through_edits_a_roll_back_and_kill_9(start, tmp_path):
    init = tmp_path / "modes" / "quest" / "init.lua"
    write(init, mode("old "))
    command = [init.parent, "--data", tmp_path / "data", "--no-watch"]
    command += ["--limit", "checkpoint_ms=50"]
    server = start(*command)
    room = server.api("POST", "rooms", {"mode": "quest"})["room"]

    def find(item):
        server.eval(room, f'game.emit("quest.found", {{ by = "ada", item = "{item}" }})')

    def tasks():
        return server.api("GET", f"rooms/{room}/state")["tasks"]

    until(tasks)
    find("a")
    (task,) = tasks()
    assert task["task"] == "quest" and task["line"].endswith("init.lua:5")
    assert task["event"] == "quest.found" and task["match"] == {"by": "ada"}
    assert task["locals"]["step"] == 2 and task["locals"]["found"] == ["a"]

    write(init, "\n\n" + mode("wrong "))
    server.api("POST", "reload", {})
    until(lambda: tasks()[0]["line"].endswith("init.lua:7"))
    server.api("POST", "modes/quest/rollback", {})
    until(lambda: tasks()[0]["line"].endswith("init.lua:5"))
    find("b")
    profile = server.api("GET", f"rooms/{room}/profile")["handlers"]
    assert [(row["line"], row["calls"]) for row in profile if row["event"] == "task quest"] == [
        (2, 1)
    ]

    # A profile is stored with its room's checkpoint.
    player = server.player()
    player.join(room=room)
    server.eval(room, "room:players()[1].profile.seen = true")
    until(lambda: server.api("GET", f"players/{player.id}/data")["profiles"].get("quest"))
    server.stop(signal.SIGKILL)
    write(init, "\n" + mode("new "))
    server = start(*command)
    until(lambda: room in rooms_of(server))
    until(lambda: tasks()[0]["line"].endswith("init.lua:6"), "the restored room's upgrade")
    find("c")
    assert "new abc" in server.eval(room, "room.state.reward")


def test_check_finds_misplaced_waits_and_misspelt_names(tmp_path):
    write(
        tmp_path / "slips" / "init.lua",
        """game.mode {}
local function pause() wait(1) end
game.task("volley", function() game.emit("door.opened") end)
game.task("never", function()
  wait_task("voley")
  wait_for("door.opend")
  room:run("volly")
  pause(undeclared)
end)
""",
    )
    result = moontick("check", tmp_path / "slips", "--seconds", 1)
    report = result.stdout + result.stderr
    assert result.returncode == 1
    assert "init.lua:2: wait only works directly in the body of a game.task" in report
    assert 'init.lua:5: unknown task "voley"; did you mean "volley"?' in report
    assert (
        'init.lua:6: nothing raises the event "door.opend"; did you mean "door.opened"?' in report
    )
    assert 'init.lua:7: unknown task "volly"' in report
    assert 'init.lua:8: unknown global "undeclared"' in report


def test_a_script_test_drives_tasks(tmp_path):
    write(
        tmp_path / "fuse" / "init.lua",
        """game.mode {}
local PAUSES = game.define("pauses", { 1, 2 })
game.task("fuse", function()
  for _, seconds in ipairs(PAUSES) do wait(seconds) end
  room.state.lit = wait_for("join").name
end)
""",
    )
    write(
        tmp_path / "fuse" / "fuse_test.lua",
        """test("it burns for three seconds", function(match)
  room:run("fuse")
  match:advance(2.8)
  match:join("early")
  match:advance(0.2)
  match:join("ada")
  assert(room.state.lit == "ada")
end)
""",
    )
    result = moontick("test", tmp_path / "fuse")
    assert result.returncode == 0 and "1 passed" in result.stdout, result.stdout + result.stderr


def test_a_task_hears_what_a_mover_emits(tmp_path):
    files = {
        "init": """game.mode {}
game.mover("hopper", { module = "hopper" })
game.entity("frog", { mover = "hopper" })
game.task("watch", function(frog)
  room.state.heard = { wait_for("frog.hopped", { match = frog }) }
end)""",
        "hopper": 'return function(self) self:emit("frog.hopped", 7) end',
        "pond_test": """test("it hears its own frog", function(match)
  room:spawn("frog", {})
  local frog = room:spawn("frog", {})
  room:run("watch", frog)
  match:advance()
  assert(room.state.heard[1] == frog and room.state.heard[2] == 7)
end)""",
    }
    for name, text in files.items():
        write(tmp_path / "pond" / f"{name}.lua", text)
    result = moontick("test", tmp_path / "pond")
    assert result.returncode == 0 and "1 passed" in result.stdout, result.stdout + result.stderr
