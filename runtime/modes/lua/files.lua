--- `require` for scripts: running a file, and what each returned.
local native = require "lua.native"
local validators = require "lua.validators"

local fail = validators.fail

---@class Files
---@field mode string
---@field globals table
---@field results table<string, any> what each file returned
---@field open table<string, true> those that are loading
---@field reach table<string, table<string, true>> for each folder, those that it may require from
---@field history? History
local files = {}
files.__index = files

---@param mode string
---@param globals table
---@return Files
function files.new(mode, globals)
  local self = { mode = mode, globals = globals, results = {}, open = {}, reach = {} }
  setmetatable(self, files)
  globals.require = native.wrap(function(name)
    return self:require(name)
  end)
  return self
end

---@param file string
---@param name string
---@return any
function files:run(file, name)
  if self.open[file] then
    fail('require "%s" goes round in a circle: %s is still loading', name, file)
  end
  self.open[file] = true
  if self.history then
    self.history:follow(file)
  end
  local _ <close> = setmetatable({}, {
    __close = function()
      self.open[file] = nil
      if self.history then
        self.history:follow(nil)
      end
    end,
  })
  local result = assert(native.load_file(file, self.globals))(name)
  self.results[file] = result == nil or result
  return self.results[file]
end

--- Lets a folder's scripts require the files of another, and of all that the other may.
---@param folder string
---@param other string
function files:allow(folder, other)
  local reach = self.reach[folder] or {}
  self.reach[folder], reach[other] = reach, true
  for further in pairs(self.reach[other] or {}) do
    reach[further] = true
  end
end

--- The file that `require(name)` means to the script that is running.
---@param name any
---@return string
function files:locate(name)
  return require "lua.locate"(self, name)
end

---@param name any
---@return any
function files:require(name)
  local file = self:locate(name)
  if self.results[file] ~= nil then
    return self.results[file]
  elseif not native.loading() then
    fail('require "%s" belongs at the top level of a file, not in a handler', name)
  end
  return self:run(file, name)
end

return files
