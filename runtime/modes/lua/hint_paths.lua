--- Follows a hint's path through the declarations, as the page follows it through their values
--- (runtime/web/src/hints/datum.ts).
local native = require "lua.native"

local format, pairs = string.format, native.pairs

--- What a path may have reached. With neither `members` nor `item`, it is a plain value.
---@class Shape
---@field noun string
---@field members? table<string, Shape>
---@field item? Shape of a list
---@field one_of? any[]
---@field is_open? boolean it may hold anything
---@field is_unsent? boolean

local ANYTHING = { noun = "anything", is_open = true }
local NUMBER, WORD, FLAG = { noun = "a number" }, { noun = "a text" }, { noun = "true or false" }
local VECTOR = { noun = "a vector", item = NUMBER }
local PLAIN = { any = ANYTHING, vec3 = VECTOR, quat = VECTOR, string = WORD, bool = FLAG }

---@class Shapes
---@field entity Shape of any kind
---@field player Shape
---@field room Shape
---@field settings Shape
---@field kinds table<string, Shape>
local Shapes = { ANYTHING = ANYTHING }
Shapes.__index = Shapes

---@param field table
---@return Shape
function Shapes:of_field(field)
  local plain = PLAIN[field.type] or NUMBER
  local shape = field.fields and self:of_record(field.fields, format('"%s"', field.name))
    or field.type == "entity" and self.entity
    or field.type == "player" and self.player
    or field.one_of and { noun = plain.noun, one_of = field.one_of }
    or plain
  if field.visible == "none" then
    return { noun = shape.noun, is_unsent = true }
  end
  return field.list and { noun = "a list", item = shape } or shape
end

---@param fields? table[]
---@param noun string
---@param members? table<string, Shape> built in; a field hides one of its name
---@return Shape
function Shapes:of_record(fields, noun, members)
  members = members or {}
  for _, field in ipairs(fields or {}) do
    members[field.name] = self:of_field(field)
  end
  return { noun = noun, members = members }
end

---@param player Shape
---@return table<string, Shape>
local function entity_members(player)
  local facing = { noun = WORD.noun, one_of = { "left", "right", "up", "down" } }
  local members = { owner = player, kind = WORD, moving = FLAG, facing = facing }
  for name in string.gmatch("id x y z vx vy vz yaw pitch roll speed radius", "%S+") do
    members[name] = NUMBER
  end
  return members
end

---@param schema table
---@return Shapes
function Shapes.new(schema)
  local self = setmetatable({ kinds = {} }, Shapes)
  self.player = { noun = "a player" }
  self.entity = { noun = "any entity", members = entity_members(self.player) }
  local built_in =
    { id = NUMBER, name = WORD, is_bot = FLAG, connected = FLAG, avatar = self.entity }
  self.player.members = self:of_record(schema.player_fields, "", built_in).members
  self.room = self:of_record(schema.room_fields, "the room", { time = NUMBER, tick = NUMBER })
  local declared = {}
  for _, kind in ipairs(schema.kinds) do
    local noun = format('entity "%s"', kind.name)
    self.kinds[kind.name] = self:of_record(kind.fields, noun, entity_members(self.player))
    for _, field in ipairs(kind.fields or {}) do
      -- Two kinds may each mean something else by one name.
      self.entity.members[field.name] = declared[field.name] and ANYTHING or self:of_field(field)
      declared[field.name] = true
    end
  end
  self.settings = { noun = "settings", members = {} }
  for _, setting in ipairs(schema.settings) do
    self.settings.members[setting.name] = { noun = "a setting", one_of = setting.one_of }
  end
  return self
end

---@param shape Shape
---@param name string
---@return Shape?
local function member_of(shape, name)
  if shape.is_open then
    return ANYTHING
  elseif shape.item then
    local is_index = string.find(name, "^%d+$") or string.find(name, "^[xyz]$")
    return name == "count" and NUMBER or is_index and shape.item or nil
  end
  return shape.members and shape.members[name]
end

---@param path string
---@param subject Shape
---@return Shape? found
---@return string? problem
---@return string? advice "" unless the name that is missing is near one that isn't
---@return string? name
function Shapes:follow(path, subject)
  local roots = { self = subject, me = self.player, room = self.room, settings = self.settings }
  local shape = nil
  for name in string.gmatch(string.match(path, "^settings%.") and "settings" or path, "[^.]+") do
    local holder = shape or subject
    local found = not shape and roots[name] or member_of(holder, name)
    if not found then
      local known = shape and {} or roots
      for other in pairs(holder.members or holder.item and { count = true } or {}) do
        known[other] = ANYTHING
      end
      return nil, format('%s has no "%s"', holder.noun, name), native.suggest(name, known), name
    elseif found.is_unsent then
      return nil, format('"%s" has visible = "none", so no client is sent it', name), "", name
    end
    shape = found
  end
  local setting = string.match(path, "^settings%.(.+)") -- a mod's has a dot in its name
  if setting and not self.settings.members[setting] then
    local advice = native.suggest(setting, self.settings.members)
    return nil, format('there is no setting "%s"', setting), advice, setting
  end
  return setting and self.settings.members[setting] or shape or ANYTHING
end

return Shapes
