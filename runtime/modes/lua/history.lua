--- Who declared what, in order. Only a bundle's first load keeps it: lua.clashes and lua.explain
--- read it, and no room does.
local handlers = require "lua.handlers"
local native = require "lua.native"

local format, pairs = string.format, native.pairs

--- The declarations of the form `game.X(name, options)`, and what each declares.
local NAMED =
  { packet = "packet", entity = "kind", map = "map", sprite = "sprite", sound = "sound" }
local DEEPEST_OPTION, DEEPEST_UPVALUE = 6, 4

---@class Change
---@field folder string whose file was loading: a mode's, a mod's, or "lib"
---@field site string `file:line` in that folder
---@field by_library boolean a library function made it for that line
---@field verb "declared"|"changed"|"replaced"|"wrapped"|"removed"
---@field options table<string, string|string[]> by path, as "look.color"

---@class Thing
---@field sort string
---@field name string
---@field detail? string
---@field changes Change[]
---@field is_function? boolean it is a rule, a handler or a task
---@field fn? any the latest of those

---@class History
---@field things Thing[] in the order in which they were first declared
---@field by_label table<string, Thing>
---@field open string[] the files that are loading
---@field draft Draft
---@field rules table as they were last seen
---@field handlers table<Handler, true> those that have been noted
local history = {}
history.__index = history

