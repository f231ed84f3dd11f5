--- Turns what a screen's function gives into the tree that clients are sent: it applies mods'
--- changes, and checks what only the whole mode can tell. What each widget takes is lib.ui's affair.
local native = require "lua.native"

local format, next, pairs, type = string.format, next, native.pairs, type

--- The packer takes 24 levels. A widget uses two, and an action's fields need the rest.
local DEEPEST = 11
local NONE = {}

local widgets = {}

--- The handlers of `screen.open` and `screen.close`.
---@type table<string, fun(player: any, request: { screen: string })>
widgets.requests = {
  open = function(player, request)
    if not player:is_open(request.screen) then
      player:open(request.screen)
    end
  end,
  close = function(player, request)
    player:close(request.screen)
  end,
}

---@class Build
---@field draft Draft
---@field screen Screen
---@field site string of the function that gave the widgets
---@field has_inputs? boolean a button takes the value of another widget

---@param build Build
---@param message string
---@param ... any
local function fail(build, message, ...)
  error(format('%s: screen "%s": %s', build.site, build.screen.name, format(message, ...)), 0)
end

--- A copy, in which players and entities are their ids.
---@param build Build
---@param value any
---@param depth integer
---@return any
local function plain(build, value, depth)
  local kind = type(value)
  if kind == "string" and not utf8.len(value) then
    fail(build, "a text isn't UTF-8 (string.sub can split a letter; see utf8.offset)")
  elseif kind == "function" then
    fail(build, "a widget holds only data, not a function; an action names a packet")
  elseif kind == "userdata" then
    return value.valid and value.id or nil
  elseif kind ~= "table" then
    return value
  elseif depth > DEEPEST then
    fail(build, "a widget's data nests too deeply, or holds itself")
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = plain(build, item, depth + 1)
  end
  return copy
end

--- So that a slip shows when the screen does, and not when someone presses the button.
---@param build Build
---@param widget table
local function check_packet(build, widget)
  local packets = build.draft.packets
  local packet, given, known = packets[widget.packet], { [widget.field or 1] = widget.field }, {}
  if not packet then
    local advice = native.suggest(tostring(widget.packet), packets)
    fail(build, 'unknown packet "%s"%s', widget.packet, advice)
  elseif packet.from ~= "client" then
    fail(build, 'packet "%s" comes from the server, so a widget can\'t send it', widget.packet)
  end
  for _, part in ipairs { widget.fields or NONE, widget.inputs or NONE } do
    for name in pairs(part) do
      given[name] = true
    end
  end
  for _, field in ipairs(packet.fields or {}) do
    known[field.name] = field
  end
  for name in pairs(given) do
    if not known[name] then
      local advice = native.suggest(tostring(name), known)
      fail(build, 'packet "%s" has no field "%s"%s', widget.packet, name, advice)
    end
  end
  for _, field in ipairs(packet.fields or {}) do
    local may_lack = field.optional or field.default ~= nil or field.type == "any"
    if not given[field.name] and not may_lack then
      fail(build, 'a %s sends "%s" without its field "%s"', widget.type, widget.packet, field.name)
    end
  end
end

--- A copy, since a screen may give the same tables each time, and mods change what they are given.
---@param build Build
---@param widget any
---@param depth integer
---@return table
local function settle(build, widget, depth)
  if type(widget) ~= "table" or type(widget.type) ~= "string" then
    local found = type(widget) == "table" and "plain table" or native.type(widget)
    fail(build, "expected a widget, such as ui.panel { ... }, not a %s", found)
  elseif depth > DEEPEST then
    fail(build, "widgets may lie %d deep inside each other, and no deeper", DEEPEST)
  end
  local copy = {}
  for key, value in pairs(widget) do
    if key ~= "children" then
      copy[key] = plain(build, value, 1)
    end
  end
  if widget.children then
    copy.children = {}
    for index, child in ipairs(widget.children) do
      copy.children[index] = settle(build, child, depth + 1)
    end
  end
  build.has_inputs = build.has_inputs or widget.inputs ~= nil
  if widget.packet then
    check_packet(build, widget)
  end
  local opened = widget.open and build.draft.screens[widget.open]
  if widget.open and not opened then
    local advice = native.suggest(tostring(widget.open), build.draft.screens)
    fail(build, 'a button opens the unknown screen "%s"%s', widget.open, advice)
  elseif opened and not opened.options.openable then
    local advice = "give that a bind or a label, or send a packet whose handler opens it"
    fail(build, 'a button opens "%s", which players may not open; %s', widget.open, advice)
  elseif widget.close and not build.screen.options.closable then
    fail(build, "players may not close it, so a button can't; have a packet's handler close it")
  end
  return copy
