--- Health, damage and death.
---
--- Rules:  can_hurt(hit), damage(hit)
--- Events: health.hurt(hit), health.died(hit), health.healed(entity, amount)
local options = require "lib.options"
local recovery = require "lib.recovery"

local health = {}

---@class Hit
---@field target Entity
---@field amount number
---@field attacker? Player who gets the credit; nil for the world, and for someone who has left
---@field weapon? string the name of what did it

---@type table<string, integer>
local full_health = {}

---@type table<string, boolean>
local varies = {}

--- Gives a kind of entity a `health` field, which starts full and shows as a bar. With `varies`,
--- each entity of the kind has a `full_health` of its own too.
---@param kind string
---@param full integer
---@param given? { varies?: boolean }
function health.give(kind, full, given)
  if type(full) ~= "number" or full < 1 then
    error(('write health.give("%s", N), where N is at least 1'):format(kind), 2)
  end
  full = math.floor(full)
  full_health[kind] = full
  game.declared("health", kind, { full = full })
  varies[kind] = options.apply({}, given, { varies = "boolean" }).varies or varies[kind]
  local bar = { type = "u32", default = full, max = full, show = "bar", label = "Health" }
  local fields = { health = bar }
  if varies[kind] then
    bar.max, bar.look = math.huge, { max = { by = "full_health" } }
    fields.full_health = { type = "u32", default = full, min = 1 }
  end
  game.entity(kind, { fields = fields })
end

--- The most health that the entity can have; nil if its kind has none.
---@param entity Entity
---@return integer?
function health.full(entity)
  return varies[entity.kind] and entity.full_health or full_health[entity.kind]
end

--- Sets the most health that this one entity can have, or with nil goes back to its kind's. It
--- gains as much health as its maximum does, and loses only what is now too much.
---@param entity Entity
---@param full? integer
function health.set_full(entity, full)
  if not varies[entity.kind] then
    local advice = 'write health.give("%s", %d, { varies = true }) to let each have its own maximum'
    error(advice:format(entity.kind, full_health[entity.kind] or 100), 2)
  elseif full ~= nil and not (type(full) == "number" and full >= 1) then
    error("write health.set_full(entity, N), where N is at least 1", 2)
  end
  local before = entity.full_health
  entity.full_health = full and math.floor(full)
  if entity.health > 0 then
    local gain = math.max(entity.full_health - before, 0)
    entity.health = math.min(entity.health + gain, entity.full_health)
  end
end

--- False for nil, for what is gone, and for what has no health.
---@param entity? Entity
---@return boolean
function health.alive(entity)
  return entity ~= nil and entity.valid and (entity.health or 0) > 0
end

--- May this hit do any harm? Nobody hurts what they own.
---@param hit Hit
---@return boolean
function game.rules.can_hurt(hit)
  return hit.attacker == nil or hit.attacker ~= hit.target.owner
end

--- How much health does this hit take? The place for armour and critical hits.
---@param hit Hit
---@return number
function game.rules.damage(hit)
  return hit.amount
end

-- Deaths ----------------------------------------------------------------------------------------

-- One death may cause the next, as in a row of powder kegs. Lua's stack and a tick's CPU time hold
-- only so much of such a chain, so the rest of it waits in state.
local DEEPEST_CHAIN = 8
local CHAINED_PER_TICK = 100
local DEATHS = "health.deaths"

---@class Death
---@field hit? Hit nil once there is nothing left to do
---@field stage "waiting"|"hurt"|"died" the last event that it began to emit

---@class Deaths
---@field list Death[]
---@field passed integer none of this many at the front is waiting
---@field depth integer how many are being announced, each inside the one before
---@field tick integer
---@field chained integer how many were caused by others in that tick

---@return Deaths
local function current_deaths()
  local deaths = room.state[DEATHS] or { list = {}, passed = 0 }
  if deaths.tick ~= room.tick then
    deaths.depth, deaths.chained = 0, 0
    deaths.tick = room.tick
  end
  room.state[DEATHS] = deaths
  return deaths
end

---@param hit Hit
---@return boolean
local function lies_dead(hit)
  return hit.target.valid and hit.target.health == 0
end

---@param deaths Deaths
---@param death Death
local function announce(deaths, death)
  local hit, depth = assert(death.hit), deaths.depth
  deaths.depth = depth + 1
  hit.attacker = hit.attacker and hit.attacker.valid and hit.attacker or nil
  if death.stage == "waiting" and hit.target.valid then
    death.stage = "hurt"
    game.emit("health.hurt", hit)
  end
  if lies_dead(hit) then -- a handler above may have saved it
    death.stage = "died"
    game.emit("health.died", hit)
  end
  death.hit = lies_dead(hit) and hit or nil
  deaths.depth = depth
