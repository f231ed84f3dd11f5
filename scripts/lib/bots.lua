--- The habits that most bots share. A bot sees and acts only as a client could.
---
--- Rules: bot_think(player, memory)
local recovery = require "lib.recovery"
local vec = require "lib.vec"

local bots = {}

---@type number?
local interval

---@param player Player
local function think_if_due(player)
  local memory, now = player.state.bot or bots.memory(player), room.time
  if now >= memory.thinks_at then
    memory.thinks_at = math.max(memory.thinks_at + interval, now)
    game.rules.bot_think(player, memory)
  end
end

--- Makes every bot call `think` at this interval, each at its own moment. A bot's input holds
--- between thoughts, and `memory` is its own table in state.
---@param seconds number
---@param think fun(player: Player, memory: table)
function bots.think(seconds, think)
  game.rules.bot_think = think
  if not interval then
    game.bot(think_if_due)
  end
  interval = seconds
end

--- The table in which a bot keeps its plans.
---@param player Player
---@return table
function bots.memory(player)
  local state = player.state
  local memory = state.bot
  if not memory then
    memory = { thinks_at = room.time + math.random() / 2 }
    state.bot = memory
  end
  return memory
end

-- In the room's state, how many are yet to be added: a join handler may be cut off among them.
local INVITED = "bots.invited"

local function add_invited()
  local state = room.state
  while state[INVITED] do
    state[INVITED] = state[INVITED] > 1 and state[INVITED] - 1 or nil
    room:add_bot()
  end
end

--- Adds this many bots when the room starts, or as many as there are seats.
---@param count integer
function bots.invite(count)
  game.on("start", function()
    room.state[INVITED] = count >= 1 and math.floor(count) or nil
    add_invited()
  end, { id = "bots.invite", order = 20 })
  game.every(recovery.INTERVAL, add_invited, { id = "bots.retry" })
end

--- The nearest entity that the bot can see and that `wanted` accepts, never its own avatar.
---@param player Player
---@param wanted fun(entity: Entity, player: Player): any
---@return Entity? nearest
---@return number distance
function bots.nearest(player, wanted)
  local me = player.avatar
  local nearest, least = nil, math.huge
  if not me then
    return nil, least
  end
  local x, y, z = me.x, me.y, me.z
  for _, entity in ipairs(player:view()) do
    if entity ~= me and wanted(entity, player) then
      local squared = (entity.x - x) ^ 2 + (entity.y - y) ^ 2 + (entity.z - z) ^ 2
      if squared < least then
        nearest, least = entity, squared
      end
    end
  end
  return nearest, math.sqrt(least)
end

--- Where a target will be in `seconds`, if it keeps going.
---@param target Entity
---@param seconds number
---@return Vec
function bots.lead(target, seconds)
  return {
    x = target.x + target.vx * seconds,
    y = target.y + target.vy * seconds,
    z = target.z + target.vz * seconds,
  }
end

--- Turns an angle toward another, no faster and no more exactly than a hand would.
---@param from number
---@param to number
---@param most number the largest turn
---@param wobble number the largest mistake
---@return number angle
---@return boolean arrived false if there is more turning to do
function bots.swing(from, to, most, wobble)
  local turn = vec.turn(from, to)
  local angle = from + vec.clamp(turn, -most, most) + (math.random() - math.random()) * wobble
  return vec.turn(0, angle), math.abs(turn) <= most
end

return bots
