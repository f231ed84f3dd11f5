local ui = require "lib.ui"

local function fails(part, fn, ...)
  local arguments = { ... }
  expect(function()
    fn(table.unpack(arguments))
  end):to_fail(part)
end

local function texts(widget)
  local found = {}
  for index, child in ipairs(widget.children) do
    found[index] = child.text
  end
  return table.concat(found, " ")
end

test("a screen is opened with data, which outlasts a reload and a lost connection", function(match)
  local ada, keeper = match:join("Ada"), room:spawn("keeper", {})
  assert(ada:screen("talk") == nil and not ada:is_open("talk"))
  ada:open("talk", { keeper = keeper, words = "Who?" })
  match:reload()
  match:disconnect(ada)
  match:advance(0.2)
  match:reconnect(ada)
  local pick = { who = ada.id, from = keeper.id }
  expect(ada:screen("talk")):to_equal {
    type = "dialog",
    title = "keeper",
    text = "Who?",
    children = { { type = "button", text = "You", packet = "pick", fields = pick } },
  }
  ada:open("talk", { keeper = keeper, words = "Well?" })
  assert(ada:screen("talk").text == "Well?" and ada.state.events == "o:talk ")
  ada:click("talk", "You")
  match:advance()
  assert(ada.state.got.who == ada and ada.state.got.from == keeper)
  match:leave(ada)
  assert(not match:join("Ada"):is_open("talk"))
end)

test("a player opens and closes only what is offered", function(match)
  local ada = match:join("Ada")
  ada:act("screen.open", { screen = "form" })
  ada:act("screen.open", { screen = "shelf" })
  ada:act("screen.close", { screen = "form" })
  ada:act("screen.close", { screen = "form" })
  match:advance()
  assert(ada.state.events == "o:form o:shelf c:form " and ada:is_open("shelf"))
  fails("one of", ada.act, ada, "screen.open", { screen = "talk" })
  fails("one of", ada.act, ada, "screen.close", { screen = "talk" })
  fails('did you mean "form"', ada.open, ada, "forms")
  fails("always open", ada.close, ada, "marks")
end)

test("a screen's packet is refused while that is closed", function(match)
  local ada, keeper = match:join("Ada"), room:spawn("keeper", {})
  ada:act("pick", { who = ada, from = keeper })
  match:advance()
  assert(ada.state.got == nil and ada:received("error")[1].code == "refused")
  ada:open("form")
  ada:act("pick", { who = ada, from = keeper })
  match:advance()
  assert(ada.state.got.who == ada)
end)

test("inputs send their values, which are checked like any packet's", function(match)
  local ada = match:join("Ada")
  ada:run("errand", ada)
  ada:enter("form", "Volume", 15)
  match:advance()
  assert(ada.state.got == nil and ada:received("error")[1].code == "bad_packet")
  ada:enter("form", "Volume", 7)
  ada:enter("form", "ready", true)
  match:advance()
  expect(ada.state.got):to_equal { volume = 7 }
  ada:click("form", "Send")
  match:advance()
  expect(ada.state.got):to_equal { name = "Nobody", ready = true }
  assert(ada.state.done and not ada:is_open("form"))
end)

test("a click finds its button, or says why it can't", function(match)
  local ada = match:join("Ada")
  fails("not showing", ada.click, ada, "form", "Send")
  ada:open("form")
  fails('did you mean "Send"', ada.click, ada, "form", "Sendd")
  fails("is disabled", ada.click, ada, "form", "Locked")
  fails("takes a number", ada.enter, ada, "form", "Volume", "loud")
  ada:click("form", "Use", "High")
  ada:click("form", "Shelf")
  match:advance()
  assert(ada.state.got.volume == 9 and ada:is_open("shelf"))
end)

test("changes apply in order, and leave the screen's own tables alone", function(match)
  local ada = match:join("Ada")
  ada:open("shelf")
  match:advance(0.5)
  assert(texts(ada:screen("shelf")) == "b c Ada!")
end)

test("what a screen does to a field's list is forgotten", function(match)
  local ada = match:join("Ada")
  assert(ada:screen("marks") == nil and ada:is_open("marks"))
  ada.marks = { 3, 1, 2 }
  match:advance(0.2)
  assert(texts(ada:screen("marks")) == "1 2 3")
  expect(ada.marks):to_equal { 3, 1, 2 }
end)

test("a container takes texts, lists and items, and skips what is false", function()
  local nothing = nil
  assert(texts(ui.row { "a", nothing, false, { 1.0, { ui.text "b" } }, 2.5 }) == "a 1 b 2.5")
  assert(texts(ui.column { items = {}, cell = ui.text, empty = "None" }) == "None")
  local grid = ui.grid { cells = 3, items = { x = 1 }, cell = ui.text }
  assert(#grid.children == 3 and grid.children[3].type == "slot" and grid.columns == 4)
  expect(ui.slider { id = "s", value = 500 }.value):to_equal(100)
end)

test("a widget's slip is named, at the line that made it", function()
  fails('screens_test.lua:6: ui.panel: unknown option "titel"; did you', ui.panel, { titel = "" })
  fails("screens_test.lua:6: ui.button does nothing", ui.action, "Buy")
  fails("columns must be from 1", ui.grid, { columns = 0 })
  fails("value must be a number", ui.bar, { value = 0 / 0 })
  fails("items needs cell", ui.grid, { items = {} })
  fails("holds only tabs", ui.tabs, { ui.panel {} })
  fails("holds no other widgets", ui.bar, { "a", "b" })
  fails('"name" is no widget', ui.row, { { name = "sword" } })
  fails("needs field", ui.slider, { packet = "set" })
  fails('unknown option "acent"', ui.theme, { acent = "red" })
end)
