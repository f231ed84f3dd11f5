--- Weapons as data: rays, spreads and projectiles, with splash, cooldown, ammunition and energy.
--- What a shot does once it has left the gun is in lib.shots.
---
--- Rules:  can_fire(shooter, weapon), muzzle(shooter, weapon)
--- Events: weapons.fired(shooter, weapon)
local options = require "lib.options"
local shots = require "lib.shots"
local vec = require "lib.vec"

local weapons = {}

---@class WeaponOptions
---@field label? string what players call it
---@field damage? number of each ray or projectile
---@field cooldown? number seconds between shots
---@field range? number how far a ray reaches
---@field hits? string[] the layers that stop a ray; it passes through other entities
---@field pellets? integer rays or projectiles in one shot
---@field spread? number the most that each strays from the aim, in radians
---@field projectile? string a kind with the `ballistic` mover; without one, the weapon casts rays
---@field speed? number of the projectile, at full charge
---@field min_speed? number of the projectile, at no charge; makes this a charged weapon
---@field elevation? number a fixed pitch for every shot, as a mortar has
---@field splash? number everything this near the impact is hurt, less the farther it is
---@field magazine? integer shots between reloads; without it, there is no reloading
---@field reload? number seconds that a reload takes
---@field spare? integer rounds carried beside the magazine; without it, they never run out
---@field energy? number what one shot spends
---@field color? string of a ray's tracer and of a blast

---@class Weapon: WeaponOptions
---@field name string
---@field label string
---@field damage number
---@field cooldown number
---@field range number
---@field pellets integer
---@field spread number
---@field speed number
---@field reload number
---@field energy number
---@field color string

local WEAPON_OPTIONS = {
  label = "string",
  damage = "number",
  cooldown = "number",
  range = "number",
  hits = "table",
  pellets = "number",
  spread = "number",
  projectile = "string",
  speed = "number",
  min_speed = "number",
  elevation = "number",
  splash = "number",
  magazine = "number",
  reload = "number",
  spare = "number",
  energy = "number",
  color = "string",
}

---@class Loadout
---@field weapons string[] the first is in hand at the start
---@field energy? number the size of the energy bar
---@field refill? number energy regained each second
---@field controls? boolean declares the packets with which players fire, reload and switch

local LOADOUT_OPTIONS =
  { weapons = "table", energy = "number", refill = "number", controls = "boolean" }

local REFILL_STEP = 0.1
local INSTANT = 1e-6 -- room time is a sum of floats, so "now" needs a little slack
local RELOAD_DUE = "weapons.reload_due"

---@type table<string, Weapon>
local defined = {}
---@type table<string, Loadout>
local loadouts = {}

-- Declaring -------------------------------------------------------------------------------------

--- Defines a weapon, or changes the given parts of one that is already defined.
---@param name string
---@param given WeaponOptions
---@return Weapon
function weapons.define(name, given)
  defined[name] = defined[name]
    or game.define("weapons." .. name, {
      name = name,
      label = name,
      damage = 1,
      cooldown = 0.5,
      range = 50,
      pellets = 1,
      spread = 0,
      speed = 20,
      reload = 1.5,
      energy = 0,
      color = "#ffe08a",
    })
  local weapon = options.apply(defined[name], given, WEAPON_OPTIONS)
  game.declared("weapon", name, given)
  return weapon
end

---@param name string
---@return Weapon
function weapons.get(name)
  return defined[name] or error(options.unknown("weapon", name, defined), 2)
end

--- Declares a packet that does something with the sender's avatar, if that is armed and alive.
---@param packet string
---@param declaration table
---@param action fun(avatar: Entity, packet: table)
local function control(packet, declaration, action)
  game.packet(packet, declaration)
  game.on_packet(packet, function(player, fields)
    local avatar = player.avatar
    if avatar and loadouts[avatar.kind] then
      action(avatar, fields)
    end
  end, { id = "weapons." .. packet })
end

---@param loadout Loadout
---@param name string
---@return boolean
local function carries(loadout, name)
  for _, carried in ipairs(loadout.weapons) do
    if carried == name then
      return true
    end
  end
  return false
end

