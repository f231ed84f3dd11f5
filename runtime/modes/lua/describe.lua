--- Turns a full load's draft into the description of a schema.
local handlers = require "lua.handlers"
local native = require "lua.native"

local KINDS, format = handlers.KINDS, string.format
local FIELD_SETS = { "join_fields", "input_fields", "player_fields", "room_fields" }

local describe = {}

---@param site string
---@param message string
---@param ... any
local function fail_at(site, message, ...)
  error(site .. ": " .. format(message, ...), 0)
end

---@param path string[]
---@param ... string
---@return string[]
local function extend(path, ...)
  return table.move({ ... }, 1, select("#", ...), #path + 1, { table.unpack(path) })
end

--- A table of declarations by name becomes a list, in which each has its name.
---@param named? table<string, table>
---@param path string[] the call that declares them, and the keys that lead to them in it
---@param take_function fun(fn: function, path: string[]): integer numbers a visibility function
---@return table[]
local function listed(named, path, take_function)
  local list = {}
  for name, item in pairs(named or {}) do
    list[#list + 1] = item
    item.name = name
    item.min = item.min ~= -math.huge and item.min or nil
    item.max = item.max ~= math.huge and item.max or nil
    if item.fields and (item.type or "record") == "record" then
      item.fields = listed(item.fields, extend(path, name, "fields"), take_function)
    else
      item.fields = nil
    end
    local fn = item.visible
    if type(fn) == "function" then
      item.visible = { ["function"] = take_function(fn, extend(path, name)) }
    end
  end
  return list
end

--- A kind's layer is its own name, unless it gives one. `physics` has a key of its own on the wire.
---@param draft Draft
local function resolve_bodies(draft)
  local layers = { map = true }
  for name, kind in pairs(draft.kinds) do
    layers[kind.layer or name] = true
  end
  for name, kind in pairs(draft.kinds) do
    local function refuse(message, ...)
      fail_at(draft.sites[kind], 'entity "%s": %s', name, format(message, ...))
    end
    for _, layer in ipairs(kind.hits or {}) do
      if not layers[layer] and draft.kinds[layer] then
        refuse('hits "%s", but that kind\'s layer is "%s"', layer, draft.kinds[layer].layer)
      elseif not layers[layer] then
        refuse('hits "%s", but no kind has that layer%s', layer, native.suggest(layer, layers))
      end
    end
    if kind.layer == "map" then
      refuse "the layer \"map\" is the walls' and the ground's; choose another name"
    elseif
      kind.mover == "ballistic" and (kind.mass or kind.bounce or kind.drag or kind.predict)
    then
      refuse 'mass, bounce, drag and predict do nothing for "ballistic"; use mover = "physics"'
    elseif kind.mover == "physics" then
      kind.mover, kind.physics = nil, true
    end
  end
end

--- Uses the draft up: its declarations become part of the description.
---@param draft Draft
---@param name string
---@param mods string[]
---@return table schema
---@return string[][] paths to the functions that it has put in `draft.visible`
function describe.schema(draft, name, mods)
  local schema, paths = draft.mode, {}
  local function take_function(fn, path)
    table.insert(draft.visible, fn)
    table.insert(paths, path)
    return #paths
  end
  schema.mode, schema.mods = name, mods
  for _, key in ipairs(FIELD_SETS) do
    local path = draft[key] and { key } or { "mode", key }
    schema[key] = listed(draft[key] or schema[key], path, take_function)
  end
  resolve_bodies(draft)
  schema.kinds = listed(draft.kinds, { "entity" }, take_function)
  schema.packets = listed(draft.packets, { "packet" }, take_function)
  schema.boards = next(draft.boards) and listed(draft.boards, { "board" }, take_function)
  schema.settings = listed(draft.settings.declared, { "settings" }, take_function)
  for _, setting in ipairs(schema.settings) do
    setting.value = draft.settings.values[setting.name]
  end
  local renamed = {}
  for _, packet in ipairs(schema.packets) do
    local site, was = draft.sites[packet], packet.was
    packet.from = packet.from or "client"
    if was and native.is_reserved(was) then
      fail_at(site, 'packet "%s": was can\'t be "%s", which is built in', packet.name, was)
    elseif was and renamed[was] then
      fail_at(
        site,
        'packets "%s" and "%s" can\'t both have been "%s"',
        renamed[was],
        packet.name,
        was
      )
    elseif was then
      renamed[was] = packet.name
    end
  end
  return schema, paths
end

--- The schema parser has refused the whole. Finds a declaration that it refuses alone.
---@param program Program
---@param problem string
function describe.blame(program, problem)
  local schema, sites = program.draft.mode, program.draft.sites
  local function try(item, part)
    local found = sites[item] and native.schema_problem(native.pack(part, "the mode"))
    if found then
      fail_at(sites[item], "%s", found)
    end
  end
  for _, key in ipairs(FIELD_SETS) do
    for _, field in ipairs(schema[key]) do
      try(field, { [key] = { field } })
    end
  end
  for _, key in ipairs { "kinds", "packets" } do
    for _, item in ipairs(schema[key]) do
      for _, field in ipairs(item.fields or {}) do
        try(field, { [key] = { { name = item.name, fields = { field } } } })
      end
      try(item, { [key] = { item } })
    end
  end
  fail_at(schema.mode .. "/init.lua:1", "%s", problem)
end

--- Once the draft has become the schema.
---@param draft Draft
---@return table<string, table<string, string>> sites by "room", "player" or a kind, and by field
function describe.field_sites(draft)
  local sites = {}
  local function add(owner, fields)
    sites[owner] = {}
    for _, field in ipairs(fields) do
      sites[owner][field.name] = draft.sites[field]
    end
  end
  for _, key in ipairs(FIELD_SETS) do
    add(string.match(key, "^%l+"), draft.mode[key])
  end
  for _, kind in ipairs(draft.mode.kinds) do
    if kind.fields then
      add(kind.name, kind.fields)
    end
  end
  return sites
end

---@param draft Draft
function describe.check_packet_handlers(draft)
  for _, handler in ipairs(draft.handlers) do
    local name = handler.event
    if handler.kind == KINDS.packet and (draft.packets[name] or {}).from ~= "client" then
      local site = format("%s:%d", handler.source, handler.line)
      if draft.packets[name] then
        fail_at(site, 'packet "%s" comes from the server, so it can\'t have a handler', name)
      end
      local advice = native.suggest(name, draft.packets)
      fail_at(
        site,
        'unknown packet "%s"%s',
        name,
        advice ~= "" and advice or "; declare it with game.packet"
      )
    end
  end
end

return describe
