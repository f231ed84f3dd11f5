--- A validator checks a script's value at the line that declares it, and returns a copy in one
--- spelling, so that later declarations merge into it. These are the parts to make one from.
local native = require "lua.native"

local format, length, pairs = string.format, native.length, native.pairs

---@alias Validator fun(value: any, what: string): any

local validators = {}

--- Raises at the script's line.
---@param message string
---@param ... any
local function fail(message, ...)
  native.fail(format(message, ...))
end
validators.fail = fail

---@param value any
---@param what string
---@param wanted string
local function refuse(value, what, wanted)
  local kind = native.type(value)
  local found = kind == "string" and format('"%s"', string.sub(value, 1, 40))
    or (kind == "number" or kind == "boolean" or kind == "nil") and tostring(value)
    or "a " .. kind
  fail("%s must be %s, not %s", what, wanted, found)
end
validators.refuse = refuse

---@param text string
---@return table<string, true>
function validators.set(text)
  local set = {}
  for word in string.gmatch(text, "%S+") do
    set[word] = true
  end
  return set
end

---@param kind string
---@param wanted string
---@return Validator
local function typed(kind, wanted)
  return function(value, what)
    if type(value) ~= kind then
      refuse(value, what, wanted)
    end
    return value
  end
end

local boolean = typed("boolean", "true or false")
local container = typed("table", "a table")
validators.table = container
validators.fn = typed("function", "a function")

---@type Validator
local function text(value, what)
  if type(value) ~= "string" then
    refuse(value, what, "a string")
  elseif not utf8.len(value) then
    fail("%s isn't UTF-8 text; save the file as UTF-8", what)
  end
  return value
end

---@type Validator
local function name(value, what)
  if #text(value, what) == 0 or #value > 100 or string.find(value, "%c") then
    refuse(value, what, "from 1 to 100 bytes of text")
  end
  return value
end
validators.name, validators.text = name, text

---@param low number
---@param high number
---@param wanted string
---@return Validator
local function range(low, high, wanted)
  return function(value, what)
    if type(value) ~= "number" or not (value >= low and value <= high) then
      refuse(value, what, wanted)
    end
    return value
  end
end

local number = range(-1e300, 1e300, "a number")
validators.number = number
validators.amount = range(0, 1e300, "a number, 0 or more")
validators.interval = range(1e-6, 1e300, "a number of seconds above 0")

---@param words string
---@return Validator
local function choice(words)
  local known = validators.set(words)
  return function(value, what)
    if not known[value] then
      local advice = native.suggest(tostring(value), known)
      if advice == "" then
        refuse(value, what, format('one of "%s"', (string.gsub(words, " ", '", "'))))
      end
      fail('%s can\'t be "%s"%s', what, value, advice)
    end
    return value
  end
end

---@param value any
---@param what string
---@param depth integer
---@return any
local function copy_data(value, what, depth)
  local kind = type(value)
  if kind == "table" then
    if depth > 12 then
      fail("%s nests too deeply, or holds itself", what)
    end
    local copy = {}
    for key, item in pairs(value) do
      if type(key) == "table" then
        fail("%s has a table as a key, but can hold only plain data", what)
      end
      copy[copy_data(key, what, depth + 1)] = copy_data(item, what, depth + 1)
    end
    return copy
  elseif kind == "number" then
    number(value, what)
  elseif kind ~= "string" and kind ~= "boolean" then
    fail("%s holds a %s, but can hold only plain data", what, native.type(value))
  end
  return value
end

---@type Validator
function validators.data(value, what)
  return copy_data(value, what, 1)
end

---@param item Validator
---@return Validator
local function list(item)
  return function(value, what)
    local count, copy = length(value), {}
    if not count then
      refuse(value, what, "a list")
    end
    for i = 1, count do
      copy[i] = item(value[i], format("%s[%d]", what, i))
    end
    return copy
  end
end

---@param known table<string, Validator>
---@return Validator
local function options(known)
  return function(value, what)
    local copy = {}
    for key, item in pairs(container(value, what)) do
      local validator = known[key]
      if not validator and type(key) ~= "string" then
        fail("%s takes its options by name, as in { name = value }", what)
      elseif not validator then
        fail('%s: unknown option "%s"%s', what, key, native.suggest(key, known))
      end
      copy[key] = validator(item, what .. ": " .. key)
    end
    return copy
  end
end

---@param item Validator
---@param noun string
---@return Validator
local function named(item, noun)
  return function(value, what)
    local copy = {}
    for key, entry in pairs(container(value, what)) do
      if type(key) ~= "string" then
        fail("%s needs a name for each %s, as in { name = ... }", what, noun)
      end
      copy[name(key, noun)] = item(entry, format('%s "%s"', noun, key))
    end
    return copy
  end
end

validators.boolean, validators.choice, validators.range = boolean, choice, range
validators.list, validators.options, validators.named = list, options, named

--- Merges tables of named values, deeply, and replaces anything else, lists included.
---@param target table
---@param given table
function validators.merge(target, given)
  for key, value in pairs(given) do
    local old = target[key]
    if type(value) == "table" and type(old) == "table" and value[1] == nil and old[1] == nil then
      validators.merge(old, value)
    else
      target[key] = value
    end
  end
end

return validators