---@param loadout Loadout
local function declare_controls(loadout)
  local trigger = { from = "client", rate = 20, bind = "mouse1", look = { hold = true } }
  control("fire", trigger, function(avatar, packet)
    weapons.fire(avatar, { charge = packet.charge })
  end)
  for slot, name in ipairs(loadout.weapons) do
    local weapon = defined[name]
    if weapon.min_speed then
      local charge = { type = "float", min = 0, max = 1, default = 1, source = "charge" }
      game.packet("fire", { fields = { charge = charge }, look = { hold = false } })
    end
    if weapon.magazine then
      local declaration = { from = "client", rate = 5, bind = "r", label = "Reload" }
      declaration.look = { order = #loadout.weapons + 1, when = "me.avatar" }
      control("reload", declaration, weapons.reload)
    end
    if #loadout.weapons > 1 then
      local key = slot <= 9 and tostring(slot) or nil
      local declaration = { from = "client", rate = 10, bind = key, label = weapon.label }
      declaration.look = { order = slot, when = "me.avatar" }
      control("equip_" .. name, declaration, function(avatar)
        if carries(loadouts[avatar.kind], name) then
          weapons.equip(avatar, name)
        end
      end)
    end
  end
end

--- A packet can't be undeclared, so the button of a weapon that a mod took away is disabled.
---@param name string
local function withdraw(name)
  for _, loadout in pairs(loadouts) do
    if loadout.controls and carries(loadout, name) then
      return
    end
  end
  game.packet("equip_" .. name, { look = { when = false } })
end

---@param kind string
---@param loadout Loadout
local function declare_energy(kind, loadout)
  local full, gain = loadout.energy, (loadout.refill or 0) * REFILL_STEP
  local energy = {
    type = "float",
    default = full,
    min = 0,
    max = full,
    visible = "owner",
    show = "bar",
    label = "Energy",
    look = { color = "#5cc8ff", overhead = false, order = 1 },
  }
  game.entity(kind, { fields = { energy = energy } })

  game.every(REFILL_STEP, function()
    for _, entity in ipairs(room:entities(kind)) do
      local left = entity.energy
      if left < full then
        entity.energy = math.min(left + gain, full)
      end
    end
  end, { id = "weapons.refill." .. kind })
end

--- Makes every entity of a kind carry these weapons, which must be defined first.
---@param kind string
---@param given Loadout
function weapons.arm(kind, given)
  local loadout = loadouts[kind] or { weapons = {} }
  local had_buttons = loadout.controls and #loadout.weapons > 1 and loadout.weapons or {}
  loadouts[kind] = options.apply(loadout, given, LOADOUT_OPTIONS)
  game.declared("loadout", kind, given)
  for _, name in ipairs(had_buttons) do
    withdraw(name)
  end
  if #loadout.weapons == 0 then
    error('name at least one weapon, as in weapons = { "pistol" }', 2)
  end

  local fields = { weapon = { type = "string", default = loadout.weapons[1] } }
  for _, name in ipairs(loadout.weapons) do
    local weapon = defined[name] or error(options.unknown("weapon", name, defined), 2)
    if weapon.energy > 0 and not loadout.energy then
      error(('"%s" spends energy, so give "%s" some, as in energy = 100'):format(name, kind), 2)
    end
    if weapon.magazine then
      fields.ammo = { type = "u16", visible = "owner", show = "hud", label = "Ammo" }
      fields.reloaded_at =
        { type = "float", visible = "owner", show = "countdown", label = "Reloading" }
    end
    if weapon.spare then
      fields.spare = { type = "u16", visible = "owner", show = "hud", label = "Spare" }
    end
  end
  if #loadout.weapons > 1 then
    fields.weapon.show, fields.weapon.label = "hud", "Weapon"
  end
  game.entity(kind, { fields = fields })

  if loadout.energy then
    declare_energy(kind, loadout)
  end
  if loadout.controls then
    declare_controls(loadout)
  end
end

--- Gives a kind one more weapon, and keeps those that it has: the way for a mod to add one.
---@param kind string
---@param name string
function weapons.add(kind, name)
  local loadout = loadouts[kind] or error(options.unknown("armed kind", kind, loadouts), 2)
  local weapon = defined[name] or error(options.unknown("weapon", name, defined), 2)
  if weapon.energy > 0 and not loadout.energy then
    error(('"%s" spends energy, and "%s" has none; see weapons.arm'):format(name, kind), 2)
  elseif not carries(loadout, name) then
    local carried = table.move(loadout.weapons, 1, #loadout.weapons, 1, {})
    carried[#carried + 1] = name
    weapons.arm(kind, { weapons = carried })
  end
end

--- The kinds whose weapons players control, for a mod that doesn't know the game.
---@return string[]
function weapons.controlled_kinds()
  local kinds = {}
  for kind, loadout in pairs(loadouts) do
    kinds[#kinds + 1] = loadout.controls and kind or nil
  end
  return kinds
end

-- Ammunition ------------------------------------------------------------------------------------

--- The weapon in an entity's hand; nil if it is unarmed.
---@param entity Entity
---@return Weapon?
function weapons.held(entity)
  local loadout = loadouts[entity.kind]
  -- A reload of the scripts may have removed the weapon that it held.
  return loadout and (defined[entity.weapon] or defined[loadout.weapons[1]])
end

--- What an entity has left for one weapon. It starts full.
---@param entity Entity
---@param weapon Weapon
---@return { loaded: integer, spare?: integer }
function weapons.rounds(entity, weapon)
  local state = entity.state
  state.rounds = state.rounds or {}
  local rounds = state.rounds[weapon.name] or { loaded = weapon.magazine, spare = weapon.spare }
  state.rounds[weapon.name] = rounds
  return rounds
end

--- Copies the held weapon's counts to the fields that its owner sees.
---@param entity Entity
local function show_ammo(entity)
  local weapon = weapons.held(entity)
  if weapon and entity.ammo then
    local rounds = weapon.magazine and weapons.rounds(entity, weapon) or {}
    entity.ammo = rounds.loaded or 0
    if entity.spare then
      entity.spare = rounds.spare or 0
    end
  end
end

---@param entity Entity
local function stop_reloading(entity)
  if entity.state.reloading then
    room:cancel(entity.state.reloading)
    entity.state.reloading, entity.state[RELOAD_DUE] = nil, nil
    if entity.reloaded_at then
      entity.reloaded_at = 0
    end
  end
end

--- Puts another weapon in hand, which abandons a reload. The last shot's cooldown still runs.
---@param entity Entity
---@param name string
function weapons.equip(entity, name)
  local weapon = defined[name] or error(options.unknown("weapon", name, defined), 2)
  if weapon ~= weapons.held(entity) then
    stop_reloading(entity)
    entity.weapon = name
    show_ammo(entity)
  end
end

---@param entity Entity
local function finish_reload(entity)
  if not entity.valid then
    return
  end
  local weapon = weapons.held(entity)
  if weapon and weapon.magazine then
    local rounds = weapons.rounds(entity, weapon)
    local moved = math.min(weapon.magazine - rounds.loaded, rounds.spare or weapon.magazine)
    rounds.loaded, rounds.spare = rounds.loaded + moved, rounds.spare and rounds.spare - moved
    show_ammo(entity)
  end
  stop_reloading(entity)
end

game.on("weapons.reloaded", finish_reload, { id = "weapons.load" })

--- Finishes a reload that is overdue, which means that its timer's handler was cut off.
---@param entity Entity
---@return boolean
local function is_reloading(entity)
  local state = entity.state
  local due = state.reloading and state[RELOAD_DUE]
  if due and room.time > due + 2 * room.dt and game.handler("weapons.load") == finish_reload then
    finish_reload(entity)
  end
  return state.reloading ~= nil
end

--- Starts to reload, unless the magazine is full or there is nothing to put in it.
---@param entity Entity
---@return boolean started
function weapons.reload(entity)
  local weapon = weapons.held(entity)
  if not weapon or not weapon.magazine or is_reloading(entity) then
    return false
  end
  local rounds = weapons.rounds(entity, weapon)
  if rounds.loaded >= weapon.magazine or rounds.spare == 0 then
    return false
  end
  entity.state[RELOAD_DUE] = room.time + weapon.reload
  entity.state.reloading = room:after(weapon.reload, "weapons.reloaded", entity)
  if entity.reloaded_at then
    entity.reloaded_at = room.time + weapon.reload
  end
  return true
end

--- Fills up the spare rounds of every weapon that the entity has used.
---@param entity Entity
---@return boolean needed
function weapons.resupply(entity)
  local needed = false
  for name, rounds in pairs(entity.state.rounds or {}) do
    local full = defined[name] and defined[name].spare
    if full and (rounds.spare or full) < full then
      rounds.spare, needed = full, true
    end
  end
  show_ammo(entity)
  return needed
end

game.on("spawn", show_ammo, { id = "weapons.issue" })

-- An edit may have armed a kind, or made a magazine smaller.
game.on("reload", function()
  for kind in pairs(loadouts) do
    for _, entity in ipairs(room:entities(kind)) do
      for name, rounds in pairs(entity.ammo and entity.state.rounds or {}) do
        local weapon = defined[name] or {}
        rounds.loaded = weapon.magazine and math.min(rounds.loaded or math.huge, weapon.magazine)
        rounds.spare = weapon.spare and math.min(rounds.spare or math.huge, weapon.spare)
      end
      show_ammo(entity)
    end
  end
end, { id = "weapons.refit" })

-- Shooting --------------------------------------------------------------------------------------

--- May this entity shoot? Asked before cooldown, ammunition and energy are looked at.
---@param shooter Entity
---@param _weapon Weapon
---@return boolean
function game.rules.can_fire(shooter, _weapon)
  return shooter.health ~= 0
end

--- Where does a shot start?
---@param shooter Entity
---@param _weapon Weapon
---@return Point
function game.rules.muzzle(shooter, _weapon)
  return vec.copy(shooter)
end

game.on("hit", function(projectile, target, point)
  local weapon = defined[projectile.state.fired_from]
  if weapon then
    shots.land(point, target, weapon, projectile.owner, projectile)
  end
end, { id = "weapons.hit" })

--- Can the shooter pay for a shot now? An empty magazine starts a reload.
---@param shooter Entity
---@param weapon Weapon
---@return boolean
local function is_ready(shooter, weapon)
  if is_reloading(shooter) or room.time + INSTANT < (shooter.state.ready_at or 0) then
    return false
  end
  if weapon.energy > 0 and (shooter.energy or 0) < weapon.energy then
    return false
  end
  if weapon.magazine and weapons.rounds(shooter, weapon).loaded == 0 then
    show_ammo(shooter)
    weapons.reload(shooter)
    return false
  end
  return true
end

---@param shooter Entity
---@param weapon Weapon
local function pay(shooter, weapon)
  shooter.state.ready_at = room.time + weapon.cooldown
  if weapon.energy > 0 then
    shooter.energy = shooter.energy - weapon.energy
  end
  if weapon.magazine then
    local rounds = weapons.rounds(shooter, weapon)
    rounds.loaded = math.max(rounds.loaded - 1, 0)
    show_ammo(shooter)
    if rounds.loaded == 0 then
      weapons.reload(shooter)
    end
  end
end

--- Fires the held weapon along the shooter's facing, or at a point.
---@param shooter Entity
---@param aim? { at?: Point, charge?: number } `charge` runs from 0 to 1, and is 1 if left out
---@return boolean fired
function weapons.fire(shooter, aim)
  local weapon = shooter.valid and weapons.held(shooter)
  if not weapon or not game.rules.can_fire(shooter, weapon) or not is_ready(shooter, weapon) then
    return false
  end
  local from = game.rules.muzzle(shooter, weapon)
  local yaw, pitch = shooter.yaw, shooter.pitch
  if aim and aim.at then
    yaw, pitch = vec.angles(from, aim.at)
  end
  pay(shooter, weapon) -- after the rules, so that one that fails costs nothing
  game.emit("weapons.fired", shooter, weapon)

  for _ = 1, weapon.pellets do
    if not shooter.valid then -- its own blast can be the end of it
      break
    end
    local stray = weapon.spread > 0 and vec.between(-weapon.spread, weapon.spread) or 0
    local dir = vec.direction(yaw + stray, weapon.elevation or pitch)
    if weapon.projectile then
      shots.launch(shooter, weapon, from, dir, vec.clamp(aim and aim.charge or 1, 0, 1))
    else
      shots.cast_ray(shooter, weapon, from, dir)
    end
  end
  return true
end

return weapons
