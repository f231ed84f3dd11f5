--- Which file a script's `require` means. Apart from lua.files, which every room keeps.
local native = require "lua.native"
local validators = require "lua.validators"

local fail, check_name = validators.fail, validators.name
local format, gsub, match = string.format, string.gsub, string.match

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

--- The file that `require "@folder.file"` means to a script in `from`.
---@param files Files
---@param name string
---@param from string
---@return string
local function locate_in_other(files, name, from)
  local reach, folder = files.reach[from] or {}, match(name, "^@([^.]*)")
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
---@param files Files
---@param name any
---@return string
return function(files, name)
  check_name(name, "require: the name")
  if match(name, "%.%.") or match(name, "^[./\\]") then
    fail('require "%s": only files inside this folder, and "lib.<name>", can be required', name)
  end
  local caller = native.site()
  local folder = caller and match(caller, "^[^/]*") or files.mode
  local path = gsub(name, "%.", "/")
  local candidates = { folder .. "/" .. path .. ".lua", folder .. "/" .. path .. "/init.lua" }
  candidates[3] = match(path, "^lib/") and path .. ".lua"
  for _, file in ipairs(candidates) do
    if native.has_file(file) then
      return file
    end
  end
  if match(name, "^@") then
    return locate_in_other(files, name, folder)
  end
  return fail("%s", explain_no_module(name, folder)) --[[@as string]]
end
