--- The `game` global: it collects what the files declare into a draft.
local handlers = require "lua.handlers"
local native = require "lua.native"
local validators = require "lua.validators"

local fail, format, find_handler = validators.fail, string.format, handlers.find

--- A cached load (lua.cached) leaves the declarations of data out.
---@class Draft
---@field mode table
---@field input_fields table
---@field player_fields table
---@field room_fields table
---@field kinds table<string, table>
---@field movers table<string, { file: string, turns: boolean? }>
---@field assets? Assets once there is a sprite or a sound
---@field mover_sites table<string, string> where each kind was given its mover
---@field packets table<string, table>
---@field maps table<string, table>
---@field map_names string[]
---@field map_parts table<string, MapPart[]>
---@field unread? table<table, Unread> what `game.build` has given
---@field leaves_unread? boolean while this is set, `pairs` passes over those members
---@field name_member? fun(value: table, key: string, member: table) once the files have loaded
---@field boards table<string, table>
---@field sites table<table, string> `file:line` of each declaration and field
---@field handlers Handler[]
---@field visible function[] the visibility functions, by their numbers in the schema
---@field tasks table<string, Handler> which join the handlers once all files have loaded
---@field added integer how many handlers there have been
---@field defined table<string, table>
---@field events table<string, true> the core's
---@field rules table
---@field settings SettingStore
---@field files Files
---@field open_calls integer of `game`; one that raised stays so
---@field has_metatables? boolean a declaration of data held a table with one
---@field bindings? Binding[] while files load
---@field history? History likewise, and only in a bundle's first load
---@field start_running? fun() ends the declaring, and gives scripts the real `game.emit`

local game = {}

---@return string `file:line` of the script that is running
function game.here()
  return format("%s:%d", native.site())
end

---@param draft Draft
---@param name any
---@param value any
---@return table
function game.define(draft, name, value)
  if string.find(validators.name(name, "game.define: the name"), "[", 1, true) then
    fail('game.define: a name can\'t have "[" in it')
  end
  draft.defined[name] = validators.table(value, format('game.define "%s": the value', name))
  return value
end

---@param events string[]
---@param settings SettingStore
---@param files Files
---@return Draft
function game.new_draft(events, settings, files)
  return {
    mode = {},
    input_fields = {},
    player_fields = {},
    room_fields = {},
    kinds = {},
    movers = {},
    mover_sites = {},
    packets = {},
    maps = {},
    map_names = {},
    map_parts = {},
    boards = {},
    sites = {},
    handlers = {},
    visible = {},
    tasks = {},
    added = 0,
    defined = {},
    events = validators.set(table.concat(events, " ")),
    rules = {},
    settings = settings,
    files = files,
    open_calls = 0,
  }
end

--- The table that scripts see.
---@param draft Draft
---@param groups table<string, function>[] its declaring functions; a later group's come first
---@param emit? function
---@return table
function game.new(draft, groups, emit)
  ---@type table<string, any>
  local members, view, declarers = { rules = draft.rules }, {}, {}
  for _, functions in ipairs(groups) do
    for name, fn in pairs(functions) do
      declarers[name] = fn
      members[name] = native.wrap(function(...)
        if not declarers[name] then
          fail("game.%s declares, so it belongs at the top level of a file, not in a handler", name)
        elseif rawequal((...), view) then
          fail("call this with a dot, as game.%s(...), not with a colon", name)
        end
        draft.open_calls = draft.open_calls + 1
        local results = table.pack(declarers[name](draft, ...))
        if draft.history then
          draft.history:note_call(name, ...)
        end
        draft.open_calls = draft.open_calls - 1
        return table.unpack(results, 1, math.max(results.n, 1))
      end)
    end
  end
  for _, name in ipairs { "decode_tiles", "files", "read" } do
    members[name] = native.wrap(function(...)
      return require("lua.data")[name](...)
    end)
  end
  members.emit = native.wrap(function()
    fail("game.emit belongs in a handler; there is no match yet while the files load")
  end)
  members.declared = native.wrap(function(sort, name, given)
    if type(sort) ~= "string" or type(name) ~= "string" or type(given or {}) ~= "table" then
      fail('write game.declared(sort, name, options), as in game.declared("spell", "heal", given)')
    elseif draft.history then
      draft.history:note(sort, name, given)
    end
  end)
  members.handler = native.wrap(function(id)
    if type(id) ~= "string" then -- without `validators`, which every room would then keep
      fail("game.handler: the id must be a string, not %s", native.type(id))
    end
    local index = find_handler(draft, id, false)
    return index and draft.handlers[index].fn
  end)
  draft.start_running = function()
    members.emit, declarers = emit or members.emit, {}
  end
  setmetatable(members, {
    __index = function(_, name)
      fail("there is no game.%s%s", name, native.suggest(tostring(name), members))
    end,
  })
  return setmetatable(view, {
    __metatable = "game",
    __index = members,
    __pairs = function()
      return pairs(members)
    end,
    __newindex = function(_, name)
      fail("game.%s can't be assigned; a mod changes the entries of game.rules", name)
    end,
  })
end

return game
