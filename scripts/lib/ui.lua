--- Widgets for `game.screen`. Each function checks its options, and gives plain data: a table with
--- a `type`, and `children` if it holds others. See docs/screens.md.
local options = require "lib.options"

local ui = {}

---@class Widget
---@field type string
---@field id? string by which mods and tests find it
---@field children? Widget[]
---@field [string] any

--- Gives the value to keep, or nil and what it should have been.
---@alias WidgetOption fun(value: any): any, string?

---@param kind string
---@param wanted string
---@return WidgetOption
local function typed(kind, wanted)
  return function(value)
    if type(value) ~= kind then
      return nil, wanted
    end
    return value
  end
end

---@param ... string
---@return WidgetOption
local function one_of(...)
  local known, wanted = {}, ('one of "%s"'):format(table.concat({ ... }, '", "'))
  for _, word in ipairs { ... } do
    known[word] = word
  end
  return function(value)
    return known[value], wanted
  end
end

---@param least number
---@param most number
---@param wanted string
---@return WidgetOption
local function range(least, most, wanted)
  return function(value)
    return type(value) == "number" and value >= least and value <= most and value or nil, wanted
  end
end

local name, list = typed("string", "a string"), typed("table", "a table")
local number = range(-1e300, 1e300, "a number")
local size, count = range(0, 4096, "from 0 to 4096"), range(1, 4096, "from 1 to 4096")

--- Numbers and players will do, so that a script need not convert them.
---@type WidgetOption
local function text(value)
  if type(value) == "number" then
    return tostring(math.tointeger(value) or value)
  elseif type(value) == "userdata" then
    return value.kind or value.name
  end
  return type(value) == "string" and value or nil, "text"
end

--- Anything, as in a condition.
---@type WidgetOption
local function flag()
  return true
end

local COMMON =
  { id = text, tooltip = text, color = name, grow = flag, width = size, disabled = flag }
local HOLDS = { items = list, cell = typed("function", "a function"), empty = text }
local PICTURE = { sprite = name, clip = name, icon = text }
local SENDS = { packet = name, fields = list }
local INPUT = { text = text, field = name }
local ALIGN = { align = one_of("start", "center", "end", "between") }

--- An error's line is that of the nearest caller outside this file.
---@param message string
---@param ... any
local function fail(message, ...)
  local level = 3
  while select(2, pcall(error, "", level + 1)):find "^lib/ui%.lua:" do
    level = level + 1
  end
  error(message:format(...), level)
end

