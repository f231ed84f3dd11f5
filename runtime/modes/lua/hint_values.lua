--- Checks what is written in the little language of docs/hints.md: paths, values, texts and
--- conditions. lua.hints says which of those each hint is.
local native = require "lua.native"
local validators = require "lua.validators"

local format, match, pairs = string.format, string.match, native.pairs

--- Where a hint stands.
---@class Place
---@field shapes Shapes
---@field subject Shape
---@field key string
---@field look table that holds it
---@field schema table
---@field custom table<string, true> words that are meant for another client
---@field report fun(self: Place, quote: string, is_certain: boolean, message: string, ...: any)

---@alias HintCheck fun(hint: any, place: Place): any

local values = {}

local VALUE_KEYS = validators.set "by default scale offset values"
local CHOICE_KEYS = validators.set "when value default"

---@param place Place
---@param changes table
---@return Place
function values.within(place, changes)
  return setmetatable(changes, { __index = place })
end

--- Reports a word that isn't among those known. `otherwise` is for one that is near none of them.
---@param place Place
---@param noun string
---@param word string
---@param known table<string, any>
---@param otherwise string
function values.expect(place, noun, word, known, otherwise)
  if not known[word] and not place.custom[word] then
    local advice = native.suggest(word, known)
    place:report(
      word,
      advice ~= "",
      'unknown %s "%s"%s',
      noun,
      word,
      advice ~= "" and advice or otherwise
    )
  end
end

---@param hint any
---@param place Place
---@param wanted string
function values.refuse(hint, place, wanted)
  local found = type(hint) == "table" and "a table" or format("%q", hint)
  place:report(place.key, true, 'the hint "%s" must be %s, not %s', place.key, wanted, found)
end

---@param path any
---@param place Place
---@return Shape?
function values.path(path, place)
  if type(path) ~= "string" or not match(path, "^[^%s=<>~!&|(){}]+$") then
    return values.refuse(path, place, 'a path, such as "owner.name"')
  end
  local shape, problem, advice, name = place.shapes:follow(path, place.subject)
  local lint_finds_it = advice ~= "" and match(path, "^settings%.[%w_]+$") -- in any file's text
  if not shape and not place.custom[name] and not lint_finds_it then
    place:report(path, advice ~= "", 'the path "%s" leads nowhere: %s%s', path, problem, advice)
  end
  return shape
end

---@param word string
---@param shape Shape?
---@param place Place
local function check_case(word, shape, place)
  local known = {}
  for _, choice in ipairs(shape and shape.one_of or {}) do
    known[tostring(choice)] = true
  end
  if next(known) then
    values.expect(place, "case", word, known, "; the field's one_of lacks it")
  end
end

---@param term string
---@param place Place
---@return boolean is_legible
local function check_term(term, place)
  term = match(term, "^%s*(.-)%s*$")
  if match(term, "^not ") then
    return check_term(string.sub(term, #"not "), place)
  end
  local left, operator, right = match(term, "^([^%s=<>~!]+)%s*([=<>~!]*)%s*(.*)$")
  local compares = match(operator or "", "^[=~!<>]=$") or match(operator or "", "^[<>]$")
  local quoted = select(2, match(right or "", "^([\"'])(.*)%1$"))
  if not left or match(quoted and left or term, "[&|(){}]") then
    return false
  elseif compares and right == "" or not compares and operator .. right ~= "" then
    return false
  end
  local shape = values.path(left, place)
  if not compares or tonumber(right) or validators.set("true false nil me self")[right] then
    return true
  elseif not quoted and string.find(right, ".", 1, true) then
    values.path(right, place)
  elseif match(operator, "[<>]") then
    place:report(
      term,
      true,
      '"%s" compares with text; write a path with a dot, as in self.%s',
      term,
      right
    )
  else
    check_case(quoted or right, shape, place)
  end
  return true
end

---@type HintCheck
function values.condition(hint, place)
  if type(hint) ~= "string" then
    return type(hint) == "boolean" or values.refuse(hint, place, 'a condition, such as "me.alive"')
  end
  for term in string.gmatch(string.gsub(string.gsub(hint, " or ", "\n"), " and ", "\n"), "[^\n]+") do
    if not check_term(term, place) then
      local grammar = "it has == ~= < <= > >=, not, and, or, and no brackets"
      return place:report(hint, true, 'the condition "%s" can\'t be read; %s', hint, grammar)
    end
  end
end

---@param hint table
---@param place Place
---@param check HintCheck for each case
local function check_cases(hint, place, check)
  local shape = values.path(hint.by, place)
  for key, case in pairs(type(hint.values) == "table" and hint.values or hint) do
    if hint.values or not VALUE_KEYS[key] then
      check(case, place)
      if type(key) == "string" then
        check_case(key, shape, place)
      end
    end
  end
  for _, key in ipairs { "scale", "offset" } do
    values.number(hint[key] or 0, values.within(place, { key = key }))
  end
end

--- A check for a constant becomes one for a value that gives such constants.
---@param constant HintCheck
---@return HintCheck
function values.value(constant)
  local function check(hint, place)
    if type(hint) ~= "table" or hint[1] ~= nil then
      return hint and constant(hint, place)
    elseif hint.by ~= nil then
      check_cases(hint, place, check)
    else
      for key in pairs(hint) do
        values.expect(
          place,
          "hint",
          tostring(key),
          CHOICE_KEYS,
          "; a value has by, or when and value"
        )
      end
      values.condition(hint.when or false, values.within(place, { key = "when" }))
      check(hint.value, place)
    end
    check(hint.default, place)
  end
  return check
end

values.number = values.value(function(hint, place)
  if type(hint) == "string" then
    values.path(hint, place)
  elseif type(hint) ~= "number" then
    values.refuse(hint, place, "a number")
  end
end)

values.color = values.value(function(hint, place)
  local digits = type(hint) == "string" and match(hint, "^#(.*)")
  local is_hex = digits and match(digits, "^%x+$") and #digits ~= 5 and #digits ~= 7
  if type(hint) == "table" or digits and not (is_hex and #digits >= 3 and #digits <= 8) then
    values.refuse(hint, place, 'a colour, such as "#f80" or "gold"')
  end
end)

values.text = values.value(function(hint, place)
  if type(hint) == "table" then
    return values.refuse(hint, place, "a text")
  end
  for before, path, after in string.gmatch(tostring(hint), "{( *)([%a_][%w_.]*):?[%w_]*(.?)") do
    if (before ~= "" or after ~= "}") and place.shapes:follow(path, place.subject) then
      place:report(path, true, 'this text would show its brace; write "{%s}", with no spaces', path)
    end
  end
  for path, style in string.gmatch(tostring(hint), "{([%w_.]+)(:?[%w_]*)}") do
    values.path(path, place)
    if not match(style, "^:?%d?$") then
      local known = validators.set "left clock"
      values.expect(place, "format", string.sub(style, 2), known, "; use left, clock or a digit")
    end
  end
end)

--- One of a few words. `known_at` gives them, and what to say of a word that is near none.
---@param noun string
---@param known_at fun(place: Place): table<string, any>, string
---@return HintCheck
function values.name(noun, known_at)
  return function(hint, place)
    if type(hint) ~= "string" then
      return values.refuse(hint, place, format("the name of a %s", noun))
    end
    values.expect(place, noun, hint, known_at(place))
  end
end

return values
