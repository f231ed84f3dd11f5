--- `require` for scripts: which file a name means, and what each file returned.
local native = require "lua.native"
local validators = require "lua.validators"

local fail, check_name = validators.fail, validators.name
local format, gsub, match = string.format, string.gsub, string.match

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

---@param name string
---@param folder string
---@return string message
local function explain_no_module(name, folder)
  local known = {}
  for file in pairs(native.file_names()) do
    local owner, rest = match(file, "^([^/]*)/(.*)%.lua$")
    if owner == folder or owner == "lib" then
      known[(owner == "lib" and "lib." or "") .. gsub(rest, "/", ".")] = true
    end
  end
  local advice = known["lib." .. name] and format('; did you mean "lib.%s"?', name)
    or native.suggest(name, known)
  local place = match(name, "^lib%.") and "the library" or native.path(folder .. "/")
  return format(
    'require "%s": there is no %s.lua in %s%s',
    name,
    gsub(name, "%.", "/"),
    place,
    advice
  )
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

--- The file that `require "@folder.file"` means to a script in `from`.
---@param name string
---@param from string
---@return string
function files:locate_in_other(name, from)
  local reach, folder = self.reach[from] or {}, match(name, "^@([^.]*)")
  for other in pairs(reach) do -- a folder's name may have dots in it
    folder = string.find(name .. ".", "@" .. other .. ".", 1, true) == 1
        and #other > #folder
        and other
      or folder
  end
  if folder ~= from and not reach[folder] then
    local advice = native.suggest(folder, reach)
    fail(
      'require "%s": "%s" is neither a mod that "%s" needs nor a mode that it runs on or extends%s',
      name,
      folder,
      from,
      advice ~= "" and advice or format('; above this line, give game.mod needs = { "%s" }', folder)
    )
  end
  local module = string.sub(name, #folder + 3)
  local path = folder .. "/" .. gsub(module, "%.", "/")
  for _, file in ipairs { path .. ".lua", path .. "/init.lua" } do
    if native.has_file(file) then
      return file
    end
  end
  if module == "" then
    fail('require "%s" names no file; write it as "@%s.api", for api.lua', name, folder)
  end
  return fail("%s", explain_no_module(module, folder)) --[[@as string]]
end

--- The file that `require(name)` means to the script that is running.
---@param name any
---@return string
function files:locate(name)
  check_name(name, "require: the name")
  if match(name, "%.%.") or match(name, "^[./\\]") then
    fail('require "%s": only files inside this folder, and "lib.<name>", can be required', name)
  end
  local caller = native.site()
  local folder = caller and match(caller, "^[^/]*") or self.mode
  local path = gsub(name, "%.", "/")
  local candidates = { folder .. "/" .. path .. ".lua", folder .. "/" .. path .. "/init.lua" }
  candidates[3] = match(path, "^lib/") and path .. ".lua"
  for _, file in ipairs(candidates) do
    if native.has_file(file) then
      return file
    end
  end
  if match(name, "^@") then
    return self:locate_in_other(name, folder)
  end
  return fail("%s", explain_no_module(name, folder)) --[[@as string]]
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
