"""Waiting tasks move with their room."""

from harness import until, write

MODE = """game.mode {}
game.entity("boss", {})
game.task("phase", function(boss, number)
  return number .. wait_for("boss.hit", { match = { target = boss } }).with
end)
game.task("fight", function(boss)
  local story = {}
  for number = 1, 2 do
    story[number] = wait_task("phase", boss, number)
  end
  wait(0.1)
  room.state.story = table.concat(story, " ")
end)
game.on("start", function()
  room.state.boss = room:spawn("boss", {})
  room.state.boss:run("fight", room.state.boss)
end)
"""


def test_a_task_and_its_child_go_on_at_another_node(cluster):
    write(cluster.modes / "raid" / "init.lua", MODE)
    old = cluster.add()
    room = old.api("POST", "rooms", {"mode": "raid"})["room"]

    def hit(node, weapon):
        node.eval(room, f'game.emit("boss.hit", {{ target = room.state.boss, with = "{weapon}" }})')

    until(lambda: old.api("GET", f"rooms/{room}/state")["tasks"])
    hit(old, "axe")
    new = cluster.add()
    until(lambda: len(old.api("GET", "nodes")["nodes"]) == 2)
    assert old.api("POST", "drain")["moved"] == 1
    until(lambda: cluster.owners(room, new))
    hit(new, "bow")
    until(lambda: "1axe 2bow" in new.eval(room, "room.state.story"))