---@param value any
---@param depth integer
---@return string
local function show(value, depth)
  if type(value) == "string" then
    return format('"%s"', value)
  elseif type(value) == "function" then
    local file, line = native.origin(value)
    return file and format("the function at %s:%d", native.path(file), line) or "a function"
  elseif type(value) ~= "table" then
    return tostring(value)
  end
  local parts = {}
  for key, item in pairs(depth < DEEPEST_OPTION and value or {}) do
    parts[#parts + 1] = (type(key) == "string" and key .. " = " or "") .. show(item, depth + 1)
  end
  return format("{ %s }", table.concat(parts, ", "))
end

---@param value any
---@return string[]? copy if it is a list of names
local function names_in(value)
  local names = {}
  for index = 1, native.length(value) or 0 do
    if type(value[index]) ~= "string" then
      return nil
    end
    names[index] = value[index]
  end
  return names[1] and names
end

--- Goes as deep as `merge` does, since an option that is merged undoes no other.
---@param given table
---@param prefix string
---@param depth integer
---@param into table<string, string|string[]>
---@return table<string, string|string[]> into
local function flatten(given, prefix, depth, into)
  for key, value in pairs(given) do
    local path = prefix .. tostring(key)
    if type(value) == "table" and rawget(value, 1) == nil and depth < DEEPEST_OPTION then
      flatten(value, path .. ".", depth + 1, into)
    elseif type(value) == "table" and (path == "walls" or path == "heights.values") then -- thousands long
      into[path] = format("a list of %d", #value)
    else
      into[path] = names_in(value) or show(value, depth)
    end
  end
  return into
end

--- Whether a function holds on to another, as a wrapper does.
---@param value any
---@param wanted function
---@param depth integer
---@return boolean
local function reaches(value, wanted, depth)
  if rawequal(value, wanted) then
    return true
  end
  for index = 1, type(value) == "function" and depth < DEEPEST_UPVALUE and 255 or 0 do
    local name, held = native.upvalue(value, index)
    if not name then
      break
    end
    for _, item in pairs(name ~= "_ENV" and type(held) == "table" and held or {}) do
      if rawequal(item, wanted) then
        return true
      end
    end
    if reaches(held, wanted, depth + 1) then
      return true
    end
  end
  return false
end

---@param draft Draft
---@return History
function history.new(draft)
  local self = { things = {}, by_label = {}, open = {}, draft = draft, rules = {}, handlers = {} }
  return setmetatable(self, history)
end

---@param sort string
---@param name string
---@param given? table
---@return Change
---@return Thing
function history:note(sort, name, given)
  local label = sort .. " " .. name
  local thing = self.by_label[label] or { sort = sort, name = name, changes = {} }
  self.things[#self.things + 1] = not self.by_label[label] and thing or nil
  self.by_label[label] = thing
  local folder = string.match(self.open[#self.open], "^[^/]*")
  local file, line = native.site_in(folder .. "/")
  local change = {
    folder = folder,
    site = format("%s:%d", file or self.open[#self.open], line or 1),
    by_library = folder ~= "lib" and string.find(native.site() or "", "^lib/") ~= nil,
    verb = thing.changes[1] and "changed" or "declared",
    options = flatten(given or {}, "", 1, {}),
  }
  table.insert(thing.changes, change)
  return change, thing
end

---@param sort string
---@param name string
---@param fn any nil if it is removed
---@return Change
---@return Thing
function history:note_function(sort, name, fn)
  local change, thing = self:note(sort, name)
  if fn == nil then
    change.verb = "removed"
  elseif thing.fn == nil then
    change.verb = "declared"
  else
    change.verb = reaches(fn, thing.fn, 1) and "wrapped" or "replaced"
  end
  thing.fn, thing.is_function = fn, true
  return change, thing
end

--- `game.rules` is a plain table, so it is compared with a copy whenever a file starts or ends.
function history:note_rules()
  local rules, seen = self.draft.rules, self.rules
  for _, side in ipairs { rules, seen } do
    for name in pairs(side) do
      local rule = rules[name]
      if not rawequal(rule, seen[name]) then
        seen[name] = rule
        local change = self:note_function("rule", tostring(name), rule)
        if type(rule) == "function" and native.origin(rule) then
          change.site = format("%s:%d", native.origin(rule))
        end
      end
    end
  end
end

---@param folder string
---@return boolean
function history:has_changes_by(folder)
  self:note_rules()
  for _, thing in ipairs(self.things) do
    if thing.changes[#thing.changes].folder == folder then
      return true
    end
  end
  return false
end

--- Called as a file starts to run, and with nil as it ends.
---@param file? string
function history:follow(file)
  if self.open[1] then
    self:note_rules()
  end
  self.open[#self.open + (file and 1 or 0)] = file
end

---@param sort string
---@param prefix string
---@param named? table<string, any>
---@param shorthand string the option that a bare value stands for
function history:note_each(sort, prefix, named, shorthand)
  for name, given in pairs(named or {}) do
    self:note(sort, prefix .. name, type(given) == "table" and given or { [shorthand] = given })
  end
end

---@param given? table
---@param key string
---@return table copy
local function without(given, key)
  local copy = {}
  for name, value in pairs(given or {}) do
    if name ~= key then
      copy[name] = value
    end
  end
  return copy
end

---@param call string the member of `game` that may have added a handler
function history:note_handler(call)
  for _, handler in ipairs(self.draft.handlers) do
    if not self.handlers[handler] then
      self.handlers[handler] = true
      local name = handler.id or format("%s:%d", native.path(handler.source), handler.line)
      local _, thing =
        self:note_function(call == "migrate" and "migration" or "handler", name, handler.fn)
      thing.detail = handler.interval and format("every %s s", handler.interval)
        or handler.kind == handlers.KINDS.packet and "on packet " .. handler.event
        or "on " .. handler.event
    end
  end
end

--- Notes a call of a member of `game`, whose arguments have passed its checks.
---@param call string
---@param first any
---@param second any
function history:note_call(call, first, second)
  local owner = string.match(call, "^(.*)_fields$")
  if NAMED[call] then
    self:note(NAMED[call], first, without(second, "fields"))
    self:note_each("field", first .. ".", second and second.fields, "type")
  elseif owner then
    self:note_each("field", owner .. ".", first, "type")
  elseif call == "settings" then
    self:note_each("setting", "", first, "default")
  elseif call == "mode" then
    self:note("mode", "options", without(first, "join_fields"))
    self:note_each("field", "join.", first and first.join_fields, "type")
  elseif call == "off" then
    self:note_function("handler", first, nil)
  elseif call == "task" then
    self:note_function("task", first, second)
  else
    self:note_handler(call)
  end
end

return history
