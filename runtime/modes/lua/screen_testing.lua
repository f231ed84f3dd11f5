--- Uses a screen's widgets in a script test, as a client would: each function gives the messages
--- to send.
local native = require "lua.native"

local format = string.format

local INPUTS = { slider = "number", textbox = "string", toggle = "boolean" }

--- What tests have entered into widgets that send nothing themselves, by `place_of`.
---@type table<string, any>
local entered = {}

local testing = {}

---@param player any
---@param screen string
---@param id any
---@return string
local function place_of(player, screen, id)
  return format("%d\n%s\n%s", player.id, screen, id)
end

---@param widget table
---@param name string
---@return boolean
local function is_named(widget, name)
  return widget.id == name or widget.text == name or widget.title == name
end

---@alias Found { widget: table, disabled: boolean? }

--- In reading order. What lies in a disabled widget is disabled.
---@param widget table
---@param within? string only what lies in a widget of this name, or beside a text of it
---@param disabled? boolean
---@param found Found[]
---@return Found[] found
local function gather(widget, within, disabled, found)
  disabled = disabled or widget.disabled
  within = within and not is_named(widget, within) and within or nil
  found[#found + 1] = not within and { widget = widget, disabled = disabled } or nil
  for _, child in ipairs(widget.children or {}) do
    if within and child.type == "text" and is_named(child, within) then
      within = nil
    end
  end
  for _, child in ipairs(widget.children or {}) do
    gather(child, within, disabled, found)
  end
  return found
end

---@param tree? table
---@param screen string
---@param types table<string, any>
---@param noun string for those
---@param name any
---@param within? string
---@return table widget the first that is enabled
local function find(tree, screen, types, noun, name, within)
  if not tree then
    native.fail(format('screen "%s" is not showing; open it first, with player:open', screen))
    error "unreachable"
  end
  local names, disabled = {}, false
  for _, found in ipairs(gather(tree, within, false, {})) do
    local widget = found.widget
    if types[widget.type] and is_named(widget, name) and not found.disabled then
      return widget
    elseif types[widget.type] then
      disabled = disabled or is_named(widget, name)
      names[widget.id or ""], names[widget.text or ""] = true, true
    end
  end
  local what = format('%s "%s"%s', noun, name, within and format(' in "%s"', within) or "")
  native.fail(
    disabled and format('screen "%s": the %s is disabled', screen, what)
      or format('screen "%s" has no %s%s', screen, what, native.suggest(tostring(name), names))
  )
  error "unreachable"
end

---@param packet? string
---@param fields table
---@return string? message
local function message(packet, fields)
  return packet and native.pack({ packet, fields }, "the packet")
end

---@param _ Program
---@param tree? table
---@param player any
---@param screen string
---@param name any
---@param within? string
---@return string[]
function testing.click(_, tree, player, screen, name, within)
  local button = find(tree, screen, { button = true }, "button", name, within)
  local fields, messages = button.fields or {}, {}
  for field, id in pairs(button.inputs or {}) do
    local value = entered[place_of(player, screen, id)]
    if value == nil then
      value = find(tree, screen, INPUTS, "input", id).value
    end
    fields[field], entered[place_of(player, screen, id)] = value, nil
  end
  messages[1] = message(button.packet, fields)
  messages[#messages + 1] = message(button.close and "screen.close", { screen = screen })
  messages[#messages + 1] = message(button.open and "screen.open", { screen = button.open })
  return messages
end

---@param _ Program
---@param tree? table
---@param player any
---@param screen string
---@param name any
---@param value any
---@return string[]
function testing.enter(_, tree, player, screen, name, value)
  local input = find(tree, screen, INPUTS, "slider, text box or toggle", name)
  if type(value) ~= INPUTS[input.type] then
    native.fail(format("a %s takes a %s, not %s", input.type, INPUTS[input.type], tostring(value)))
  elseif not input.packet then
    entered[place_of(player, screen, input.id)] = value
    return {}
  end
  local fields = input.fields or {}
  fields[input.field] = value
  return { message(input.packet, fields) }
end

return testing
