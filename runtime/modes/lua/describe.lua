--- Turns a finished draft into what C takes: descriptions in MessagePack, and handlers in order.
local game = require "lua.game"
local native = require "lua.native"

local KINDS, format = game.KINDS, string.format
local FIELD_SETS = { "join_fields", "input_fields", "player_fields", "room_fields" }

local describe = {}

---@param site string
---@param message string
---@param ... any
local function fail_at(site, message, ...)
  error(site .. ": " .. format(message, ...), 0)
end

--- A table of declarations by name becomes a list, in which each has its name.
---@param draft Draft
---@param named? table<string, table>
---@return table[]
local function listed(draft, named)
  local list = {}
  for name, item in pairs(named or {}) do
    list[#list + 1] = item
    item.name = name
    item.min = item.min ~= -math.huge and item.min or nil
    item.max = item.max ~= math.huge and item.max or nil
    item.fields = item.fields and (item.type or "record") == "record" and listed(draft, item.fields)
      or nil
    local fn = item.visible
    if type(fn) == "function" then
      local source, line = native.origin(fn)
      local number = draft.added + 1
      draft.added = number
      item.visible = { ["function"] = number }
      table.insert(draft.handlers, {
        kind = KINDS.visible,
        event = "visible",
        fn = fn,
        added = number,
        source = source or "",
        line = line,
      })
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
---@return table
function describe.schema(draft, name, mods)
  local schema = draft.mode
  draft.added = 0 -- now it numbers the visibility functions
  schema.mode, schema.mods = name, mods
  for _, key in ipairs(FIELD_SETS) do
    schema[key] = listed(draft, draft[key] or schema[key])
  end
  resolve_bodies(draft)
  schema.kinds = listed(draft, draft.kinds)
  schema.packets = listed(draft, draft.packets)
  schema.boards = next(draft.boards) and listed(draft, draft.boards)
  schema.settings = listed(draft, draft.settings.declared)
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
  return schema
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

--- Raises the problem at the line that last declared a field.
---@param program Program
---@param owner string "room", "player" or a kind
---@param name string
---@param problem string
function describe.blame_field(program, owner, name, problem)
  local draft = program.draft
  local fields = draft.kinds[owner] and draft.kinds[owner].fields or draft.mode[owner .. "_fields"]
  for _, field in ipairs(fields or {}) do
    if field.name == name and draft.sites[field] then
      fail_at(draft.sites[field], "%s", problem)
    end
  end
end

---@param a Handler
---@param b Handler
---@return boolean
local function runs_before(a, b)
  if a.kind ~= b.kind then
    return a.kind < b.kind
  elseif a.event ~= b.event then
    return a.event < b.event
  elseif (a.order or 0) ~= (b.order or 0) then
    return (a.order or 0) < (b.order or 0)
  end
  return a.added < b.added
end

---@param draft Draft
---@return Handler[]
function describe.handlers(draft)
  local paths = {}
  for _, handler in ipairs(draft.handlers) do
    local name, source = handler.event, handler.source
    paths[source] = paths[source] or native.path(source)
    handler.file = paths[source]
    if handler.kind == KINDS.packet and (draft.packets[name] or {}).from ~= "client" then
      local site = format("%s:%d", source, handler.line)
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
  table.sort(draft.handlers, runs_before)
  return draft.handlers
end

return describe
