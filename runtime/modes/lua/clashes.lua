--- What goes wrong between mods that know nothing of each other, as a load's history shows it.
local manifest = require "lua.manifest"
local native = require "lua.native"

local format = string.format

--- The sorts of which two mods can't each bring in one of the same name.
local EXCLUSIVE =
  { packet = true, field = true, kind = true, setting = true, sprite = true, sound = true }

local clashes = {}

--- Whether the later mod was written with no thought of the earlier one.
---@param manifests table<string, Manifest>
---@param earlier Change
---@param later Change
---@return boolean
local function are_strangers(manifests, earlier, later)
  return earlier.folder ~= later.folder
    and manifests[earlier.folder] ~= nil
    and manifests[later.folder] ~= nil
    and not manifest.needs(manifests, later.folder, earlier.folder)
end

--- The library names the packets and fields that it declares, and shares them among its callers.
---@param thing Thing
---@param change Change
---@return boolean
local function is_shared(thing, change)
  return change.by_library and (thing.sort == "packet" or thing.sort == "field")
end

---@param thing Thing
---@param manifests table<string, Manifest>
---@return Change? the first that clashes with the one that brought the thing in
local function find_clash(thing, manifests)
  local first = thing.changes[1]
  for _, change in ipairs(EXCLUSIVE[thing.sort] and thing.changes or {}) do
    local shared = is_shared(thing, first) and is_shared(thing, change)
    if are_strangers(manifests, first, change) and not shared then
      return change
    end
  end
end

--- Reports each name that two mods bring in.
---@param history History
---@param manifests table<string, Manifest>
---@param add Finding
function clashes.find(history, manifests, add)
  for _, thing in ipairs(history.things) do
    local first, second = thing.changes[1], find_clash(thing, manifests)
    if second then
      add(
        second.site,
        '"%s" clashes with "%s" (%s): each brings in the %s "%s"; %s, or have one mod need the other',
        second.folder,
        first.folder,
        native.path(first.site),
        thing.sort,
        thing.name,
        thing.sort == "setting" and "use game.mod_settings" or "rename one"
      )
    end
  end
end

---@alias Undone fun(earlier: Change, later: Change, how: string)

--- A wrapper keeps what is inside it, so a replacement undoes all since the last one.
---@param thing Thing
---@param undone Undone
local function follow_function(thing, undone)
  local layers = {}
  for _, change in ipairs(thing.changes) do
    if change.verb ~= "wrapped" then
      local how = change.verb == "removed" and "removes it"
        or "replaces it; to keep both, call the function that was there"
      for _, earlier in ipairs(layers) do
        undone(earlier, change, how)
      end
      layers = {}
    end
    layers[#layers + 1] = change.verb ~= "removed" and change or nil
  end
end

--- Each option, and each name in a list, belongs to whoever last changed it.
---@param thing Thing
---@param undone Undone
local function follow_options(thing, undone)
  local setters = {} -- by path, then by value
  for _, change in ipairs(thing.changes) do
    for path, value in pairs(is_shared(thing, change) and {} or change.options) do
      local before, after, is_list = setters[path] or {}, {}, type(value) == "table"
      for _, item in ipairs(type(value) == "table" and value or { value }) do
        after[item] = before[item] or change
      end
      for item, earlier in pairs(before) do
        if not after[item] and is_list then
          local advice = thing.sort == "loadout" and "weapons.add adds a weapon"
            or thing.sort == "teams" and "teams.add adds a team"
          local how = format('leaves "%s" out of %s', item, path)
          undone(
            earlier,
            change,
            advice and format("%s; %s and keeps the rest", how, advice) or how
          )
        elseif not after[item] then
          undone(earlier, change, format("changes %s from %s to %s", path, item, value))
        end
      end
      setters[path] = after
    end
  end
end

--- Reports where one mod undoes what another declared.
---@param history History
---@param manifests table<string, Manifest>
---@param add Finding
function clashes.find_undone(history, manifests, add)
  for _, thing in ipairs(history.things) do
    local function undone(earlier, later, how)
      local harmless = earlier.by_library and later.by_library and thing.sort == "handler"
      if are_strangers(manifests, earlier, later) and not harmless then
        add(
          later.site,
          '"%s" undoes what "%s" (%s) did to the %s "%s": it %s',
          later.folder,
          earlier.folder,
          native.path(earlier.site),
          thing.sort,
          thing.name,
          how
        )
      end
    end
    if thing.is_function then
      follow_function(thing, undone)
    elseif not find_clash(thing, manifests) then
      follow_options(thing, undone)
    end
  end
end

--- A mod that names no mode can't know a game's settings, so it hits one only by chance.
---@param history History
---@param manifests table<string, Manifest>
---@param add Finding
function clashes.find_taken_settings(history, manifests, add)
  for _, thing in ipairs(history.things) do
    local first = thing.changes[1]
    local is_the_games = thing.sort == "setting" and not manifests[first.folder]
    for _, change in ipairs(is_the_games and first.folder ~= "lib" and thing.changes or {}) do
      local mod = manifests[change.folder]
      if mod and not mod.modes then
        add(
          change.site,
          '"%s" changes the setting "%s" of the game "%s" (%s); for a setting of its own use game.mod_settings, '
            .. 'and to change the game\'s on purpose give game.mod modes = { "%s" }',
          mod.name,
          thing.name,
          first.folder,
          native.path(first.site),
          first.folder
        )
      end
    end
  end
end

return clashes
