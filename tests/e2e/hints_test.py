"""What `moontick check` says of hints. Each line of a mode here ends with what it must find."""

import pytest
from harness import moontick, write

PRELUDE = """\
game.settings { price = 3 }
game.sprite("hero", { file = "hero.svg", frame = 8, clips = { walk = { 2 } } })
game.sound("hit", { synth = {} })
game.room_fields { phase = { type = "string", one_of = { "warmup", "playing" } } }
game.player_fields { shopping = "bool", secret = { type = "u8", visible = "none" } }
game.player_fields { hand = { list = true, fields = { suit = "string", from = "player" } } }
local function action(name, options) game.packet(name, options) game.on_packet(name, print) end
local function effect(name, look)
  game.packet(name, { from = "server", fields = { at = "vec3", who = "player" }, look = look })
end
game.mode {}
local ui = require "lib.ui"
local item = { type = "string", one_of = { "axe" }, optional = true }
action("order", { fields = { item = item, count = { type = "u8", optional = true } } })
"""

SLIPS = """\
game.mode { look = { music = { by = "room.phase", plaing = "hit" } } } -- did you mean "playing"?
game.mode { look = { hud = { { text = "{settings.prise}" } } } } -- did you mean "price"?
game.mode { look = { allies = "secret" } } -- no client is sent it
game.mode { look = { banners = { { text = "{room.time:soon}" } } } } -- unknown format "soon"
game.entity("a", { mover = "walk", look = { label = "owner.nmae" } }) -- did you mean "name"?
game.entity("b", { look = { animation = "walk" } }) -- list it in the mode's look.custom
game.entity("c", { look = { sprite = "dragon" } }) -- declare it with game.sprite
game.entity("d", { look = { sprite = "hero", clip = { when = "moving", value = "wlak" } } }) -- "walk"?
game.entity("e", { look = { radius = { by = "size" } } }) -- entity "e" has no "size"
game.entity("f", { look = { when = "(x > 1)" } }) -- can't be read
game.entity("g", { look = { when = "room.phase = playing" } }) -- can't be read
game.entity("h", { look = { color = "#12" } }) -- must be a colour
game.entity("i", { look = { opacity = true } }) -- must be a number
game.entity("j", { look = { ring = { radios = 2 } } }) -- did you mean "radius"?
game.entity("k", { look = { when = "x > y" } }) -- as in self.y
game.entity("l", { look = { emits = { ["a.b"] = { effect = "explode" } } } }) -- effect "explode"
game.player_fields { hand = { look = { item = { text = "{from.hand.1.siut}" } } } } -- "suit"?
effect("m", { effect = "sound" }) -- the effect "sound" needs sound
effect("n", { effect = "ring", sound = "hti" }) -- did you mean "hit"?
effect("o", { effect = "burst", at = "who.name" }) -- which is no point
effect("p", { effect = "log", text = "{whom} wins" }) -- packet "p" has no "whom"
effect("q", { effect = "float" }) -- the effect "float" needs text
game.packet("r", { from = "server", look = { effect = "burst" } }) -- has nowhere to be drawn
game.entity("s", { look = { shape = { { x = 1, y = 0 } } } }) -- lists its corners as pairs
game.entity("t", { look = { opacity = 50 } }) -- must be from 0 to 1
game.entity("u", { look = { label = "{ owner.id }" } }) -- write "{owner.id}"
game.entity("v", { look = { icon = "{kind" } }) -- write "{kind}"
game.mode { look = { theme = { accent = "#1234567" } } } -- must be a colour
game.room_fields { mood = { type = "string", show = "bar" } } -- needs a number
action("w", { fields = { n = { type = "u8", source = "choice" } } }) -- nothing to choose from
action("x", { fields = { n = { type = "u8", source = "text" } } }) -- needs a string
action("buy", { bind = "e", look = { when = "me.shoping" } }) -- did you mean "shopping"?
game.packet("sell", { bind = "e" }) game.on_packet("sell", print) -- one press does both
action("map", { bind = "tab" }) -- the page uses "tab" for the scoreboard
action("up", { bind = "w" }) -- the page uses "w" for moving
game.on("start", function() room:after(1, "waves.spawn") end) -- nothing handles the timer's event
"""

