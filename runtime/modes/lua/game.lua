--- The `game` global: it collects what the files declare into a draft.
local keys = require "lua.keys"
local native = require "lua.native"
local validators = require "lua.validators"

local fail, format, merge = validators.fail, string.format, validators.merge

--- As mt_handler_kind.
local KINDS =
  { event = 0, packet = 1, every = 2, bot = 3, migration = 4, visible = 5, task = 6, screen = 7 }

--- The names that no field may take. It must not grow, or modes would stop loading: a field hides
--- any other member of its name, as docs/script-api/fields.md says.
local BUILT_IN = {
  input = validators.set "move_x move_y move_z yaw pitch roll seq epoch view_tick x y z",
  player = validators.set "id name valid connected is_bot avatar camera group input state profile send kick act view",
  entity = validators.set "id kind valid owner parent target x y z vx vy vz yaw pitch roll speed radius state destroy",
  room = validators.set [[id tick time state players entities spawn broadcast after cancel raycast query
    set_map height add_bot close]],
}

---@class Handler
---@field kind integer
---@field event string
---@field fn function
---@field added integer
---@field source string the file's name
---@field line integer
---@field file? string the file's path
---@field id? string
---@field order? number
---@field interval? number
---@field catch_up? boolean
---@field wakes_tasks? boolean
---@field compiled? CompiledTask of a task, like the next two
---@field restart? boolean
---@field task? Task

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
---@field tasks table<string, Handler> which join the handlers once all files have loaded
---@field added integer how many handlers there have been
---@field defined table<string, table>
---@field events table<string, true> the core's
---@field rules table
---@field settings SettingStore
---@field bindings? Binding[] while files load
---@field history? History likewise, and only in a bundle's first load
---@field start_running? fun() ends the declaring, and gives scripts the real `game.emit`

local declare = {}

---@return string
local function here()
  local file, line = native.site()
  return format("%s:%d", file, line)
end

---@param fields table<string, table>
---@param allowed boolean
local function check_predicted(fields, allowed)
  for name, field in pairs(fields) do
    if field.predicted and not allowed then
      fail('field "%s": only the outermost fields of an entity can be predicted', name)
    end
    check_predicted(field.fields or {}, false)
  end
end

---@param draft Draft
---@param target table
---@param given table
---@param owner? string whose built-in names the fields may not take
local function note_fields(draft, target, given, owner)
  check_predicted(given, owner == "entity")
  for name in pairs(given) do
    if owner and BUILT_IN[owner][name] then
      fail(
        'field "%s": every %s already has a built-in "%s"; choose another name',
        name,
        owner,
        name
      )
    end
    draft.sites[target[name]] = here()
  end
end

---@param draft Draft
---@param group table<string, table>
---@param name string
---@param given table
---@param owner? string
local function declare_named(draft, group, name, given, owner)
  local target = group[name] or {}
  group[name] = target
  merge(target, given)
  draft.sites[target] = here()
  note_fields(draft, target.fields, given.fields or {}, owner)
end

---@param draft Draft
---@param given any
function declare.mode(draft, given)
  given = validators.mode(given, "game.mode")
  merge(draft.mode, given)
  note_fields(draft, draft.mode.join_fields, given.join_fields or {})
  if given.look then
    draft.sites[draft.mode] = here()
  end
  if given.mods then
    draft.sites[draft.mode.mods] = here()
  end
end

---@param draft Draft
---@param given any
---@return table
function declare.settings(draft, given)
  draft.settings:declare(given)
  local site = here()
  for name in pairs(given) do
    draft.sites[draft.settings.declared[name]] = site
  end
  return draft.settings.view
end

for _, owner in ipairs { "input", "player", "room" } do
  local key = owner .. "_fields"
  declare[key] = function(draft, given)
    given = validators.fields(given, "game." .. key)
    merge(draft[key], given)
    note_fields(draft, draft[key], given, owner)
    for name in pairs(owner == "input" and given or {}) do
      keys.note(draft, draft[key][name], format('input field "%s"', name))
    end
  end
end

---@param draft Draft
---@param name any
---@param given any
function declare.packet(draft, name, given)
  if native.is_reserved(validators.name(name, "a packet's name")) then
    fail('packet "%s": that name is built in or reserved; choose another', name)
  end
  declare_named(
    draft,
    draft.packets,
    name,
    validators.packet(given or {}, format('packet "%s"', name))
  )
  keys.note(draft, draft.packets[name], format('packet "%s"', name))
end

