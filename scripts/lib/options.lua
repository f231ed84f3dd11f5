--- Checks the tables of options that library functions take, so that a typo is an error at load.
local options = {}

--- How many letters must be added, removed or changed to turn `a` into `b`.
---@param a string
---@param b string
---@return integer
local function edit_distance(a, b)
  local above = {}
  for j = 0, #b do
    above[j] = j
  end
  for i = 1, #a do
    local row = { [0] = i }
    for j = 1, #b do
      local change = above[j - 1] + (a:byte(i) == b:byte(j) and 0 or 1)
      row[j] = math.min(change, above[j] + 1, row[j - 1] + 1)
    end
    above = row
  end
  return above[#b]
end

--- Says that `name` is not one of the keys of `known`, and what might be meant.
---@param what string
---@param name any
---@param known table<string, any>
---@return string
function options.unknown(what, name, known)
  local names, nearest, least = {}, nil, 3
  for candidate in pairs(known) do
    names[#names + 1] = candidate
    local distance = edit_distance(tostring(name), candidate)
    if distance < least then
      nearest, least = candidate, distance
    end
  end
  local advice = nearest and ('did you mean "%s"?'):format(nearest)
    or #names > 0 and "choose from " .. table.concat(names, ", ")
    or "none is defined yet"
  return ('unknown %s "%s"; %s'):format(what, tostring(name), advice)
end

--- Copies `given` into `target`, merging tables of named values and replacing lists.
---@param target table
---@param given table
local function merge(target, given)
  for key, value in pairs(given) do
    local old = target[key]
    if type(value) == "table" and type(old) == "table" and value[1] == nil and old[1] == nil then
      merge(old, value)
    else
      target[key] = value
    end
  end
end

--- Merges `given` into `target`, once each option has proved to be in `types` and of that type.
--- Call it straight from the public function: an error then names the line that called that.
---@generic T: table
---@param target T
---@param given? table
---@param types table<string, string> Lua type names; several are written "number|boolean"
---@return T
function options.apply(target, given, types)
  if given ~= nil and type(given) ~= "table" then
    error(("expected a table of options, not a %s"):format(type(given)), 3)
  end
  for name, value in pairs(given or {}) do
    if not types[name] then
      error(options.unknown("option", name, types), 3)
    elseif not types[name]:find(type(value), 1, true) then
      local wanted = types[name]:gsub("|", " or ")
      error(('option "%s" must be a %s, not a %s'):format(name, wanted, type(value)), 3)
    end
  end
  merge(target, given or {})
  return target
end

--- Raises an error unless the value is a player. Call it straight from the public function too.
---@param value any
---@param whose string the function's name
function options.need_player(value, whose)
  if type(value) ~= "userdata" or not tostring(value):find("^player") then
    local given = type(value) == "table" and "a table"
      or type(value) == "string" and ("%q"):format(value)
      or tostring(value)
    error(("%s needs a player, not %s"):format(whose, given), 3)
  end
end

return options
