--- Values as text for a person: the console's answers, and both sides of a failed expectation.
local environment = require "lua.environment"
local native = require "lua.native"

local format = string.format
local MAX_DEPTH, MAX_ITEMS, MAX_TEXT = 4, 200, 400

local inspect = {}

--- Always UTF-8, which is all that the console's API carries.
---@param value string
---@return string
local function quote(value)
  local cut = #value > MAX_TEXT and utf8.len(value) and utf8.offset(value, 0, MAX_TEXT + 1)
  local shown = string.sub(value, 1, cut and cut - 1 or MAX_TEXT)
  local quoted = string.gsub(format("%q", shown), "\\\n", "\\n")
  if not utf8.len(quoted) then
    quoted = string.gsub(quoted, "[\x80-\xff]", function(byte)
      return format("\\x%02x", string.byte(byte))
    end)
  end
  return #value > MAX_TEXT and format("%s... (%d bytes)", quoted, #value) or quoted
end

---@param value any
---@param depth integer
---@param walk { left: integer, open: table<table, true> }
---@return string
local function show(value, depth, walk)
  walk.left = walk.left - 1
  if type(value) == "string" then
    return quote(value)
  elseif type(value) ~= "table" then
    return tostring(value)
  elseif walk.open[value] then
    return "<cycle>"
  elseif depth > MAX_DEPTH then
    return "{...}"
  end
  walk.open[value] = true
  local parts, position = {}, 1
  for key, item in pairs(value) do
    if walk.left <= 0 then
      parts[#parts + 1] = "..."
      break
    end
    local label = ""
    if key == position then
      position = position + 1
    elseif type(key) == "string" and string.find(key, "^[%a_][%w_]*$") then
      label = key .. " = "
    else
      label = format("[%s] = ", show(key, depth + 1, walk))
    end
    parts[#parts + 1] = label .. show(item, depth + 1, walk)
  end
  walk.open[value] = nil
  return #parts == 0 and "{}" or format("{ %s }", table.concat(parts, ", "))
end

---@param value any
---@return string
function inspect.show(value)
  return show(value, 1, { left = MAX_ITEMS, open = {} })
end

--- Globals that a line sets are the console's own, and last until the next reload.
---@param program Program
---@param source string
---@return string
function inspect.evaluate(program, source)
  if not program.console then
    program.console = environment.scope()
    program.console.settings = program.globals.settings or program.draft.settings.view
  end
  local chunk, problem = native.load_text("return " .. source, program.console)
  if not chunk then
    chunk, problem = native.load_text(source, program.console)
  end
  local results = table.pack(assert(chunk, problem)())
  for i = 1, results.n do
    results[i] = inspect.show(results[i])
  end
  return table.concat(results, ", ", 1, results.n)
end

return inspect