WIDGETS = """\
ui.image { sprite = "hreo" } -- unknown sprite "hreo"; did you mean "hero"?
ui.slot { sprite = "hero", clip = "wlak" } -- has no clip "wlak"; did you mean "walk"?
ui.action("Go", "order", { count = "two" }) -- "count" of packet "order" a string, where it takes a number
ui.action("Go", "order", { item = "axx" }) -- which its one_of lacks; did you mean "axe"?
ui.textbox { packet = "order", field = "count" } -- a string, where it takes a number
ui.row { ui.toggle { id = "t" }, ui.action("Go", "order", {}, { inputs = { item = "t" } }) } -- a boolean
ui.grid { colums = 2 } -- did you mean "columns"?
ui.action("Go", "order", {}, "primary") -- a table of options
"""
SCREENS = "".join(
    f'game.screen("{index}", {{ label = "S" }}, function() return {line}\n'.replace(
        " -- ", " end) -- "
    )
    for index, line in enumerate(WIDGETS.splitlines())
)

SOUND = """\
game.mode { look = { custom = { "weather", "shatter" }, weather = "rain", music = false } }
game.mode { look = { hud = { { text = "{me.hand.count} {room.time:clock} {settings.price:1}" } } } }
game.entity("a", { fields = { foe = "entity" }, look = {
  label = "Sign", shape = { { 1, 0 }, { 0, 1 }, { -1, 0 } }, tint = true, sprite = "hero",
  when = "not foe.foe.owner.shopping or room.phase == playing and x >= settings.price",
  clip = { by = "facing", left = "walk", default = { when = "owner == me", value = "idle" } },
} })
effect("b", { { effect = "shatter", shards = 3 }, { effect = "particles", at = "who", count = 5 } })
game.screen("s", { label = "S" }, function()
  local sold_out = ui.row { disabled = true, ui.action("Go", "order", { item = "none" }) }
  return ui.row { sold_out, ui.slot { sprite = "hero", clip = "walk" }, ui.image { sprite = "hero" } }
end)
game.entity("e", { look = { icon = "{ braces } {:" } })
action("c", { bind = "q", look = { when = "shopping" } })
action("d", { bind = "q", look = { when = "not shopping" } })
"""


def findings(tmp_path, lua):
    write(tmp_path / "m/init.lua", PRELUDE + lua)
    write(tmp_path / "m/hero.svg", '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 8"/>')
    result = moontick("check", "m", "--seconds", 0.1, cwd=tmp_path)
    found = [line for line in result.stdout.splitlines() if line.startswith("m/")]
    assert result.returncode == bool(found), result.stdout + result.stderr
    return found


@pytest.mark.parametrize("slips", [SLIPS, SCREENS], ids=["hints", "screens"])
def test_each_slip_is_found_once_at_its_line(tmp_path, slips):
    lines = [line.split(" -- ") for line in slips.splitlines()]
    found = findings(tmp_path, "\n".join(code for code, _ in lines))
    for number, (code, wanted) in enumerate(lines, PRELUDE.count("\n") + 1):
        here = [finding for finding in found if finding.startswith(f"m/init.lua:{number}:")]
        assert len(here) == 1 and wanted in here[0], (code, found)
    assert len(found) == len(lines)


def test_what_the_page_understands_passes(tmp_path):
    assert findings(tmp_path, SOUND) == []


def test_flight_keeps_its_keys_from_a_library_and_a_mod(start, tmp_path):
    write(
        tmp_path / "m/sky/init.lua",
        """game.mode { mods = { "flares" } } game.entity("ship", { mover = "fly" })
        local weapons = require "lib.weapons"
        weapons.define("gun", { magazine = 5 })
        weapons.arm("ship", { weapons = { "gun" }, controls = true })""",
    )
    write(tmp_path / "m/flares/init.lua", 'game.mod {} game.packet("flare", { bind = "f" })')
    packets = start(tmp_path / "m").player().create("sky").joined["schema"]["packets"]
    binds = {packet["name"]: packet.get("bind") for packet in packets}
    assert (binds["reload"], binds["flare"]) == ("q", "e")
