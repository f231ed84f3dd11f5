--- The members of `game` that declare handlers.
local native = require "lua.native"
local validators = require "lua.validators"

local fail = validators.fail

--- As mt_handler_kind.
local KINDS =
  { event = 0, packet = 1, every = 2, bot = 3, migration = 4, visible = 5, task = 6, screen = 7 }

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

local check_options = validators.options {
  id = validators.name,
  order = validators.number,
  catch_up = validators.boolean,
}
local check_task_options = validators.options { restart = validators.boolean }

local declare = {}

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
  local handler = given == nil and {} or check_options(given, call)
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
      advice ~= "" and advice
        or string.format('; a script\'s own has a dot in it, as in "my.%s"', event)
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
  local handler = given == nil and {} or check_task_options(given, "game.task")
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

local handlers = { KINDS = KINDS, declare = declare, find = find_handler }

--- Once all files have run. Puts them in the order in which C takes them.
---@param draft Draft
---@return Handler[]
function handlers.finish(draft)
  for number, fn in ipairs(draft.visible) do
    local source, line = native.origin(fn)
    table.insert(draft.handlers, {
      kind = KINDS.visible,
      event = "visible",
      fn = fn,
      added = number,
      source = source or "",
      line = line,
    })
  end
  local paths = {}
  for _, handler in ipairs(draft.handlers) do
    paths[handler.source] = paths[handler.source] or native.path(handler.source)
    handler.file = paths[handler.source]
  end
  table.sort(draft.handlers, runs_before)
  return draft.handlers
end

return handlers
