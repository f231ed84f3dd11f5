--- A test's `expect` and `assert`. When either fails, it shows both sides.
local native = require "lua.native"
local validators = require "lua.validators"

local fail, format, show = validators.fail, string.format, native.show

local EFFECTS = validators.set "match act spawn destroy after cancel add_bot emit random"

local expect = {}

--- Where two values first differ, looking inside tables.
---@param a any
---@param b any
---@param path string
---@param open table<table, table> pairs that are being compared
---@return string? path
---@return any a
---@return any b
local function difference(a, b, path, open)
  if a == b or (type(a) == "table" and open[a] == b) then
    return nil
  elseif type(a) ~= "table" or type(b) ~= "table" then
    return path, a, b
  end
  open[a] = b
  for _, side in ipairs { a, b } do
    for key in pairs(side) do
      local step = type(key) == "string" and "." .. key or format("[%s]", key)
      local where, left, right = difference(a[key], b[key], path .. step, open)
      if where then
        return where, left, right
      end
    end
  end
end

--- Each says whether it holds, and what was expected of the value.
---@type table<string, fun(value: any, ...: any): boolean, string>
local matchers = {}

function matchers.to_equal(value, wanted)
  local where, left, right = difference(value, wanted, "", {})
  local detail = where
    and where ~= ""
    and format("; at %s, %s is not %s", where, show(left), show(right))
  return not where, "equal " .. show(wanted) .. (detail or "")
end

function matchers.to_be(value, wanted)
  return rawequal(value, wanted), "be " .. show(wanted)
end

function matchers.to_be_near(value, wanted, tolerance)
  tolerance = tolerance or 1e-6
  return type(value) == "number" and math.abs(value - wanted) <= tolerance,
    format("be within %s of %s", tolerance, wanted)
end

function matchers.to_be_above(value, bound)
  return type(value) == "number" and value > bound, "be above " .. show(bound)
end

function matchers.to_be_below(value, bound)
  return type(value) == "number" and value < bound, "be below " .. show(bound)
end

function matchers.to_have_length(value, wanted)
  local length = (type(value) == "table" or type(value) == "string") and #value
  return length == wanted, format("have length %s%s", wanted, length and ", not " .. length or "")
end

function matchers.to_contain(value, part)
  local found = type(value) == "string" and string.find(value, part, 1, true) ~= nil
  for _, item in pairs(type(value) == "table" and value or {}) do
    found = found or not difference(item, part, "", {})
  end
  return found, "contain " .. show(part)
end

function matchers.to_fail(fn, part)
  local finished, message = pcall(validators.fn(fn, "the value of to_fail"))
  local wanted = part and "fail with " .. show(part) or "fail"
  return not finished and string.find(tostring(message), part or "", 1, true) ~= nil,
    format("%s; it %s", wanted, finished and "returned" or "failed with " .. show(message))
end

---@param value any
---@param wanted boolean
---@return table
local function expectation(value, wanted)
  return setmetatable({}, {
    __index = function(self, name)
      if name == "never" then
        return expectation(value, not wanted)
      elseif not matchers[name] then
        fail("expect has no %s%s", name, native.suggest(name, matchers))
      end
      return native.wrap(function(receiver, ...)
        if receiver ~= self then
          fail("write expect(value):%s(...), with a colon", name)
        end
        local holds, phrase = matchers[name](value, ...)
        if holds ~= wanted then
          fail("expected %s %sto %s", show(value), wanted and "" or "never ", phrase)
        end
      end)
    end,
  })
end

---@param value any
---@return table
function expect.expect(value)
  return expectation(value, true)
end

--- Evaluates a piece of the failed line again, among the variables that the line could see.
---@param text string
---@param variables table
---@return boolean compiled and ran
---@return any value
local function evaluate(text, variables)
  local chunk = native.load_text("return (" .. text .. ")", variables)
  if not chunk then
    return false
  end
  return pcall(chunk)
end

--- Splits the text at the first `operator` that has a whole expression on each side.
---@param text string
---@param operator string a pattern
---@return string? left
---@return string right
local function split(text, operator)
  for from, to in string.gmatch(text, "()" .. operator .. "()") do
    local left, right = string.sub(text, 1, from - 1), string.sub(text, to)
    if native.load_text("return " .. left, {}) and native.load_text("return " .. right, {}) then
      return left, right
    end
  end
  return nil, text
end

--- The values in the first part of a condition that is false.
---@param condition string
---@param variables table
---@return string?
local function explain(condition, variables)
  local ran, holds = evaluate(condition, variables)
  if not ran or holds or split(condition, "%s+or%s+") then
    return nil
  end
  local first, rest = split(condition, "%s+and%s+")
  if first then
    return explain(first, variables) or explain(rest, variables)
  end
  local left, right = split(condition, "%s*[=~<>]=?%s*")
  local facts = {}
  for _, side in ipairs {
    left or string.match(condition, "^not%s+(.*)") or condition,
    left and right,
  } do
    local known, value = evaluate(side, variables)
    if known and show(value) ~= side then
      facts[#facts + 1] = format("%s is %s", side, show(value))
    end
  end
  return facts[1] and table.concat(facts, ", and ")
end

--- A condition that plays the match would give other values the second time.
---@param condition string
---@return boolean
local function has_effects(condition)
  for word in string.gmatch(condition, "[%w_]+") do
    if EFFECTS[word] then
      return true
    end
  end
  return false
end

---@param scope table the test's globals
---@return function
function expect.assert(scope)
  return function(holds, message, ...)
    if holds then
      return holds, message, ...
    end
    local file, number = native.site()
    local next_line, line = string.gmatch(native.file_text(file or "") or "", "[^\n]*"), ""
    for _ = 1, number or 0 do
      line = next_line() or ""
    end
    local call = string.match(line, "%f[%w_]assert(%b())")
    local arguments = call and string.sub(call, 2, -2)
    local condition = arguments and (split(arguments, ",%s*") or arguments)
    local variables = native.variables(setmetatable({}, { __index = scope }))
    local facts = condition and not has_effects(condition) and explain(condition, variables)
    local headline = message
      or condition and format("assert(%s) failed", condition)
      or "assertion failed"
    fail("%s%s", headline, facts and ": " .. facts or "")
  end
end

return expect
