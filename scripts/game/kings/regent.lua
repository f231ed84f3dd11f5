-- How a bot rules: build near home, Mines a little ahead of Homes, and march once the army is
-- clearly larger than a rival's.
local bots = require "lib.bots"
local buildings = require "buildings"
local vec = require "lib.vec"

local SMALLEST_ARMY = 9
local ADVANTAGE = 1.25
local RETREAT_BELOW = 4

---@param entity Entity
---@param player Player
---@return boolean
local function is_weaker_king(entity, player)
  local bold = player.buildings >= 20 -- with little left to build, waiting gains nothing
  return entity.kind == "king"
    and game.rules.is_enemy(player.avatar, entity)
    and (bold or player.soldiers > entity.owner.soldiers * ADVANTAGE)
end

--- Tries a few spots around the king for the building that the realm needs next.
---@param player Player
---@param memory table
local function build(player, memory)
  memory.wanted = memory.wanted
    or (player.buildings < 2 or player.capacity > 0 and math.random() < 0.4) and "mine"
    or "home"
  local building = buildings.types[memory.wanted]
  for _ = 1, player.gold >= building.cost and 4 or 0 do
    local at = vec.around(player.avatar, vec.random_yaw(), vec.between(2, 9))
    if not game.rules.build_refusal(player, building, at) then
      player:act("build_" .. building.kind, { at = at })
      memory.wanted = nil
      return
    end
  end
end

---@param player Player
---@param memory table
return function(player, memory)
  local king = player.avatar
  if not king then
    return
  end
  if memory.king ~= king then
    memory.king, memory.seat, memory.stroll, memory.rival = king, vec.copy(king), nil, nil
  end

  if memory.rival and (not memory.rival.valid or player.soldiers < RETREAT_BELOW) then
    memory.rival = nil
  elseif not memory.rival and player.soldiers >= SMALLEST_ARMY then
    memory.rival = bots.nearest(player, is_weaker_king)
  end
  if not memory.stroll or math.random() < 0.1 then
    memory.stroll = vec.around(memory.seat, vec.random_yaw(), vec.between(0, 7))
  end
  if vec.distance(king, memory.seat) < 12 then
    build(player, memory)
  end

  local goal = memory.rival or memory.stroll
  local pace = vec.distance(king, goal) > (memory.rival and 4 or 1.5) and 1 or 0
  local yaw = vec.angles(king, goal)
  player:act("input", { move_x = math.cos(yaw) * pace, move_y = math.sin(yaw) * pace, yaw = yaw })
end
