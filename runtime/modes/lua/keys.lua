--- Keeps two actions off one key. The schema lists them by name, so only the load knows which came
--- second. It gives that one a free key, and every client then shows and uses that.
local native = require "lua.native"

local format = string.format

--- Nearest to the left hand first. The play page moves with W, A, S and D, and uses H and N.
local SPARE = "qerfgcvxztbyuijklopm1234567890"
local FLIGHT = { r = true, f = true }

---@class Binding
---@field item table the packet or the input field
---@field what string
---@field key string as it was declared
---@field folder string
---@field by_library boolean
---@field site string

local keys = {}

--- Call it after each declaration of something that may have a `bind`.
---@param draft Draft
---@param item table
---@param what string
function keys.note(draft, item, what)
  for index, binding in ipairs(draft.bindings) do
    if binding.item == item and binding.key == item.bind then
      return
    elseif binding.item == item then
      table.remove(draft.bindings, index)
      break
    end
  end
  if item.bind then
    local folder = native.calling_folder()
    local file, line = native.site_in(folder .. "/")
    local site = format("%s:%d", file or folder .. "/init.lua", line or 1)
    local binding = { item = item, what = what, key = item.bind, folder = folder, site = site }
    binding.by_library = string.match(native.site() or "", "^lib/") ~= nil
    table.insert(draft.bindings, binding)
  end
end

---@param item table
---@return any
local function condition(item)
  if type(item.look) == "table" then
    return item.look.when
  end
end

---@param draft Draft
---@return table<string, true> keys of actions, and of the options of their choices
local function keys_in_use(draft)
  local used = {}
  for _, binding in ipairs(draft.bindings) do
    used[binding.key] = true
  end
  for _, packet in pairs(draft.packets) do
    for _, field in pairs(packet.fields or {}) do
      local listed = type(field.look) == "table" and field.look.keys
      for _, key in ipairs(type(listed) == "table" and listed or {}) do
        used[tostring(key)] = true
      end
    end
  end
  return used
end

---@param draft Draft
---@return table<string, true>
local function flight_keys(draft)
  local look = type(draft.mode.look) == "table" and draft.mode.look or {}
  for _, kind in pairs((look.move or "keys") == "keys" and draft.kinds or {}) do
    if kind.mover == "fly" then
      return FLIGHT
    end
  end
  return {}
end

---@param used table<string, true>
---@return string?
local function take_free_key(used)
  for key in string.gmatch(SPARE, ".") do
    if not used[key] then
      used[key] = true
      return key
    end
  end
end

--- One author may share a key on purpose, so two actions of one folder both keep it. A library
--- or a mod can't foresee that the mode flies, so it leaves flight its keys.
---@param draft Draft
---@param mods string[]
---@param add? Finding
function keys.settle(draft, mods, add)
  local holders, used, flight, is_mod = {}, keys_in_use(draft), flight_keys(draft), {}
  for key in pairs(flight) do
    used[key] = true
  end
  for _, mod in ipairs(mods) do
    is_mod[mod] = true
  end
  for _, binding in ipairs(draft.bindings) do
    local item, outcome = binding.item, nil
    local is_action = item.from ~= "server" and condition(item) ~= false
    local first = is_action and holders[binding.key]
    if is_action and flight[binding.key] and (binding.by_library or is_mod[binding.folder]) then
      item.bind = take_free_key(used)
    elseif is_action and not first then
      holders[binding.key] = binding
    elseif first and first.folder ~= binding.folder then
      item.bind = take_free_key(used)
      outcome = item.bind and format('players get "%s" for it instead', item.bind)
        or "no key is free, so it gets none"
    elseif first and not (condition(item) and condition(first.item)) then
      outcome = "one press does both; choose another key, or give each a look.when"
    end
    if first and outcome and add then
      local message = '%s is bound to "%s", as %s is (%s); %s'
      add(
        binding.site,
        message,
        binding.what,
        binding.key,
        first.what,
        native.path(first.site),
        outcome
      )
    end
  end
end

return keys
