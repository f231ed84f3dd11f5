--- What `game.mod` says of a mod, and whether the mods of a room can go together.
local validators = require "lua.validators"

local fail, format, match = validators.fail, string.format, string.match

---@class Need
---@field name string
---@field text string as it was written
---@field operator? string
---@field version? string

---@class Manifest
---@field name string
---@field title string
---@field about? string
---@field version? string
---@field needs Need[]
---@field conflicts string[]
---@field modes? string[]
---@field site string `file:line` of the call

local check_options = validators.options {
  title = validators.text,
  about = validators.text,
  version = validators.text,
  needs = validators.list(validators.name),
  conflicts = validators.list(validators.name),
  modes = validators.list(validators.name),
}

local manifest = {}

--- The results of `compare` that each operator accepts.
local OPERATORS = {
  [">="] = { [0] = true, [1] = true },
  [">"] = { [1] = true },
  ["=="] = { [0] = true },
  ["<"] = { [-1] = true },
  ["<="] = { [-1] = true, [0] = true },
}

---@param text string
---@return boolean
local function is_version(text)
  return #text <= 32 and string.gsub(text .. ".", "%d%d?%d?%d?%d?%d?%d?%d?%.", "") == ""
end

--- Number by number, so 1.10 is after 1.9, and 1 is 1.0.
---@param a string
---@param b string
---@return -1|0|1
local function compare(a, b)
  local next_a, next_b = string.gmatch(a, "%d+"), string.gmatch(b, "%d+")
  while true do
    local left, right = next_a(), next_b()
    local difference = tonumber(left or 0) - tonumber(right or 0)
    if difference ~= 0 or not (left or right) then
      return difference > 0 and 1 or difference < 0 and -1 or 0
    end
  end
end

---@param text string
---@return Need
local function parse_need(text)
  local name, operator, version = match(text, "^(.-)%s*([<>=~^]+)%s*(.*)$")
  if name and not (name ~= "" and OPERATORS[operator] and is_version(version)) then
    fail(
      'game.mod: can\'t read the need "%s"; write "loot" or "loot >= 1.0", with >=, >, ==, < or <=',
      text
    )
  end
  return { name = name or text, text = text, operator = operator, version = version }
end

---@param name string
---@param given any
---@param site string
---@return Manifest
function manifest.new(name, given, site)
  local mod = check_options(given or {}, "game.mod")
  if mod.version and not is_version(mod.version) then
    fail('game.mod: version must be numbers with dots between, as "1.2", not "%s"', mod.version)
  elseif mod.modes and not mod.modes[1] then
    fail("game.mod: modes is empty; leave it out for a mod that goes with any mode")
  end
  mod.name, mod.site, mod.title = name, site, mod.title or name
  mod.needs, mod.conflicts = mod.needs or {}, mod.conflicts or {}
  for index, text in ipairs(mod.needs) do
    mod.needs[index] = parse_need(text)
  end
  for _, other in ipairs(mod.conflicts) do
    if match(other, "[<>=]") then
      fail('game.mod: conflicts takes names with no versions, not "%s"', other)
    end
  end
  return mod
end

--- As `mt_folder.manifest` has it.
---@param mod Manifest
---@return table
function manifest.summary(mod)
  local names, texts = {}, {}
  for index, need in ipairs(mod.needs) do
    names[index], texts[index] = need.name, need.text
  end
  return {
    title = mod.title,
    about = mod.about,
    version = mod.version,
    modes = mod.modes,
    conflicts = mod.conflicts[1] and mod.conflicts,
    needs = names[1] and names,
    needs_as_written = texts[1] and texts,
  }
end

---@param mod Manifest
---@param need Need
---@param found Manifest
---@param place string where a person finds `found`
function manifest.check_version(mod, need, found, place)
  if not need.operator then
    return
  elseif not found.version then
    fail('"%s" needs %s, but "%s" gives no version (%s)', mod.name, need.text, found.name, place)
  elseif not OPERATORS[need.operator][compare(found.version, need.version)] then
    local message = '"%s" needs %s, but "%s" is version %s (%s)'
    fail(message, mod.name, need.text, found.name, found.version, place)
  end
end

---@param mod Manifest
---@param other Manifest
---@return boolean
function manifest.refuses(mod, other)
  for _, name in ipairs(mod.conflicts) do
    if name == other.name then
      return true
    end
  end
  return false
end

--- Whether one mod needs the other, perhaps through a third.
---@param manifests table<string, Manifest>
---@param name string
---@param needed string
---@return boolean
function manifest.needs(manifests, name, needed)
  local queue, seen = { manifests[name] }, {}
  for _, mod in ipairs(queue) do
    for _, need in ipairs(mod.needs) do
      if need.name == needed then
        return true
      end
      queue[#queue + 1] = not seen[need.name] and manifests[need.name] or nil
      seen[need.name] = true
    end
  end
  return false
end

---@param mod Manifest
---@param mode string
---@param folders table<string, string> the role of each that has loaded
function manifest.check_mode(mod, mode, folders)
  for _, name in ipairs(mod.modes or { mode }) do
    if folders[name] and folders[name] ~= "mod" then
      return
    end
  end
  fail(
    '"%s" is for %s, not for "%s"',
    mod.name,
    format('"%s"', table.concat(mod.modes, '", "')),
    mode
  )
end

return manifest
