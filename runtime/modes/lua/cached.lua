--- The members of `game` that declare data, for a load that follows a full one (lua.declarations).
---
--- Files see nothing but their version and their settings: even their `math.random` always starts
--- alike. So with the same two they declare the same again, and modes/declared.h has that already.
--- They run only for what can't be kept there, which is their functions and their own tables.
local native = require "lua.native"

local pairs = native.pairs

--- What a load still has to know of the data.
---@class Notes
---@field settings table<string, any> their final values
---@field mods? string[] those that `game.mode` lists
---@field visible string[][] for each visibility function, the call and the keys that lead to it
---@field screens? table<string, table> the options of each
---@field packets? table<string, table> if there are screens, which check their buttons by these

---@class Draft
---@field notes? Notes while a cached load's files run

---@class Program
---@field schema? table

local cached = { declare = {} }

---@param draft Draft
---@return table<string, table>
local function packets_for_screens(draft)
  local packets = {}
  for name, packet in pairs(draft.packets) do
    local fields = packet.from == "client" and packet.fields or nil
    packets[name] = { from = packet.from, screen = packet.screen, fields = fields }
  end
  return packets
end

--- Ends a full load. Files would take another course without the checks if they caught an error of
--- one, and might if one ran their metamethods. They might also if they saw something that differs
--- between loads, such as the order of keys that are tables.
---@param draft Draft
---@param mods? string[]
---@param visible string[][]
---@return string? notes packed
function cached.take_notes(draft, mods, visible)
  if draft.open_calls > 0 or draft.has_metatables or native.load_may_vary() then
    return nil
  end
  local notes = { settings = draft.settings.values, mods = mods, visible = visible }
  if draft.screens then
    notes.screens, notes.packets = {}, packets_for_screens(draft)
    for name, screen in pairs(draft.screens) do
      notes.screens[name] = screen.options
    end
  end
  return native.pack(notes, "the mode")
end

---@param draft Draft
---@param notes Notes
function cached.begin(draft, notes)
  draft.notes, draft.mode.mods = notes, notes.mods
end

--- As in a merge, the last declaration that gives one wins.
---@param draft Draft
---@param call string
---@param first any the call's options, or the name of what it declares
---@param second any the options after such a name
local function take_visibility_functions(draft, call, first, second)
  for number, path in ipairs(draft.notes.visible) do
    local item = path[1] == call and (type(first) == "string" and { [first] = second } or first)
    for index = 2, #path do
      item = type(item) == "table" and item[path[index]]
    end
    if type(item) == "table" and type(item.visible) == "function" then
      draft.visible[number] = item.visible
    end
  end
end

for _, call in ipairs { "mode", "input_fields", "player_fields", "room_fields", "packet", "entity" } do
  cached.declare[call] = function(draft, first, second)
    take_visibility_functions(draft, call, first, second)
  end
end

for _, call in ipairs { "mover", "map", "board", "sprite", "sound" } do
  cached.declare[call] = function() end
end

---@param draft Draft
---@param given table
---@return table
function cached.declare.settings(draft, given)
  draft.settings:reveal(given)
  return draft.settings.view
end

---@param given table
---@return table
function cached.check_settings(given)
  return given
end

---@param pass Pass
function cached.finish(pass)
  local draft = pass.draft
  local notes = assert(draft.notes)
  for number in ipairs(notes.visible) do
    if not draft.visible[number] then -- the schema would point past the program's functions
      error(pass.request.mode .. "/init.lua:1: the files must declare the same in every load", 0)
    end
  end
  if notes.screens then
    draft.screens, draft.packets = draft.screens or {}, notes.packets
    for name, screen in pairs(draft.screens) do
      screen.options = notes.screens[name]
    end
  end
  draft.notes = nil
end

--- For tests, which look at more of it than the notes hold. Its packets are by name.
---@param program Program
---@return table
function cached.schema(program)
  if not program.schema then
    local schema, packets = native.declared "description", {}
    for _, packet in ipairs(schema.packets) do
      packets[packet.name] = packet
    end
    program.schema, schema.packets = schema, packets
  end
  return program.schema
end

--- Raises the problem at the line that last declared a field.
---@param _ Program
---@param owner string "room", "player" or a kind
---@param name string
---@param problem string
function cached.blame_field(_, owner, name, problem)
  local site = (native.declared("sites")[owner] or {})[name]
  if site then
    error(site .. ": " .. problem, 0)
  end
end

return cached