---@param draft Draft
---@param kind any
---@param given any
function declare.entity(draft, kind, given)
  local what = format('entity "%s"', validators.name(kind, "an entity's kind"))
  given = validators.entity(given or {}, what)
  declare_named(draft, draft.kinds, kind, given, "entity")
  draft.mover_sites[kind] = given.mover and here() or draft.mover_sites[kind]
end

---@param draft Draft
---@param name any
---@param given any
---@param files Files
function declare.mover(draft, name, given, files)
  local what = format('mover "%s"', validators.name(name, "a mover's name"))
  if validators.built_in_movers[name] then
    fail("%s: that name is built in; choose another", what)
  elseif type(given) == "function" then
    fail(
      "%s: clients are sent a mover, so it needs a file of its own: "
        .. 'return the function from %s.lua, and write { module = "%s" } here',
      what,
      name,
      name
    )
  end
  given = validators.mover(given or {}, what)
  local mover = draft.movers[name] or {}
  if given.module or not mover.file then
    given.file = files:locate(given.module or name)
  end
  merge(mover, given)
  draft.movers[name], draft.sites[mover] = mover, here()
end

---@param draft Draft
---@param name any
---@param given any
function declare.map(draft, name, given)
  if not draft.maps[validators.name(name, "a map's name")] then
    table.insert(draft.map_names, name)
  end
  declare_named(
    draft,
    draft.maps,
    name,
    require("lua.maps").check(draft, name, given or {}, here())
  )
end

---@param draft Draft
---@param name any
---@param given any
function declare.board(draft, name, given)
  local what = format('board "%s"', validators.name(name, "a board's name"))
  if #name > 64 then
    fail("%s: the name must be 64 bytes at most", what)
  end
  local options = validators.options { order = validators.choice "high low" }
  declare_named(draft, draft.boards, name, options(given or {}, what))
end

---@param draft Draft
---@param name any
---@param value any
---@return table
function declare.define(draft, name, value)
  if string.find(validators.name(name, "game.define: the name"), "[", 1, true) then
    fail('game.define: a name can\'t have "[" in it')
  end
  draft.defined[name] = validators.table(value, format('game.define "%s": the value', name))
  return value
end

--- Migrations have names of their own; all other handlers share their ids.
---@param draft Draft
---@param id string
---@param migration boolean
---@return integer?
local function find_handler(draft, id, migration)
  for index, handler in ipairs(draft.handlers) do
    if handler.id == id and (handler.kind == KINDS.migration) == migration then
      return index
    end
  end
end