--- Adds a widget, a text, or all in a list. Nil and false are left out, so `rich and button` works.
---@param children Widget[]
---@param child any
local function add(children, child)
  if type(child) == "table" and child.type then
    children[#children + 1] = child
  elseif type(child) == "table" then
    for key, inner in pairs(child) do
      if type(key) ~= "number" then
        fail('a table with "%s" is no widget; make one with a function such as ui.text', key)
      end
      add(children, inner)
    end
  elseif child and not text(child) then
    fail("a %s can't be shown; give a widget or text", type(child))
  elseif child then
    children[#children + 1] = { type = "text", text = text(child) }
  end
end

---@param widget Widget
---@param children Widget[]
local function fill(widget, children)
  if widget.items and not widget.cell then
    fail("ui.%s: items needs cell, a function that gives each item's widget", widget.type)
  end
  for key, item in pairs(widget.items or {}) do
    add(children, widget.cell(item, key))
  end
  if widget.empty and not children[1] then
    children[1] = { type = "text", text = widget.empty, style = "muted" }
  end
  widget.children, widget.items, widget.cell, widget.empty = children, nil, nil, nil
end

--- A widget that doesn't take `items` holds no others, and its first unnamed value is its text.
---@param kind string
---@param groups table<string, WidgetOption>[] its options, beside the common ones
---@param finish? fun(widget: Widget)
---@return fun(given?: table|string|number): Widget
local function define(kind, groups, finish)
  local known = {}
  for _, group in ipairs { COMMON, table.unpack(groups) } do
    for key, option in pairs(group) do
      known[key] = option
    end
  end
  return function(given)
    local widget, children = { type = kind }, {}
    for key, value in pairs(type(given) == "table" and not given.type and given or { given }) do
      key = key == 1 and not known.items and known.text and "text" or key
      if type(key) == "number" and known.items then
        add(children, value)
      elseif type(key) == "number" then
        fail("ui.%s holds no other widgets; put them beside it, in a ui.row", kind)
      elseif not known[key] then
        fail("ui.%s: %s", kind, options.unknown("option", key, known))
      elseif value then
        local kept, wanted = known[key](value)
        if kept == nil then
          fail("ui.%s: %s must be %s, not %s", kind, key, wanted, tostring(value))
        end
        widget[key] = kept
      end
    end
    if known.items then
      fill(widget, children)
    end
    if finish then
      finish(widget)
    end
    return widget
  end
end

---@param widget Widget
---@param kind string of all its children
local function hold_only(widget, kind)
  for _, child in ipairs(widget.children) do
    if child.type ~= kind then
      fail("ui.%s holds only %ss, not a %s", widget.type, kind, child.type)
    end
  end
end

--- It sends its value in a packet, or else keeps it for a button's `inputs`.
---@param widget Widget
local function check_input(widget)
  if widget.packet and not widget.field then
    fail('ui.%s needs field, the one of packet "%s" for its value', widget.type, widget.packet)
  elseif not widget.packet and not widget.id then
    fail("ui.%s needs a packet to send, or an id for a button's inputs", widget.type)
  end
end

--- One child under the other.
---@type fun(options?: PanelOptions): Widget
ui.panel = define("panel", { HOLDS, { title = text } })

--- Its children side by side.
---@type fun(options?: RowOptions): Widget
ui.row = define("row", { HOLDS, ALIGN })

--- One child under the other, with no frame.
---@type fun(options?: RowOptions): Widget
ui.column = define("column", { HOLDS, ALIGN })

--- One page of `ui.tabs`.
---@type fun(options?: PanelOptions): Widget
ui.tab = define("tab", { HOLDS, { title = text } })

--- Someone's words, with its children as the answers.
---@type fun(options?: DialogOptions): Widget
ui.dialog = define("dialog", { HOLDS, PICTURE, { title = text, text = text } })

---@type fun(options?: ImageOptions): Widget
ui.image = define("image", { PICTURE, { size = size } })

---@type fun(options?: TextOptions|Words): Widget
ui.text = define("text", { ALIGN, { text = text, style = one_of("title", "small", "muted") } })

--- Shows one `ui.tab` at a time.
---@type fun(options?: ContainerOptions): Widget
ui.tabs = define("tabs", { HOLDS }, function(tabs)
  hold_only(tabs, "tab")
end)

---@type fun(options?: GridOptions): Widget
ui.grid = define("grid", { HOLDS, { columns = count, cells = size } }, function(grid)
  for index = #grid.children + 1, grid.cells or 0 do
    grid.children[index] = { type = "slot", children = {} }
  end
  grid.columns, grid.cells = math.floor(grid.columns or 4), nil
end)

---@type fun(options?: BarOptions): Widget
ui.bar = define("bar", { { value = number, max = number, text = text } }, function(bar)
  bar.value, bar.max = bar.value or 0, bar.max or 1
end)

--- A square for an item. It holds only buttons.
---@type fun(options?: SlotOptions): Widget
ui.slot = define(
  "slot",
  { HOLDS, PICTURE, { text = text, sub = text, count = text, selected = flag } },
  function(slot)
    hold_only(slot, "button")
  end
)

---@type fun(options?: ButtonOptions): Widget
ui.button = define("button", {
  PICTURE,
  SENDS,
  { text = text, inputs = list, primary = flag, confirm = text, close = flag, open = name },
}, function(button)
  if not (button.packet or button.close or button.open or button.disabled) then
    fail "ui.button does nothing; give it a packet, a screen to open, or close = true"
  end
end)

---@type fun(options?: SliderOptions): Widget
ui.slider = define("slider", {
  SENDS,
  INPUT,
  { value = number, min = number, max = number, step = range(1e-9, 1e9, "above 0") },
}, function(slider)
  check_input(slider)
  slider.min, slider.max, slider.step = slider.min or 0, slider.max or 100, slider.step or 1
  slider.value = math.max(slider.min, math.min(slider.value or slider.min, slider.max))
end)

---@type fun(options?: TextboxOptions): Widget
ui.textbox = define(
  "textbox",
  { SENDS, INPUT, { value = text, placeholder = text, max = count } },
  function(textbox)
    check_input(textbox)
    textbox.value = textbox.value or ""
  end
)

---@type fun(options?: ToggleOptions): Widget
ui.toggle = define("toggle", { SENDS, INPUT, { value = flag } }, function(toggle)
  check_input(toggle)
  toggle.value = toggle.value or false
end)

--- A button that sends a packet.
---@param label string
---@param packet string
---@param fields? table
---@param more? table other options of a button
---@return Widget
function ui.action(label, packet, fields, more)
  local given = { text = label, packet = packet, fields = fields }
  if more and type(more) ~= "table" then
    fail("ui.action: its last argument is a table of options, as in { primary = true }")
  end
  for key, value in pairs(more or {}) do
    given[key] = value
  end
  return ui.button(given)
end

--- The first widget with that id, text or title.
---@param widget? Widget
---@param wanted string
---@return Widget?
function ui.find(widget, wanted)
  if not widget or widget.id == wanted or widget.text == wanted or widget.title == wanted then
    return widget
  end
  for _, child in ipairs(widget.children or {}) do
    local found = ui.find(child, wanted)
    if found then
      return found
    end
  end
end

---@class Theme
---@field background? string of a screen
---@field surface? string of slots, buttons and inner panels
---@field text? string
---@field muted? string
---@field accent? string
---@field border? string
---@field radius? number of corners, in pixels
---@field font? "sans"|"serif"|"mono"

local THEME = { radius = size, font = one_of("sans", "serif", "mono") }
for color in ("background surface text muted accent border"):gmatch "%a+" do
  THEME[color] = name
end

--- Sets how all of the mode's screens look.
---@param given Theme
function ui.theme(given)
  for key, value in pairs(given) do
    if not THEME[key] then
      fail("ui.theme: %s", options.unknown("option", key, THEME))
    elseif not THEME[key](value) then
      fail("ui.theme: %s must be %s, not %s", key, select(2, THEME[key](value)), tostring(value))
    end
  end
  game.mode { look = { theme = given } }
end

return ui
