"""A client that was built before an edit: `was` on the wire, and `schema --against`."""

import pytest
from harness import moontick, until, write

RENAMED = """game.mode {}
local items = { list = true, was = "things", fields = { count = { type = "u8", was = "n" } } }
game.packet("purchase", { was = "buy", rate = 5, fields = { items = items } })
game.packet("receipt", { from = "server", was = "bought", fields = {
  items = items,
  total = { type = "u8", was = "price" },
  price = "u8", -- an old name that has a new use
} })
game.on_packet("purchase", function(player, packet)
  player:send("receipt", { items = packet.items, total = 1, price = 2 })
end)
game.input_fields { leap = { type = "bool", was = "jump", bind = "space" } }
game.on("tick", function()
  for _, player in ipairs(room:players()) do
    room.state.leapt = room.state.leapt or player.input.leap
  end
end)
"""


def test_old_and_new_names_both_work_in_both_directions(start, tmp_path):
    write(tmp_path / "shop" / "init.lua", RENAMED)
    server = start(tmp_path / "shop")
    player = server.player().create("shop")
    items = [{"count": 3, "n": 3}]
    receipt = {"items": items, "things": items, "total": 1, "price": 2}
    for name, fields in [("buy", {"things": [{"n": 3}]}), ("purchase", {"items": [{"count": 3}]})]:
        player.send(name, **fields)
        assert player.expect("receipt") == receipt
        assert player.expect("bought") == receipt
    assert player.refused("buy", things=[{"n": 300}]) == "bad_packet"
    assert server.eval(player.room, "room.state.leapt") == "false"
    player.input(jump=True)
    until(lambda: server.eval(player.room, "room.state.leapt") == "true")

    [schema] = player.rooms()["catalog"]
    old = {
        each["name"]: each for each in schema["packets"] + schema["input_fields"] if "now" in each
    }
    assert {name: each["now"] for name, each in old.items()} == {
        "buy": "purchase",
        "bought": "receipt",
        "jump": "leap",
    }
    assert "bind" not in old["jump"]
    code = moontick("schema", tmp_path / "shop", "--lang", "ts").stdout
    assert "PurchasePacket" in code and "BuyPacket" not in code


def sent(field):
    return f'game.packet("p", {{ fields = {{ {field} }} }})'


def read(field):
    return f'game.packet("p", {{ from = "server", fields = {{ {field} }} }})'


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (sent('a = "u8"'), 'game.packet("q", { was = "p", fields = { a = "u16" } })', None),
        (sent('a = "u8"'), sent('b = { type = "u8", was = "a" }'), None),
        (sent(""), sent('a = { type = "u8", default = 1 }') + 'game.packet("more")', None),
        (read('a = "u8"'), read('b = { type = "u32", max = 9, was = "a" }, c = "u8"'), None),
        ('game.packet("q", { was = "p" })', 'game.packet("q")', None),
        (sent(""), "", 'packet p: is gone; if it was renamed, give the new packet was = "p"'),
        (sent(""), read(""), "packet p: now comes from the server"),
        (sent(""), 'game.packet("p", { rate = 2 })', "packet p: more than 2 a second"),
        (
            sent('a = { fields = { n = "u8" } }'),
            sent("a = { fields = {} }"),
            "p.a.n: is now ignored",
        ),
        (sent(""), sent('a = "u8"'), "packet p.a: is new"),
        (sent('a = "u16"'), sent('a = "u8"'), "packet p.a: a number above 255"),
        (sent('a = "float"'), sent('a = "i32"'), "packet p.a: was float, and is now i32"),
        (sent('a = "u8"'), sent('a = { type = "u8", one_of = { 1 } }'), "p.a: one_of now refuses"),
        (read('a = "u8"'), read('a = "u16"'), "packet p.a: was u8, and is now u16"),
        (read('a = "u8"'), read('a = { type = "u8", optional = true }'), "p.a: may now be missing"),
        ('game.input_fields { a = "bool" }', "", "input.a: is now ignored"),
        ('game.entity("a")', 'game.entity("b", { was = "a" })', 'kind a: is now sent as "b"'),
        ('game.room_fields { a = "u8" }', "", "room.a: is no longer sent"),
    ],
)
def test_against_lists_what_would_break_and_nothing_else(tmp_path, old, new, said):
    mode, shipped = tmp_path / "mode", tmp_path / "shipped.json"
    write(mode / "init.lua", "game.mode {}\n" + old)
    write(shipped, "\ufeff" + moontick("schema", mode).stdout)
    write(mode / "init.lua", "game.mode {}\n" + new)
    result = moontick("schema", mode, "--against", shipped)
    assert result.returncode == (1 if said else 0), result.stdout + result.stderr
    assert (said or "Nothing would break") in result.stdout
    assert not said or "\n1 change would break" in result.stdout


def test_against_refuses_a_file_that_is_no_schema(tmp_path):
    result = moontick("schema", "space", "--against", write(tmp_path / "other.json", "{}"))
    assert result.returncode == 2 and "isn't a schema" in result.stderr
