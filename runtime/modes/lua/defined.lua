--- Names every defined table, and every table inside one, so that state can point to it by name.
local native = require "lua.native"

local defined = {}

---@param parent string
---@param key string|number|boolean
---@return string
local function name_inside(parent, key)
  return string.format("%s[%q]", parent, key)
end

--- The names are in saved states, so their spelling must never change. A table with several gets
--- the shortest, and answers to the others.
---@param roots table<string, table>
---@param name_of table<table, string>
---@param by_name table<string, table>
local function add_names(roots, name_of, by_name)
  local queue = {}
  local function add(name, value)
    by_name[name] = value
    if not name_of[value] then
      name_of[value] = name
      queue[#queue + 1] = value
    end
  end
  for name, value in pairs(roots) do
    add(name, value)
  end
  for _, parent in ipairs(queue) do
    for key, value in native.pairs(parent) do
      local kind = type(value) == "table" and type(key)
      if kind == "string" or kind == "number" or kind == "boolean" then
        add(name_inside(name_of[parent], key), value)
      end
    end
  end
end

--- What `game.build` has left unread is named as it is read, and read when its name is looked up.
---@param draft Draft
---@param name_of table<table, string>
---@param by_name table<string, table>
local function name_later(draft, name_of, by_name)
  function draft.name_member(value, key, member)
    if name_of[value] then
      add_names({ [name_inside(name_of[value], key)] = member }, name_of, by_name)
    end
  end
  local function read_by_name(_, name)
    for value, unread in pairs(draft.unread) do
      for key in pairs(name_of[value] and unread or {}) do
        local start = name_inside(name_of[value], key)
        if string.sub(name, 1, #start) == start and value[key] then
          return rawget(by_name, name)
        end
      end
    end
  end
  setmetatable(by_name, { __index = read_by_name })
end

---@param draft Draft
---@return table<table, string> name_of
---@return table<string, table> by_name
function defined.index(draft)
  local name_of, by_name = {}, {}
  draft.leaves_unread = true
  add_names(draft.defined, name_of, by_name)
  draft.leaves_unread = nil
  if draft.unread then
    name_later(draft, name_of, by_name)
  end
  return name_of, by_name
end

return defined
