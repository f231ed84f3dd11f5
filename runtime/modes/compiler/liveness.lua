--- Finds where a local is live: where some path leads to a read of it before any assignment.
--- The graph of paths is noted step by step, as the code is written.

---@class FlowPoint
---@field before FlowPoint[] the points that lead here
---@field sets? Local
---@field live? table<Local, true> at a wait: what is live there

---@class Flow
---@field here FlowPoint
---@field reads table<Local, FlowPoint[]>
local Flow = {}
Flow.__index = Flow

---@return FlowPoint
function Flow.point()
  return { before = {} }
end

---@return Flow
function Flow.new()
  return setmetatable({ here = Flow.point(), reads = {} }, Flow)
end

--- Control may go there, or else carry on.
---@param point FlowPoint
function Flow:branch(point)
  table.insert(point.before, self.here)
end

---@param point FlowPoint
---@return FlowPoint
function Flow:reach(point)
  self:branch(point)
  self.here = point
  return point
end

--- Control doesn't carry on.
function Flow:stop()
  self.here = Flow.point()
end

---@param variable Local
function Flow:read(variable)
  self.reads[variable] = self.reads[variable] or {}
  table.insert(self.reads[variable], self:reach(Flow.point()))
end

---@param variable Local
function Flow:set(variable)
  self:reach { before = {}, sets = variable }
end

---@return table<Local, true> live filled in by `solve`
function Flow:wait()
  return self:reach({ before = {}, live = {} }).live
end

--- Walks back from the reads of each local, as far as its assignments.
function Flow:solve()
  for variable, pending in pairs(self.reads) do
    local seen = {}
    while #pending > 0 do
      local point = table.remove(pending)
      if not seen[point] and point.sets ~= variable then
        seen[point] = true
        if point.live then
          point.live[variable] = true
        end
        table.move(point.before, 1, #point.before, #pending + 1, pending)
      end
    end
  end
end

return Flow
