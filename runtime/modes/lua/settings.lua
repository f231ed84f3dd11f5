--- The tunables of one pass over the files.
---
--- A file may read a setting whose default a mod changes later. So each read is noted, and if one
--- turns out to have been wrong, the loader makes another pass with the final values.
local native = require "lua.native"
local validators = require "lua.validators"

local fail = validators.fail

---@class SettingStore
---@field declared table<string, table>
---@field values table<string, any>
---@field finals table<string, any> as the previous pass ended
---@field overrides table<string, any>
---@field reads { name: string, value: any }[]
---@field view table what scripts get
local settings = {}
settings.__index = settings

---@param list any[]
---@param value any
---@return boolean
local function contains(list, value)
  for _, item in ipairs(list) do
    if item == value then
      return true
    end
  end
  return false
end

--- An override may be older than the declaration, so it is made to fit.
---@param setting table
---@param override any
---@return any
local function resolve(setting, override)
  if type(override) ~= type(setting.default) then
    return setting.default
  elseif setting.one_of and not contains(setting.one_of, override) then
    return setting.default
  elseif type(override) ~= "number" then
    return override
  end
  local value = math.max(setting.min or override, math.min(setting.max or override, override))
  if setting.whole then
    value = math.tointeger(value) or math.floor(value + 0.5)
  end
  -- JSON and JavaScript don't tell 3 from 3.0, so the default says which a script sees.
  return math.type(setting.default) == "float" and value + 0.0 or math.tointeger(value) or value
end

---@param name string
---@param setting table
local function check(name, setting)
  local default = setting.default
  if default == nil then
    fail('setting "%s" needs a default', name)
  elseif setting.one_of and not contains(setting.one_of, default) then
    fail('setting "%s": the default, %s, is not in one_of', name, default)
  elseif type(default) ~= "number" and (setting.min or setting.max) then
    fail('setting "%s": only a number can have a min or a max', name)
  elseif type(default) ~= "number" and setting.whole then
    fail('setting "%s": only a number can be whole', name)
  elseif setting.min and default < setting.min then
    fail('setting "%s": the default, %s, is below its min of %s', name, default, setting.min)
  elseif setting.max and default > setting.max then
    fail('setting "%s": the default, %s, is above its max of %s', name, default, setting.max)
  end
  for _, key in ipairs(setting.whole and { "default", "min", "max" } or {}) do
    local number = setting[key]
    if number and number ~= math.floor(number) then
      fail('setting "%s" is whole, so its %s can\'t be %s', name, key, number)
    end
  end
end

---@param overrides table<string, any>
---@param finals table<string, any>
---@return SettingStore
function settings.new(overrides, finals)
  local values, reads = {}, {}
  local view = setmetatable({}, {
    __metatable = "settings",
    __index = function(_, name)
      if values[name] ~= nil then
        reads[#reads + 1] = { name = name, value = values[name] }
      end
      return values[name]
    end,
    __newindex = function(_, name)
      fail(
        "settings.%s is read-only; game.settings changes a default, and room.state holds what varies",
        name
      )
    end,
    __pairs = function(view)
      local name
      return function()
        name = next(values, name)
        return name, view[name]
      end
    end,
  })
  return setmetatable({
    declared = {},
    values = values,
    finals = finals,
    overrides = overrides,
    reads = reads,
    view = view,
  }, settings)
end

---@param given table<string, table> checked
function settings:declare(given)
  validators.merge(self.declared, given)
  for name in pairs(given) do
    check(name, self.declared[name])
    self.values[name] = self.finals[name]
    if self.finals[name] == nil then
      self.values[name] = resolve(self.declared[name], self.overrides[name])
    end
  end
end

--- In place of `declare`, when the final values are known.
---@param given table<string, any>
function settings:reveal(given)
  for name in native.pairs(given) do
    self.values[name] = self.finals[name]
  end
end

--- What a mod gets for its own settings: the same values, under their short names.
---@param names table<string, string> the full name of each short one, which may grow
---@return table
function settings:short_view(names)
  local view = self.view
  return setmetatable({}, {
    __metatable = "settings",
    __index = function(_, name)
      return names[name] and view[names[name]]
    end,
    __newindex = function(_, name, value)
      view[names[name] or name] = value
    end,
    __pairs = function(own)
      local name
      return function()
        name = next(names, name)
        return name, own[name]
      end
    end,
  })
end

--- Ends the pass.
---@return string? name of a setting that a file read with another value than its final one
function settings:settle()
  for name, setting in pairs(self.declared) do
    self.values[name] = resolve(setting, self.overrides[name])
  end
  native.metatable(self.view).__index = self.values
  setmetatable(self, nil) -- the room needs only the data
  for _, read in ipairs(self.reads) do
    local final = self.values[read.name]
    if read.value ~= final or tostring(read.value) ~= tostring(final) then
      return read.name
    end
  end
end

return settings
