--- Finds what works today and breaks at the next reload, for `moontick check` and `moontick test`.
---
--- After a load it walks everything that handlers can reach, and keeps a copy. Whatever differs from
--- the copy later was changed by a handler, and a reload would put it back.
local bytecode = require "lua.bytecode"
local game = require "lua.game"
local native = require "lua.native"
local shapes = require "lua.shapes"

local format, pairs = string.format, native.pairs

--- Names that portable libraries try, to see which Lua they are on.
local PROBES =
  shapes.set "unpack loadstring setfenv getfenv newproxy jit bit bit32 module package love ngx arg"

---@class Variable
---@field name string as a script would write it
---@field root string the local or global that the name starts with
---@field file? string
---@field line? integer of a function that uses it

local audit = {}

--- The line that declares the variable, as far as the text tells.
---@param variable Variable
---@return string
local function site_of(variable)
  local text, root =
    native.file_text(variable.file or "") or "", string.gsub(variable.root, "%p", "%%%0")
  local number, found = 0, nil
  for line in string.gmatch(text, "[^\n]*") do
    number = number + 1
    local declared = string.match(line, "^%s*local%s+([^=]*)")
      or string.match(line, "^([%w_.]+)%s*=")
    if declared and string.find(declared, "%f[%w_]" .. root .. "%f[^%w_]") then
      found = (not found or number <= (variable.line or 0)) and number or found
    end
  end
  return format("%s:%d", variable.file, found or math.max(variable.line or 1, 1))
end

---@param a any
---@param b any
---@return boolean
local function same(a, b)
  return rawequal(a, b) or (a ~= a and b ~= b)
end

---@param parent Variable
---@param key any
---@return Variable
local function member(parent, key)
  local step = type(key) == "string" and "." .. key or format("[%s]", key)
  return { name = parent.name .. step, root = parent.root, file = parent.file, line = parent.line }
end