---@param draft Draft
---@param kind integer
---@param event string
---@param fn any
---@param given any
---@param call string
---@return Handler
local function add_handler(draft, kind, event, fn, given, call)
  local handler = given == nil and {} or validators.handler(given, call)
  handler.kind, handler.event, handler.fn = kind, event, validators.fn(fn, call .. ": the handler")
  handler.source, handler.line = native.site()
  if handler.catch_up and not (kind == KINDS.event and (event == "start" or event == "join")) then
    fail('%s: catch_up is only for "start" and "join"', call)
  elseif handler.catch_up and not handler.id then
    fail("%s: catch_up needs an id, by which a reload can tell that the handler is new", call)
  end
  local replaced = handler.id and find_handler(draft, handler.id, kind == KINDS.migration)
  draft.added = draft.added + 1
  handler.added = replaced and draft.handlers[replaced].added or draft.added
  draft.handlers[replaced or #draft.handlers + 1] = handler
  return handler
end

---@param draft Draft
---@param event any
---@param fn any
---@param given any
function declare.on(draft, event, fn, given)
  if
    not draft.events[validators.name(event, "game.on: the event")]
    and not string.find(event, ".", 1, true)
  then
    local advice = draft.packets[event] and "; a packet's handler is added with game.on_packet"
      or native.suggest(event, draft.events)
    fail(
      'unknown event "%s"%s',
      event,
      advice ~= "" and advice or format('; a script\'s own has a dot in it, as in "my.%s"', event)
    )
  end
  add_handler(draft, KINDS.event, event, fn, given, "game.on")
end

---@param draft Draft
---@param name any
---@param fn any
---@param given any
function declare.on_packet(draft, name, fn, given)
  add_handler(
    draft,
    KINDS.packet,
    validators.name(name, "game.on_packet: the name"),
    fn,
    given,
    "game.on_packet"
  )
end

--- room/topic.c finds these by the name of their event.
---@param draft Draft
---@param topic any
---@param fn any
---@param given any
function declare.on_topic(draft, topic, fn, given)
  if
    type(topic) ~= "string"
    or topic == ""
    or string.find(topic, "\0", 1, true)
    or #topic > 128
  then
    fail("game.on_topic: the topic must be 1 to 128 bytes of text")
  end
  add_handler(draft, KINDS.event, "topic " .. topic, fn, given, "game.on_topic")
end

---@param draft Draft
---@param seconds any
---@param fn any
---@param given any
function declare.every(draft, seconds, fn, given)
  validators.interval(seconds, "game.every: the interval")
  add_handler(draft, KINDS.every, "every", fn, given, "game.every").interval = seconds
end

---@param draft Draft
---@param fn any
---@param given any
function declare.bot(draft, fn, given)
  add_handler(draft, KINDS.bot, "bot", fn, given, "game.bot")
end

---@param draft Draft
---@param name any
---@param fn any
function declare.migrate(draft, name, fn)
  local id = validators.name(name, "game.migrate: the name")
  add_handler(draft, KINDS.migration, "migrate", fn, { id = id }, "game.migrate")
end

---@param draft Draft
---@param name any
---@param fn any
function declare.migrate_profile(draft, name, fn)
  validators.name(name, "game.migrate_profile: the name")
  if #name > 80 then
    fail("game.migrate_profile: the name must be 80 bytes at most")
  end
  local given = { id = "migrate_profile " .. name }
  add_handler(draft, KINDS.event, "migrate_profile", fn, given, "game.migrate_profile")
end

--- modes/compiler has replaced the function, if it is written in the call.
---@param draft Draft
---@param name any
---@param compiled any
---@param given any
function declare.task(draft, name, compiled, given)
  validators.name(name, "game.task: the name")
  if type(compiled) ~= "table" or type(compiled.link) ~= "function" then
    fail('write the function in the call itself: game.task("%s", function(...) ... end)', name)
  end
  local handler = given == nil and {} or validators.task(given, "game.task")
  handler.kind, handler.event, handler.compiled = KINDS.task, "task " .. name, compiled
  handler.source, handler.line = native.site()
  draft.tasks[name] = handler
end

---@param draft Draft
---@param id any
function declare.off(draft, id)
  local index = find_handler(draft, validators.name(id, "game.off: the id"), false)
  if not index then
    local ids = {}
    for _, handler in ipairs(draft.handlers) do
      ids[handler.id or ""] = true
    end
    fail('game.off: no handler has the id "%s"%s', id, native.suggest(id, ids))
  end
  table.remove(draft.handlers, index)
end

local game = { KINDS = KINDS, declare = declare, here = here }

--- Once all files have run. A mover in Lua has keys of its own, since older clients refuse a `mover`
--- that they don't know.
---@param draft Draft
function game.resolve_movers(draft)
  for name, kind in pairs(draft.kinds) do
    local problem = kind.mover and validators.mover_problem(draft.movers, kind.mover)
    local mover = draft.movers[kind.mover]
    if problem then
      error(format('%s: entity "%s": %s', draft.mover_sites[name], name, problem), 0)
    elseif mover then
      kind.lua_mover, kind.lua_file, kind.lua_turns = kind.mover, mover.file, mover.turns
      kind.mover = nil
    end
  end
end

--- Once all files have run.
---@param draft Draft
function game.check_up(draft)
  for name, map in pairs(draft.mode.up == "y" and draft.maps or {}) do
    if map.heights then
      local why = 'heights rise along z, so a mode with up = "y" can\'t have them'
      error(format('%s: map "%s": %s; make its ground of walls', draft.sites[map], name, why), 0)
    end
  end
end

---@param events string[]
---@param settings SettingStore
---@return Draft
function game.new_draft(events, settings)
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
    bindings = {},
    handlers = {},
    tasks = {},
    added = 0,
    defined = {},
    events = validators.set(table.concat(events, " ")),
    rules = {},
    settings = settings,
  }
end

--- The table that scripts see.
---@param draft Draft
---@param own table<string, function> the loader's functions, which come before those here
---@param emit? function
---@return table
function game.new(draft, own, emit)
  ---@type table<string, any>
  local members, view, declarers = { rules = draft.rules }, {}, {}
  for _, functions in ipairs { declare, own } do
    for name, fn in pairs(functions) do
      declarers[name] = fn
      members[name] = native.wrap(function(...)
        if not declarers[name] then
          fail("game.%s declares, so it belongs at the top level of a file, not in a handler", name)
        elseif rawequal((...), view) then
          fail("call this with a dot, as game.%s(...), not with a colon", name)
        end
        local results = table.pack(declarers[name](draft, ...))
        if draft.history then
          draft.history:note_call(name, ...)
        end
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
