---@meta
-- luacheck: globals debug_draw

--- A CSS colour, such as `"red"` or `"#0f8"`, or that and how long the shape stays. Without
--- `seconds` it stays for one tick.
---@alias DrawingStyle string|{ color?: string, seconds?: number }

--- Draws in the console's view of the room. No player sees it, and it never changes the match.
---@class DebugDraw
debug_draw = {}

---@param from Point
---@param to Point
---@param style? DrawingStyle
function debug_draw.line(from, to, style) end

---@param center Point
---@param radius number
---@param style? DrawingStyle
function debug_draw.circle(center, radius, style) end

---@param center Point
---@param size number|Point its whole width on each axis
---@param style? DrawingStyle
function debug_draw.box(center, size, style) end

---@param at Point
---@param text string|number
---@param style? DrawingStyle
function debug_draw.text(at, text, style) end
