--- `game.map`, and the descriptions that world/map.h takes.
---
--- What `game.build` has left unread of a map stays so, unless this is the first load to declare
--- that very map. Until then, the map is a list of parts to be merged.
local build = require "lua.build"
local native = require "lua.native"
local shapes = require "lua.shapes"
local validators = require "lua.validators"

local format, merge = string.format, validators.merge

--- Options that have been checked and packed, or else one option that is unread.
---@alias MapPart { packed: string }|{ key: string, number: integer, site: string }

---@class ProgramMap
---@field name string
---@field description? string
---@field number? integer of its description in the memo, in place of that

local maps = {}

---@param draft Draft
---@param name string
---@param given any
---@param site string
---@return table checked what is to be merged into the draft's map now
function maps.check(draft, name, given, site)
  local what, unread = format('map "%s"', name), {}
  if draft.unread then
    given, unread = build.split(draft, given)
  end
  local checked, parts = shapes.map(given, what), draft.map_parts[name]
  if not parts and not next(unread) then
    return checked
  end
  parts = parts or { { packed = native.pack(draft.maps[name] or {}, what) } }
  draft.map_parts[name] = parts
  table.insert(parts, { packed = native.pack(checked, what) })
  for key, number in pairs(unread) do
    table.insert(parts, { key = key, number = number, site = site })
  end
  checked.heights = checked.heights or unread.heights and {} -- for game.check_up
  return checked
end

---@param name string
---@param parts MapPart[]
---@return table
local function merge_parts(name, parts)
  local map, what = {}, format('map "%s"', name)
  for _, part in ipairs(parts) do
    local fits, given = true, native.unpack(part.packed or part.number)
    if part.key then
      fits, given = pcall(shapes.map, { [part.key] = given }, what)
    end
    if not fits then
      error(part.site .. ": " .. given, 0)
    end
    merge(map, given)
  end
  return map
end

--- Older clients take every wall for a box, so polygons go under a key of their own.
---@param map table
---@param is_side_on boolean
---@return string? problem
local function sort_walls(map, is_side_on)
  local boxes, polygons = {}, {}
  for index, wall in ipairs(map.walls or {}) do
    if wall.one_way and not is_side_on and not (wall.top or wall.max and wall.max[3]) then
      return format(
        'walls[%d] is one_way, but has no top to stand on; give it one, or write game.mode { up = "y" }',
        index
      )
    end
    table.insert(wall.points and polygons or boxes, wall)
  end
  map.walls, map.polygons = boxes, polygons[1] and polygons
end

---@param draft Draft
---@param name string
---@param check boolean
---@return ProgramMap
local function describe(draft, name, check)
  local parts, what = draft.map_parts[name], format('map "%s"', name)
  local question = parts and native.keep(native.pack({ name, parts, up = draft.mode.up }, what))
  local number = question and native.answer(question)
  if number then
    return { name = name, number = number }
  end
  local map = parts and merge_parts(name, parts) or draft.maps[name]
  map.name = name
  local problem, description = sort_walls(map, draft.mode.up == "y"), native.pack(map, what)
  problem = problem or check and native.map_problem(description) or nil
  if problem then
    error(draft.sites[draft.maps[name]] .. ": " .. problem, 0)
  end
  map.walls, map.polygons, map.heights = nil, nil, nil -- or every room would keep them
  number = (question or #description >= build.LARGE) and native.keep(description) or nil
  native.set_answer(question, number)
  return { name = name, number = number, description = not number and description or nil }
end

---@param draft Draft
---@param check boolean whether to parse each, which a bundle needs only once
---@return ProgramMap[]
function maps.describe(draft, check)
  local described = {}
  for index, name in ipairs(draft.map_names) do
    described[index] = describe(draft, name, check)
  end
  draft.map_parts = {}
  return described
end

---@param _ Program
---@param given any
---@param is_side_on boolean
---@return string
function maps.describe_custom(_, given, is_side_on)
  local map = shapes.map(given, "the map")
  map.name = map.name or "custom"
  local problem = sort_walls(map, is_side_on)
  if problem then
    validators.fail("%s", problem)
  end
  return native.pack(map, "the map")
end

return maps
