--- Vectors and angles.
---
--- Every function takes any point: an entity, a ray's hit, or a table with `x`, `y` and maybe `z`.
--- Results are plain tables, so they are safe to keep in state.
local vec = {}

local atan, cos, sin, sqrt, pi = math.atan, math.cos, math.sin, math.sqrt, math.pi

---@class Vec: Point
---@field z number

---@param x? number
---@param y? number
---@param z? number
---@return Vec
function vec.new(x, y, z)
  return { x = x or 0, y = y or 0, z = z or 0 }
end

--- Where the point is now. Unlike an entity, the copy neither moves nor goes away.
---@param a Point
---@return Vec
function vec.copy(a)
  return { x = a.x, y = a.y, z = a.z or 0 }
end

--- `a + b`, or `a + b * times`.
---@param a Point
---@param b Point
---@param times? number
---@return Vec
function vec.add(a, b, times)
  times = times or 1
  return { x = a.x + b.x * times, y = a.y + b.y * times, z = (a.z or 0) + (b.z or 0) * times }
end

---@param a Point
---@param b Point
---@return Vec
function vec.sub(a, b)
  return vec.add(a, b, -1)
end

---@param a Point
---@param times number
---@return Vec
function vec.scale(a, times)
  return { x = a.x * times, y = a.y * times, z = (a.z or 0) * times }
end

--- The point `share` of the way from `a` to `b`.
---@param a Point
---@param b Point
---@param share number
---@return Vec
function vec.lerp(a, b, share)
  return vec.add(a, vec.sub(b, a), share)
end

---@param a Point
---@param b Point
---@return number
function vec.dot(a, b)
  return a.x * b.x + a.y * b.y + (a.z or 0) * (b.z or 0)
end

---@param a Point
---@param b Point
---@return Vec
function vec.cross(a, b)
  local az, bz = a.z or 0, b.z or 0
  return { x = a.y * bz - az * b.y, y = az * b.x - a.x * bz, z = a.x * b.y - a.y * b.x }
end

---@param a Point
---@return number
function vec.length(a)
  return sqrt(vec.dot(a, a))
end

---@param a Point
---@param b Point
---@return number
function vec.distance(a, b)
  local x, y, z = a.x - b.x, a.y - b.y, (a.z or 0) - (b.z or 0)
  return sqrt(x * x + y * y + z * z)
end

--- The distance as seen from above.
---@param a Point
---@param b Point
---@return number
function vec.flat_distance(a, b)
  local x, y = a.x - b.x, a.y - b.y
  return sqrt(x * x + y * y)
end

--- The same direction with length 1. The zero vector stays zero.
---@param a Point
---@return Vec
function vec.unit(a)
  local length = vec.length(a)
  return length > 0 and vec.scale(a, 1 / length) or vec.new()
end

--- The unit vector that a yaw and a pitch point along.
---@param yaw number
---@param pitch? number up is positive
---@return Vec
function vec.direction(yaw, pitch)
  pitch = pitch or 0
  local flat = cos(pitch)
  return { x = cos(yaw) * flat, y = sin(yaw) * flat, z = sin(pitch) }
end

--- The angles that look from one point at another.
---@param from Point
---@param to Point
---@return number yaw
---@return number pitch
function vec.angles(from, to)
  local x, y, z = to.x - from.x, to.y - from.y, (to.z or 0) - (from.z or 0)
  return atan(y, x), atan(z, sqrt(x * x + y * y))
end

--- The point at `distance` from `center`, level with it, in the direction `yaw`.
---@param center Point
---@param yaw number
---@param distance number
---@return Vec
function vec.around(center, yaw, distance)
  return {
    x = center.x + cos(yaw) * distance,
    y = center.y + sin(yaw) * distance,
    z = center.z or 0,
  }
end

--- The shortest turn from one angle to another, between -pi and pi.
---@param from number
---@param to number
---@return number
function vec.turn(from, to)
  return (to - from + pi) % (2 * pi) - pi
end

---@param value number
---@param low number
---@param high number
---@return number
function vec.clamp(value, low, high)
  return value < low and low or value > high and high or value
end

--- A number between `low` and `high`, from the room's seeded generator.
---@param low number
---@param high number
---@return number
function vec.between(low, high)
  return low + math.random() * (high - low)
end

--- Any yaw, from the room's seeded generator.
---@return number
function vec.random_yaw()
  return vec.between(-pi, pi)
end

return vec
