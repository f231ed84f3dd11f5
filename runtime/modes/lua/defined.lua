--- Names every defined table, and every table inside one, so that state can point to it by name.
local native = require "lua.native"

local defined = {}

--- The names are in saved states, so their spelling must never change. A table with several gets
--- the shortest, and answers to the others.
---@param roots table<string, table>
---@return table<table, string> name_of
---@return table<string, table> by_name
function defined.index(roots)
  local name_of, by_name, queue = {}, {}, {}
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
        add(string.format("%s[%q]", name_of[parent], key), value)
      end
    end
  end
  return name_of, by_name
end

return defined