end

---@param deaths Deaths
local function announce_waiting(deaths)
  while deaths.passed < #deaths.list and deaths.chained < CHAINED_PER_TICK do
    local death = deaths.list[deaths.passed + 1]
    if death.hit and death.stage == "waiting" then
      deaths.chained = deaths.chained + 1
      announce(deaths, death)
    end
    deaths.passed = deaths.passed + 1
  end
end

---@param hit Hit
local function kill(hit)
  local deaths, death = current_deaths(), { hit = hit, stage = "waiting" }
  deaths.list[#deaths.list + 1] = death
  hit.target.health = 0
  local depth = deaths.depth
  if depth == 0 then
    announce(deaths, death)
    announce_waiting(deaths)
  elseif depth == 1 or depth < DEEPEST_CHAIN and deaths.chained < CHAINED_PER_TICK then
    deaths.chained = deaths.chained + 1
    announce(deaths, death)
  end
end

--- Handles `health.died` with a function that is safe to call twice. It is called again, at the end
--- of the tick, if the entity still lies there: it may have been cut off, or never reached.
---@param fn fun(hit: Hit)
---@param given { id: string, order?: number }
function health.on_death(fn, given)
  game.on("health.died", fn, given)
  game.on("health.unfinished", function(hit)
    if game.handler(given.id) == fn then
      fn(hit)
    end
  end, { id = given.id .. ".again", order = given.order })
end

game.on("tick", function()
  if not room.state[DEATHS] then
    return
  end
  local deaths, waiting = current_deaths(), {}
  deaths.depth = 0
  for _, death in ipairs(deaths.list) do
    if death.hit and death.stage == "hurt" then
      announce(deaths, death)
    end
    local hit = death.hit
    if hit and death.stage == "waiting" then
      waiting[#waiting + 1] = death
    elseif hit then
      hit.attacker = hit.attacker and hit.attacker.valid and hit.attacker or nil
      if lies_dead(hit) then
        game.emit("health.unfinished", hit)
      end
      death.hit = nil
    end
  end
  deaths.passed = 0
  deaths.list = waiting
  announce_waiting(deaths)
  if #waiting == 0 then
    room.state[DEATHS] = nil
  end
end, { id = "health.finish", order = recovery.LAST })

-- Damage ----------------------------------------------------------------------------------------

--- Hurts the target, as far as the rules allow. Anything may be a target: a rock takes nothing.
---@param target? Entity
---@param amount number
---@param cause? { attacker?: Player, weapon?: string }
---@return integer taken
function health.damage(target, amount, cause)
  if not target or not health.alive(target) then
    return 0
  end
  local attacker = cause and cause.attacker
  ---@type Hit
  local hit = {
    target = target,
    amount = amount,
    attacker = attacker and attacker.valid and attacker or nil,
    weapon = cause and cause.weapon,
  }
  if not game.rules.can_hurt(hit) then
    return 0
  end
  local taken = math.floor(math.min(game.rules.damage(hit), target.health) + 0.5)
  if taken <= 0 then
    return 0
  end

  hit.amount = taken
  if taken == target.health then
    kill(hit)
  else
    target.health = target.health - taken
    game.emit("health.hurt", hit)
  end
  return taken
end

--- Restores health to something that is alive, up to full.
---@param entity Entity
---@param amount integer
---@return integer restored
function health.heal(entity, amount)
  if not health.alive(entity) then
    return 0
  end
  local restored = math.floor(math.min(amount, health.full(entity) - entity.health))
  if restored <= 0 then
    return 0
  end
  entity.health = entity.health + restored
  game.emit("health.healed", entity, restored)
  return restored
end

--- The player whose avatar was hit; nil if it was some other entity.
---@param hit Hit
---@return Player?
function health.victim(hit)
  local owner = hit.target.valid and hit.target.owner or nil
  return owner and owner.avatar == hit.target and owner or nil
end

game.packet("destroyed", {
  from = "server",
  fields = { at = "vec3", radius = "float" },
  look = { effect = "burst", radius = { by = "radius" }, color = "#ffb454" },
})

game.on("health.died", function(hit)
  local target = hit.target
  room:broadcast("destroyed", { at = target, radius = target.radius * 3 }, { about = target })
end, { id = "health.burst" })

-- Last, so that every other handler can still read the entity.
health.on_death(function(hit)
  if hit.target.valid then
    hit.target:destroy()
  end
end, { id = "health.remove", order = 100 })

return health
