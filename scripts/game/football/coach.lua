-- How a bot plays. The nearest goes for the ball, and shoots or passes. The rest defend while the
-- ball is in their half, and else run ahead for a pass.
local bots = require "lib.bots"
local teams = require "lib.teams"
local vec = require "lib.vec"
local pitch = require "pitch"

local SHOOTING_RANGE = 14
local WOBBLE = 0.12

--- The goal if it is near, else a teammate further up whom nobody stands in front of.
local function aim_for(player, ball, side)
  local goal = vec.new(-side * pitch.LENGTH, 0)
  for _, mate in
    ipairs(vec.distance(ball, goal) > SHOOTING_RANGE and teams.members(player.team) or {})
  do
    local runner = mate.avatar
    if runner and (ball.x - runner.x) * side > 3 then
      local lane = { from = ball, dir = vec.sub(runner, ball), ignore = { ball, player.avatar } }
      if (room:raycast(lane) or {}).entity == runner then
        return bots.lead(runner, 0.3)
      end
    end
  end
  return goal
end

---@param player Player
return function(player)
  local me, ball = player.avatar, room:entities("ball")[1]
  if not me or not ball then
    return
  end
  local side, nearer = pitch.SIDE[player.team], 0
  for _, mate in ipairs(teams.members(player.team)) do
    if mate.avatar and vec.distance(mate.avatar, ball) < vec.distance(me, ball) then
      nearer = nearer + 1
    end
  end

  local aim = vec.unit(vec.sub(aim_for(player, ball, side), ball))
  local from_ball = vec.sub(me, ball)
  local is_behind = vec.dot(vec.unit(from_ball), aim) < 0.2
  local place
  if nearer == 0 and is_behind then
    place = vec.add(bots.lead(ball, 0.15), aim, -0.8)
  elseif nearer == 0 then -- round the ball, not through it
    local flank = vec.new(-aim.y, aim.x)
    place = vec.add(vec.add(ball, aim, -1), flank, vec.dot(from_ball, flank) > 0 and 1.5 or -1.5)
  elseif ball.x * side > 2 or nearer % 2 == 0 then
    place = vec.lerp(vec.new(side * pitch.LENGTH, 0), ball, math.min(0.25 * nearer, 0.8))
  else
    place = vec.new(vec.clamp(ball.x - side * 8, -15, 15), ball.y > 0 and -nearer * 3 or nearer * 3)
  end

  local way = vec.sub(place, me)
  way = vec.scale(way, 1 / math.max(vec.length(way), 1))
  local yaw = vec.angles(vec.new(), aim) + vec.between(-WOBBLE, WOBBLE)
  player:act("input", { move_x = way.x, move_y = way.y, yaw = yaw, kick = is_behind })
end
