--- Declares the tasks that modes/compiler has compiled, gives them the functions that their code
--- calls, and finds their places again after an edit. Only a mode with tasks loads this.
local native = require "lua.native"

local format, pack, unpack = string.format, table.pack, table.unpack

---@class CompiledWait
---@field call "wait"|"wait_for"|"wait_task"
---@field text string
---@field line integer
---@field label? string
---@field subject? string the event or the task, if it is written in quotes
---@field spare table<string, true> the locals in scope that nothing reads afterwards

---@class CompiledTask
---@field link fun(runtime: table): function
---@field waits CompiledWait[]
---@field makes_closures boolean

--- All that saved state knows of a task's code: its name, and the text and label of each wait.
---@class Outline
---@field name string
---@field labels table<integer, string>
---@field [integer] string

--- room/task.c reads this, and so the numbered part is for speed.
---@class Task
---@field [1] integer its handler's index
---@field [2] Outline
---@field waits CompiledWait[]
---@field makes_closures boolean
---@field restart? boolean
---@field site string `file:line`

-- What compiled code calls

---@type table<string, function> the room adds the three waits, and `notify`
local runtime = { pack = pack, next_index = (ipairs {}) }

---@param values table
---@return any ...
function runtime.unpack(values)
  return unpack(values, 1, values.n)
end

---@param named integer
---@param ... any
---@return table
function runtime.rest(named, ...)
  local all = pack(...)
  return pack(unpack(all, named + 1, all.n))
end

---@param root any
---@param value any
---@return boolean
function runtime.is_field(root, value)
  return type(root) == "userdata" and type(value) == "table"
end

--- A limit that lets the turn in progress finish.
---@param value number
---@param limit number
---@param step number
---@return number
function runtime.limit(value, limit, step)
  return (step + 0 > 0 and math.max or math.min)(value, limit)
end

--- Where a `for ... in` has got to.
---@class Cursor
---@field state? any
---@field control? any
---@field items? any[] keys of `state`, or if there is none, the packed values of each turn

---@param state any
---@param control any
---@return Cursor
function runtime.begin_stateless(state, control)
  return { state = state, control = control }
end

---@param _ function
---@param state any
---@return Cursor
function runtime.begin_ipairs(_, state)
  return { state = state, control = 0 }
end

---@param iterator function
---@param state any
---@param control any
---@return Cursor
function runtime.begin_list(iterator, state, control)
  local items, turn = {}, pack(iterator(state, control))
  while turn[1] ~= nil do
    items[#items + 1] = turn
    turn = pack(iterator(state, turn[1]))
  end
  return { items = items, control = 0 }
end

---@param a any
---@param b any
---@return boolean same true of two NaNs too
local function is_same(a, b)
  return rawequal(a, b) or a ~= a and b ~= b
end

--- As the sandbox's `pairs`: the keys are those of the start, and the values those of the moment.
---@param iterator function
---@param state any
---@param control any
---@return Cursor
function runtime.begin_pairs(iterator, state, control)
  local cursor, keys = runtime.begin_list(iterator, state, control), {}
  for index, turn in ipairs(cursor.items) do
    if type(state) ~= "table" or not is_same(rawget(state, turn[1]), turn[2]) then
      return cursor -- __pairs made it up
    end
    keys[index] = turn[1]
  end
  return { state = state, items = keys, control = 0 }
end

---@param cursor Cursor
---@return any ...
function runtime.advance(cursor)
  local items, state = assert(cursor.items), cursor.state
  for index = cursor.control + 1, #items do
    local item = items[index]
    cursor.control = index
    if not state then
      return unpack(item, 1, item.n)
    elseif rawget(state, item) ~= nil then
      return item, rawget(state, item)
    end
  end
end

local tasks = {}

--- A core event is only raised if it has handlers, so one is added, after all others.
---@param draft Draft
---@param wait CompiledWait
---@param source string
---@return Handler?
local function new_listener(draft, wait, source)
  local event = wait.subject
  if wait.call ~= "wait_for" or not event or string.find(event, ".", 1, true) then
    return nil
  elseif not draft.events[event] then
    local advice = native.suggest(event, draft.events)
    advice = advice ~= "" and advice or format('; a script\'s own has a dot, as in "my.%s"', event)
    error(format('%s:%d: wait_for: unknown event "%s"%s', source, wait.line, event, advice), 0)
  end
  return {
    kind = require("lua.handlers").KINDS.event,
    event = event,
    fn = native.wrap(function(...)
      runtime.notify(event, ...)
    end),
    source = source,
    line = wait.line,
    wakes_tasks = true,
    order = math.huge,
    added = math.maxinteger,
  }
end

--- Links the tasks that were declared, and adds their handlers to the draft's.
---@param draft Draft
---@param waits table<string, function> the room's, or none if there is no room
function tasks.link(draft, waits)
  for name, fn in pairs(waits) do
    runtime[name] = fn
  end
  local listeners = {}
  for name, handler in pairs(draft.tasks) do
    local compiled, outline = assert(handler.compiled), { name = name, labels = {} }
    for index, wait in ipairs(compiled.waits) do
      outline[index], outline.labels[index] = wait.text, wait.label
      local listener = new_listener(draft, wait, handler.source)
      if listener then
        listeners[listener.event] = listeners[listener.event] or listener
      end
    end
    handler.fn = compiled.link(runtime)
    handler.task = {
      0,
      outline,
      waits = compiled.waits,
      makes_closures = compiled.makes_closures,
      restart = handler.restart,
      site = format("%s:%d", handler.source, handler.line),
    }
    table.insert(draft.handlers, handler)
  end
  for _, listener in pairs(listeners) do
    table.insert(draft.handlers, listener)
  end
end

---@param handlers Handler[] in their final order
---@return table<string|Outline, Task> by name, and by outline
function tasks.index(handlers)
  local index = {}
  for number, handler in ipairs(handlers) do
    local task = handler.task
    if task then
      task[1], index[task[2]], index[task[2].name] = number, task, task
    end
  end
  return index
end

-- After an edit

---@param outline Outline
---@param taken table<integer, any>
---@param key_of fun(outline: Outline, place: integer): any
---@return table<any, integer[]> places that aren't taken, by key
local function group(outline, taken, key_of)
  local groups = {}
  for place = 1, #outline do
    local key = not taken[place] and key_of(outline, place)
    if key then
      groups[key] = groups[key] or {}
      table.insert(groups[key], place)
    end
  end
  return groups
end

--- By label, then by text, and then all that are left.
local KEYS = {
  function(outline, place)
    return outline.labels[place]
  end,
  function(outline, place)
    return outline[place]
  end,
  function()
    return true
  end,
}

--- Waits with the same key are paired in order, if there are as many as before.
---@param _ Program
---@param old Outline
---@param new Outline
---@return table<integer, integer> places the new for each old one that is still there
function tasks.find_places(_, old, new)
  local places, taken = {}, {}
  for _, key_of in ipairs(KEYS) do
    local after = group(new, taken, key_of)
    for key, before in native.pairs(group(old, places, key_of)) do
      for index = 1, #before == #(after[key] or {}) and #before or 0 do
        places[before[index]], taken[after[key][index]] = after[key][index], true
      end
    end
  end
  return places
end

return tasks
