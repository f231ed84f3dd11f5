-- A bot runs at the nearest fighter, and shoots when no wall is between them.
local bots = require "lib.bots"
local steering = require "lib.steering"
local vec = require "lib.vec"

local TURN = 0.6 -- the most that it turns in one thought, in radians
local WOBBLE = 0.25 -- how badly it aims: lower this for harder bots
local RANGE = 12

---@param entity Entity
---@return boolean
local function is_fighter(entity)
  return entity.kind == "fighter"
end

-- Each bot thinks five times a second. `memory` is a table of its own, which outlasts a save.
bots.think(0.2, function(player, memory)
  local me = player.avatar
  local enemy, distance = bots.nearest(player, is_fighter)
  if not me or not enemy then
    player:act("input", {})
    return
  end
  memory.route = memory.route or {}
  local move_x, move_y = steering.toward(me, enemy, memory.route)
  local can_hit = distance < RANGE and steering.clear(me, enemy)
  if can_hit and distance < RANGE / 2 then
    move_x, move_y = -move_y, move_x -- it is near enough, so it circles
  end
  local yaw, is_aimed = bots.swing(me.yaw, vec.angles(me, enemy), TURN, WOBBLE)

  -- A bot plays by sending what a person's keys and mouse would.
  player:act("input", { move_x = move_x, move_y = move_y, yaw = yaw })
  if can_hit and is_aimed and math.random() < 0.6 then
    player:act("fire")
  end
end)