end

--- `return ui.panel { ... }` takes its caller off the stack, so an error in it has no line, and gets
--- the function's. Any other is raised again where it happened, for its traceback and the debugger.
---@param build Build
---@param fn function
---@param ... any
---@return any
local function call(build, fn, ...)
  local ran, result = pcall(fn, ...)
  if ran then
    return result
  elseif type(result) == "string" and not string.find(result, "^[^:]*:%-?%d+:") then
    fail(build, "%s", result)
  end
  return fn(...)
end

--- Applies a change to each widget of its id.
---@param build Build
---@param widget table
---@param change ScreenChange
---@param depth integer
---@param ... any the player, and the data
---@return table? widget nil if it is removed
local function apply(build, widget, change, depth, ...)
  if widget.id == change.id then
    local result = call(build, change.fn, widget, ...)
    return result ~= false and settle(build, result or widget, depth) or nil
  elseif widget.children and next(widget.children) then
    local kept = {}
    for _, child in ipairs(widget.children) do
      kept[#kept + 1] = apply(build, child, change, depth + 1, ...)
    end
    widget.children = kept
  end
  return widget
end

---@param widget table
---@param ids table<string, true> of the widgets that have a value
---@param wanted string[] the ids in buttons' `inputs`
local function gather_inputs(widget, ids, wanted)
  if widget.id and widget.value ~= nil then
    ids[widget.id] = true
  end
  for _, id in pairs(widget.inputs or NONE) do
    wanted[#wanted + 1] = id
  end
  for _, child in ipairs(widget.children or NONE) do
    gather_inputs(child, ids, wanted)
  end
end

---@param build Build
---@param tree table
local function check_inputs(build, tree)
  local ids, wanted = {}, {}
  gather_inputs(tree, ids, wanted)
  for _, id in ipairs(wanted) do
    if not ids[id] then
      fail(build, 'no input has the id "%s"%s', id, native.suggest(tostring(id), ids))
    end
  end
end

--- The screen's handler; see modes/screens.h.
---@param draft Draft
---@param screen Screen
---@return fun(player: any, data: any, limit: integer, is_audited: boolean): string?
function widgets.builder(draft, screen)
  local site, what = format("%s:%d", screen.source, screen.line), format('screen "%s"', screen.name)
  return function(player, data, limit, is_audited)
    local build = { draft = draft, screen = screen, site = site }
    local given = call(build, screen.build, player, data)
    local tree = given and settle(build, given, 1) ---@type table?
    for _, change in ipairs(screen.changes) do
      build.site = change.site
      tree = tree and apply(build, tree, change, 1, player, data)
    end
    if not tree then
      return nil
    end
    build.site = site
    if build.has_inputs then
      check_inputs(build, tree)
    end
    local slip = is_audited and require("lua.widget_slips").find(tree)
    if slip then
      fail(build, "%s", slip)
    end
    local packed, result = pcall(native.pack, tree, what)
    if not packed then
      error(format("%s: %s", site, result), 0)
    elseif #result > limit then
      fail(build, "it takes more than %d bytes (packet_bytes); show it a page at a time", limit)
    end
    return result
  end
end

return widgets