---@param program Program
function audit.begin(program)
  local init = program.draft.mode.mode .. "/init.lua"
  local tables, upvalues, queue, seen = {}, {}, {}, { [program.draft.settings.view] = true }
  local function reach(value, variable)
    if (type(value) == "table" or type(value) == "function") and not seen[value] then
      seen[value] = true
      queue[#queue + 1] = { value = value, variable = variable }
    end
  end
  local function visit_function(fn)
    local file, line = native.origin(fn)
    for index = 1, file and 255 or 0 do
      local name, value, id = native.upvalue(fn, index)
      if not name then
        break
      elseif name ~= "_ENV" and not seen[id] then
        local variable = { name = name, root = name, file = file, line = line }
        seen[id] = true
        upvalues[#upvalues + 1] = { fn = fn, index = index, value = value, variable = variable }
        reach(value, variable)
      end
    end
  end
  local function visit_table(value, variable)
    local copy = {}
    program.file_level[value] = variable
    tables[#tables + 1] = { value = value, copy = copy, variable = variable }
    for key, item in pairs(value) do
      copy[key] = item
      if type(item) == "table" or type(item) == "function" then
        reach(item, member(variable, key))
      end
    end
    if getmetatable(value) == native.metatable(value) then -- else it is the runtime's own
      reach(native.metatable(value), variable)
    end
  end

  program.file_level, program.reached = {}, {}
  for _, handler in ipairs(program.handlers) do
    reach(handler.fn)
  end
  reach(program.rules, { name = "game.rules", root = "rules", file = init })
  for name, value in pairs(program.globals) do
    reach(value, { name = tostring(name), root = tostring(name), file = init })
  end
  local visited = 0
  local function drain()
    while visited < #queue do
      visited = visited + 1
      local item = queue[visited]
      local visit = type(item.value) == "table" and visit_table or visit_function
      program.reached[visited] = item.value
      visit(item.value, item.variable)
    end
  end
  drain() -- first, so that a table goes by the name that the handlers know it by
  for name, value in pairs(program.draft.defined) do
    reach(value, { name = name, root = name, file = init })
  end
  for file, value in pairs(program.modules) do
    local name = string.match(file, "([^/]*)%.lua$")
    reach(value, { name = name, root = name, file = file })
  end
  drain()
  program.audit = { tables = tables, upvalues = upvalues, in_state = {} }
end

--- Called by the state writer, for a table that isn't defined.
---@param program Program
---@param value table
---@param path string
function audit.found_in_state(program, value, path)
  local variable, in_state = program.file_level[value], program.audit.in_state
  in_state[variable.file .. variable.root] = in_state[variable.file .. variable.root]
    or { variable, path }
end

---@param entry { value: table, copy: table }
---@return any key that was set, changed or removed
local function changed_key(entry)
  for _, sides in ipairs { { entry.value, entry.copy }, { entry.copy, entry.value } } do
    for key, item in pairs(sides[1]) do
      if not same(item, rawget(sides[2], key)) then
        return key
      end
    end
  end
end

---@param program Program
---@param add fun(site: string, message: string, ...: any)
local function find_misplaced_state(program, add)
  local reported = {}
  local function changed(variable)
    local key = variable.file .. variable.root
    if not reported[key] and not program.audit.in_state[key] then
      reported[key] = true
      add(
        site_of(variable),
        'a handler changes the file-level variable "%s", which a reload would reset; keep it in room.state',
        variable.name
      )
    end
  end
  for _, upvalue in ipairs(program.audit.upvalues) do
    if not same(select(2, native.upvalue(upvalue.fn, upvalue.index)), upvalue.value) then
      changed(upvalue.variable)
    end
  end
  for _, entry in ipairs(program.audit.tables) do
    local key = changed_key(entry)
    if key ~= nil then
      changed(type(key) == "string" and member(entry.variable, key) or entry.variable)
    end
  end
  for _, found in pairs(program.audit.in_state) do
    add(
      site_of(found[1]),
      '%s is the file-level table "%s", of which a reload would leave a stale copy; wrap it in game.define',
      found[2],
      found[1].name
    )
  end
end

--- An event is taken to be raised if its name stands in quotes anywhere but in a `game.on`.
---@return table<string, true>
local function mentioned_events()
  local names = {}
  for file in pairs(native.file_names()) do
    local text = string.gsub(native.file_text(file) or "", "game%.on%s*%(%s*[\"'][^\"']*[\"']", "")
    for name in string.gmatch(text, "[\"']([%w_]+%.[%w_.]+)[\"']") do
      names[name] = true
    end
  end
  return names
end

---@param program Program
---@param add fun(site: string, message: string, ...: any)
local function find_loose_ends(program, add)
  local draft, handled, mentioned = program.draft, {}, mentioned_events()
  for _, handler in ipairs(program.handlers) do
    local event = handler.event
    if handler.kind == game.KINDS.packet then
      handled[event] = true
    elseif
      handler.kind == game.KINDS.event
      and not draft.events[event]
      and not mentioned[event]
    then
      -- A library or a mod may listen for what only some modes raise, so only a near miss counts.
      local advice = native.suggest(event, mentioned)
      if advice ~= "" and not string.find(handler.source, "^lib/") then
        add(
          format("%s:%d", handler.source, handler.line),
          'nothing raises the event "%s"%s',
          event,
          advice
        )
      end
    end
  end
  for name, packet in pairs(draft.packets) do
    if packet.from == "client" and not handled[name] then
      add(
        draft.sites[packet],
        'client packet "%s" has no handler; add one with game.on_packet',
        name
      )
    end
  end
end

---@param program Program
---@param add fun(site: string, message: string, ...: any)
local function find_unknown_names(program, add)
  local globals, values = program.globals, program.draft.settings.values
  for file in pairs(program.modules) do
    local text, code = native.file_text(file)
    local reported = {}
    for _, use in ipairs(bytecode.globals(code)) do
      local name, site = use.name, format("%s:%d", file, use.line)
      if globals[name] == nil and not PROBES[name] and not reported[name] then
        reported[name] = true
        local advice = native.suggest(name, globals)
        add(
          site,
          'unknown global "%s"%s',
          name,
          use.writes and '; write "local" before it' or advice
        )
      end
    end
    -- A mod may look for a setting that only some modes have, so only a near miss counts.
    for at, name in string.gmatch(text or "", "()%f[%w_.]settings%.([%w_]+)") do
      local advice = values[name] == nil and native.suggest(name, values) or ""
      if advice ~= "" and not string.find(file, "^lib/") then
        local _, above = string.gsub(string.sub(text or "", 1, math.tointeger(at)), "\n", "")
        add(format("%s:%d", file, above + 1), 'unknown setting "%s"%s', name, advice)
      end
    end
  end
end

---@param program Program
---@param thorough boolean also report what a reload doesn't break
---@return string lines
function audit.report(program, thorough)
  local lines = {}
  if not program.audit then
    return ""
  end
  local function add(site, message, ...)
    local file, line = string.match(site, "^(.*):(%d+)$")
    lines[#lines + 1] = format("%s:%s: %s\n", native.path(file), line, format(message, ...))
  end
  find_misplaced_state(program, add)
  if thorough then
    find_loose_ends(program, add)
    find_unknown_names(program, add)
  end
  return table.concat(lines)
end

return audit
