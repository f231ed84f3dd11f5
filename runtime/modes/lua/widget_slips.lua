--- Slips in a screen that `check` and `test` report. A live room still shows such a screen, since
--- they spoil only one picture or one button.
local cached = require "lua.cached"
local native = require "lua.native"

local format = string.format

local NONE = {}

--- What Lua calls the values that an input gives, and that a field of each type takes.
local GIVES = { slider = "number", textbox = "string", toggle = "boolean" }
local TAKES = { bool = "boolean", string = "string", bytes = "string" }
for name in string.gmatch("u8 u16 u32 i8 i16 i32 float angle", "%S+") do
  TAKES[name] = "number"
end

---@param list? { name: string }[]
---@return table<string, table>
local function by_name(list)
  local named = {}
  for _, item in ipairs(list or NONE) do
    named[item.name] = item
  end
  return named
end

---@param sprites table<string, table>
---@param widget table
---@return string?
local function picture_slip(sprites, widget)
  local sprite = sprites[widget.sprite]
  local clips = sprite and sprite.clips or NONE
  if not sprite then
    local advice = native.suggest(tostring(widget.sprite), sprites)
    advice = advice ~= "" and advice or "; declare it with game.sprite"
    return format('unknown sprite "%s"%s', widget.sprite, advice)
  elseif widget.clip and widget.clip ~= "idle" and not clips[widget.clip] then
    local advice = native.suggest(tostring(widget.clip), clips)
    return format('sprite "%s" has no clip "%s"%s', widget.sprite, widget.clip, advice)
  end
end

---@param field table
---@param kind? string of the value
---@param value any nil if the player gives it
---@return string?
local function field_slip(field, kind, value)
  local wanted, choices = not field.list and TAKES[field.type], {}
  if wanted and kind and kind ~= wanted then
    return format("a %s, where it takes a %s", kind, wanted)
  elseif wanted ~= "string" or not value or not field.one_of then
    return nil
  end
  for _, choice in ipairs(field.one_of) do
    choices[choice] = true
  end
  if not choices[value] then
    return format('"%s", which its one_of lacks%s', value, native.suggest(value, choices))
  end
end

---@param packet table
---@param widget table
---@param inputs table<string, table> the screen's, by id
---@return string?
local function packet_slip(packet, widget, inputs)
  for _, field in ipairs(packet.fields or NONE) do
    local value, id = (widget.fields or NONE)[field.name], (widget.inputs or NONE)[field.name]
    local input = widget.field == field.name and widget or inputs[id]
    local slip = input and field_slip(field, GIVES[input.type])
      or not input and value ~= nil and field_slip(field, type(value), value)
    if slip then
      return format(
        'a %s gives "%s" of packet "%s" %s',
        widget.type,
        field.name,
        widget.packet,
        slip
      )
    end
  end
end

---@param widget table
---@param disabled boolean? what lies in a disabled widget sends nothing
---@param usable table<table, boolean>
---@param order table[]
local function gather(widget, disabled, usable, order)
  disabled = disabled or widget.disabled
  usable[widget], order[#order + 1] = not disabled, widget
  for _, child in ipairs(widget.children or NONE) do
    gather(child, disabled, usable, order)
  end
end

local slips = {}

---@param tree table
---@return string? slip the first
function slips.find(tree)
  local schema = cached.schema(native.program())
  local sprites, usable, order, inputs = by_name(schema.sprites), {}, {}, {}
  gather(tree, false, usable, order)
  for _, widget in ipairs(order) do
    if widget.id and GIVES[widget.type] then
      inputs[widget.id] = widget
    end
  end
  for _, widget in ipairs(order) do
    local packet = usable[widget] and schema.packets[widget.packet]
    local slip = widget.sprite and picture_slip(sprites, widget)
      or packet and packet_slip(packet, widget, inputs)
    if slip then
      return slip
    end
  end
end

return slips
