-- How a bot climbs: it runs at the next ledge, jumps, and spends what it has left until it is there.
local course = require "course"
local vec = require "lib.vec"

local LEAP = 3 -- it takes off this far from a ledge that is higher
local CLEAR = 0.6 -- how far above a ledge it feels safe
local DASH_GAP = 3.5 -- what is too far to drift, from the top of its last jump
local LONGEST_PAUSE = 0.7 -- seconds on each ledge, so that a person can win

---@param player Player
---@param memory table
return function(player, memory)
  local climber = player.avatar
  if not climber then
    return
  end
  local standing = course.under(climber)
  if standing and standing ~= memory.ledge then
    memory.ledge, memory.goes_at = standing, room.time + vec.between(0, LONGEST_PAUSE)
  end
  local from, to = course.ledges[memory.ledge], course.ledges[(memory.ledge or 0) + 1]
  if not from or not to or room.time < memory.goes_at then
    player:act("input", {})
    return
  end

  local goal = vec.clamp(climber.x, to.left + 0.8, to.right - 0.8)
  local way = vec.clamp((goal - climber.x - climber.vx * 0.05) * 2, -1, 1)
  local gap = math.max(to.left - climber.x, climber.x - to.right, 0)
  local below = to.top + CLEAR - (climber.y - climber.radius)
  local jump, dash = false, false
  if standing then
    local to_edge = way > 0 and from.right - climber.x or climber.x - from.left
    jump = (gap < LEAP or to_edge < 0.2) and not player.input.jump
  elseif climber.vy > 0 then
    jump = true
  elseif climber.air_jumps == 0 and climber.can_dash and gap > DASH_GAP then
    dash = true
  elseif not player.input.jump and below > 0 then
    jump = to.depth and gap < 0.6 or climber.air_jumps > 0 and (below > CLEAR or gap > 2)
  end
  player:act("input", { move_x = way, jump = jump, dash = dash })
end
