--- Helps a module go on after a mod's code has failed inside it.
---
--- An error unwinds to the nearest handler. A call that runs out of CPU time is cut off at any line,
--- along with all that called it, and no pcall sees that. So a module notes in state what is left to
--- do before it asks a rule or emits an event, and a periodic handler finishes what is still noted.
local vec = require "lib.vec"

local recovery = {}

--- Seconds between looks at what is left to do.
recovery.INTERVAL = 0.25

--- The order of a handler that must come before all of a mode's.
recovery.FIRST = -1000

--- The order of one that must come after them.
recovery.LAST = 1000

--- Wraps `fn` so that each call is a handler's of its own. An error in it is reported as usual, and
--- the caller goes on.
---@param id string with a dot in it; the handler's, and its event's name
---@param fn fun(...): any
---@return fun(...): any isolated gives the first result of `fn`, or nil if that failed
function recovery.isolate(id, fn)
  game.on(id, function(result, ...)
    result[1] = fn(...)
  end, { id = id })
  return function(...)
    local result = {}
    game.emit(id, result, ...)
    return result[1]
  end
end

--- As `room:spawn`, for a spawn that is tried again until it succeeds. If a `spawn` handler was cut
--- off last time, the entity is there though nobody got it, and this removes it.
---@param notes table in state, and the same at each try
---@param kind string
---@param values table
---@return Entity
function recovery.spawn(notes, kind, values)
  local last = notes["recovery.spawn"]
  if last then
    local stray
    for _, entity in ipairs(room:query { center = last.at, radius = 0.01 }) do
      local same = entity.kind == last.kind and entity.owner == values.owner
      stray = same and vec.distance(entity, last.at) < 0.01 and entity or stray
    end
    notes["recovery.spawn"] = nil
    if stray then
      stray:destroy()
    end
  end
  notes["recovery.spawn"] = { kind = kind, at = vec.new(values.x, values.y, values.z) }
  local entity = room:spawn(kind, values)
  notes["recovery.spawn"] = nil
  return entity
end

return recovery
