"""Screens as a designer's tools and a client of one's own meet them."""

import msgpack
import pytest
from harness import moontick, write

MODE = """local ui = require "lib.ui"
game.mode {}
game.on("join", function(player) player.state.bag = { 2, 1 } end)
game.screen("bag", { bind = "i" }, function(player)
  %s
  return ui.row { id = "items", items = player.state.bag, cell = ui.text }
end)
%s
"""


@pytest.mark.parametrize(
    ("inside", "after", "finding"),
    [
        ("table.sort(player.state.bag)", "", ':4: screen "bag" may only look, but it changes'),
        ("ui.buton {}", "", ":5: attempt to call a nil value"),
        ("ui.seen = true", "", 'changes the file-level variable "ui.seen"'),
        ("", 'game.change_screen("bag", "itmes", print)', ':8: no widget has the id "itmes"; did'),
        ("", 'game.change_screen("bug", "items", print)', ':8: unknown screen "bug"; did'),
        ("", 'game.packet("buy", { screen = "shop" })', ':8: unknown screen "shop"'),
        ("", 'game.screen("bag", { modl = true })', ':8: screen "bag": unknown option "modl"'),
        ("", 'game.screen("bag", { always = true })', "can't be modal or have a bind"),
        ("", 'game.screen("map", { bind = "i" }, print)', "one press does both"),
    ],
)
def test_check_finds(tmp_path, inside, after, finding):
    mode = write(tmp_path / "bags/init.lua", MODE % (inside, after)).parent
    result = moontick("check", mode, "--seconds", 1)
    assert (result.returncode, finding in result.stdout) == (1, True), result.stdout


class Screens:
    """Written from docs/protocol.md."""

    def __init__(self, client):
        self.client, self.packed = client, {}

    def wait_for(self, *texts):
        while self.texts() != list(texts):
            old, self.packed = self.packed, {}
            for screen in self.client.expect("mt.screens")["screens"]:
                was = old.get(screen["name"], b"")
                self.packed[screen["name"]] = b"".join(
                    piece if isinstance(piece, bytes) else was[piece[0] : piece[0] + piece[1]]
                    for piece in screen.get("patch", [was])
                )

    def texts(self):
        trees = map(msgpack.unpackb, self.packed.values())
        return [child["text"] for tree in trees for child in tree["children"]]


def test_an_open_screen_outlasts_a_restart(start, tmp_path):
    mode = write(tmp_path / "bags/init.lua", MODE % ("", "")).parent
    server = start(mode, "--data", tmp_path / "data")
    ada = server.player("Ada").join(mode="bags")
    screens = Screens(ada)
    ada.send("screen.open", screen="bag")
    screens.wait_for("2", "1")
    server.eval(ada.room, "table.insert(room:players()[1].state.bag, 3)")
    screens.wait_for("2", "1", "3")
    server.stop()

    back = start(mode, "--data", tmp_path / "data").player("Ada", key=ada.key)
    back.wait_joined()
    Screens(back).wait_for("2", "1", "3")
