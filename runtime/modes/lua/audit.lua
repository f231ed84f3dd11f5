--- Finds what works today and breaks at the next reload, for `moontick check` and `moontick test`.
---
--- After a load it walks everything that handlers can reach, and keeps a copy. Whatever differs from
--- the copy later was changed by a handler, and a reload would put it back.
local native = require "lua.native"

local format, pairs = string.format, native.pairs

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
  local init = program.files.mode .. "/init.lua"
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
    for _, fn in ipairs(handler.parts or { handler.fn }) do
      reach(fn)
    end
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
  for file, value in pairs(program.files.results) do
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
---@param add Finding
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

---@param program Program
---@param thorough boolean also report what a reload doesn't break
---@param mover_files? table<string, string> the texts that the movers have loaded, by file
---@return string lines
function audit.report(program, thorough, mover_files)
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
    require("lua.lint").run(program, add, mover_files or {})
  end
  return table.concat(lines)
end

return audit
