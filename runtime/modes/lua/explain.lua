--- A load's history as text, for `moontick explain`.
local native = require "lua.native"

local format = string.format

--- These come first, in this order. The sorts that libraries declare follow.
local SORTS = { "rule", "handler", "kind", "setting", "packet", "field" }
local WIDEST_OPTIONS = 100

local explain = {}

---@param change Change
---@return string
local function options_of(change)
  local parts, width = {}, 0
  for path, value in pairs(change.options) do
    local text = type(value) == "table" and format('{ "%s" }', table.concat(value, '", "')) or value
    parts[#parts + 1] = width < WIDEST_OPTIONS and format("%s = %s", path, text) or "..."
    if width >= WIDEST_OPTIONS then
      break
    end
    width = width + #parts[#parts]
  end
  return parts[1] and "  " .. table.concat(parts, ", ") or ""
end

---@param thing Thing
---@param lines string[]
local function add_thing(thing, lines)
  local detail = thing.detail and format(" (%s)", thing.detail) or ""
  lines[#lines + 1] = format("%s %s%s", thing.sort, thing.name, detail)
  for _, change in ipairs(thing.changes) do
    local place, options = native.path(change.site), options_of(change)
    local line = format("  %-8s by %s at %s%s", change.verb, change.folder, place, options)
    local says_nothing = change.verb == "changed" and options == ""
    lines[#lines + 1] = not says_nothing and line ~= lines[#lines] and line or nil
  end
end

---@param pass Pass
---@return string
function explain.text(pass)
  local names, groups, sorts = {}, {}, table.move(SORTS, 1, #SORTS, 1, {})
  for index, name in ipairs(pass.order) do
    local version = pass.manifests[name] and pass.manifests[name].version
    names[index] = version and name .. " " .. version or name
  end
  for _, sort in ipairs(sorts) do
    groups[sort] = {}
  end
  for _, thing in ipairs(pass.history.things) do
    sorts[#sorts + 1] = not groups[thing.sort] and thing.sort or nil
    groups[thing.sort] = groups[thing.sort] or {}
    table.insert(groups[thing.sort], thing)
  end
  local lines = { "loads " .. table.concat(names, ", then ") }
  for _, sort in ipairs(sorts) do
    lines[#lines + 1] = groups[sort][1] and "" or nil
    for _, thing in ipairs(groups[sort]) do
      add_thing(thing, lines)
    end
  end
  return table.concat(lines, "\n") .. "\n"
end

return explain
