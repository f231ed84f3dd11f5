--- Health, damage and death.
---
--- Rules:  can_hurt(hit), damage(hit)
--- Events: health.hurt(hit), health.died(hit), health.healed(entity, amount)
local health = {}

---@class Hit
---@field target Entity
---@field amount number
---@field attacker? Player who gets the credit; nil for the world, and for someone who has left
---@field weapon? string the name of what did it

---@type table<string, integer>
local full_health = {}

--- Gives a kind of entity a `health` field, which starts full and shows as a bar.
---@param kind string
---@param full integer
function health.give(kind, full)
  if type(full) ~= "number" or full < 1 then
    error(('write health.give("%s", N), where N is at least 1'):format(kind), 2)
  end
  full = math.floor(full)
  full_health[kind] = full
  game.entity(kind, {
    fields = {
      health = { type = "u32", default = full, max = full, show = "bar", label = "Health" },
    },
  })
end

--- The most health that the entity can have; nil if its kind has none.
---@param entity Entity
---@return integer?
function health.full(entity)
  return full_health[entity.kind]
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

  local fatal = taken == target.health
  hit.amount = taken
  target.health = target.health - taken
  game.emit("health.hurt", hit)
  if fatal and target.valid and target.health == 0 then -- a handler above may have saved it
    game.emit("health.died", hit)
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
  local restored = math.floor(math.min(amount, full_health[entity.kind] - entity.health))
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
game.on("health.died", function(hit)
  if hit.target.valid then
    hit.target:destroy()
  end
end, { id = "health.remove", order = 100 })

return health
