--- Reads the commonest of a mode's hints (docs/hints.md), so that this client knows no game.
local hints = {}

local PALETTE = { "#5cc8ff", "#ff8f6b", "#4fd69c", "#ffd24d", "#c792ff", "#ff7ab8" }
local NAMED =
  { red = "#ff6b6b", blue = "#5b8cff", green = "#4fd69c", yellow = "#ffd24d", white = "#ffffff" }

--- One of a schema's packets, kinds or fields.
---@param list? table[]
---@param name string
---@return table?
function hints.named(list, name)
  for _, item in ipairs(list or {}) do
    if item.name == name then
      return item
    end
  end
end

--- Follows a path such as "owner.team".
---@param snapshot table
---@param subject any
---@param path string
---@return any
local function follow(snapshot, subject, path)
  for step in path:gmatch "[^.]+" do
    subject = type(subject) == "table" and subject[step] or nil
    subject = step == "owner" and snapshot.player[subject] or subject
  end
  return subject
end

--- A constant, or a table that follows a field: { by = "owner.team", red = "#f55" }.
---@param snapshot table
---@param subject table
---@param hint any
---@return any
function hints.value(snapshot, subject, hint)
  if type(hint) ~= "table" then
    return hint
  end
  local found = hint.by and follow(snapshot, subject, hint.by)
  return hints.value(snapshot, subject, (hint.values or hint)[found] or hint.default) or found
end

--- Whether a `when` holds. Only the simplest are worked out, such as "room.phase == warmup"; all
--- others count as true.
---@param snapshot table
---@param condition any
---@return boolean
function hints.holds(snapshot, condition)
  local field, sign, word = tostring(condition):match "^room%.([%w_]+) ([=~])= ([%w_]+)$"
  return not field or (tostring(snapshot.room[field]) == word) == (sign == "=")
end

--- "#rgb", "#rrggbb" or a common name. Anything else picks a steady colour from a palette.
---@param value any
---@return number[]
function hints.color(value)
  value = type(value) == "table" and value.id or value
  local hex = tostring(NAMED[value] or value):match "^#(%x%x%x%x?%x?%x?)"
  if not hex then
    return hints.color(PALETTE[(tonumber(value) or #tostring(value)) % #PALETTE + 1])
  end
  hex = #hex < 6 and hex:gsub(".", "%0%0") or hex
  return {
    tonumber(hex:sub(1, 2), 16) / 255,
    tonumber(hex:sub(3, 4), 16) / 255,
    tonumber(hex:sub(5, 6), 16) / 255,
  }
end

--- A field's value for people to read.
---@param snapshot table
---@param field? table
---@param value any
---@return string
function hints.show(snapshot, field, value)
  local kind = field and field.type
  if kind == "player" or kind == "entity" then
    local entity = kind == "entity" and snapshot.entity[value]
    local player = snapshot.player[entity and entity.owner or value]
    return player and player.name or entity and entity.kind or "someone"
  elseif type(value) == "number" then
    return ("%g"):format(math.floor(value * 10 + 0.5) / 10)
  end
  return (value == nil or type(value) == "table") and "" or tostring(value)
end

--- Fills a template such as "{who}: {text}".
---@param snapshot table
---@param subject table
---@param fields? table[]
---@param template any
---@return string
function hints.text(snapshot, subject, fields, template)
  local text = tostring(hints.value(snapshot, subject, template) or "")
  return (
    text:gsub("{([^}:]*)[^}]*}", function(path)
      return hints.show(snapshot, hints.named(fields, path), follow(snapshot, subject, path))
    end)
  )
end

return hints
