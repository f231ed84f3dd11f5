--- Things that lie on the map, do something for the avatar that touches them, and come back.
---
--- Rules:  can_take(avatar, item)
--- Events: pickups.taken(avatar, name)
local options = require "lib.options"
local recovery = require "lib.recovery"

local pickups = {}

---@class PickupOptions
---@field take? fun(avatar: Entity): any does the deed; returning false leaves the item lying
---@field returns_after? number seconds until it is back; without it, it never is
---@field radius? number
---@field look? KindLook
---@field visible? string|table|function

local PICKUP_OPTIONS = {
  take = "function",
  returns_after = "number",
  radius = "number",
  look = "table",
  visible = "string|table|function",
}

---@class PickupSpot: Vec
---@field name string
---@field added? boolean by pickups.add
---@field item? Entity
---@field due? number the room time at which the next item appears

---@type table<string, PickupOptions>
local defined = {}

---@alias PickupPlace { name: string, x: number, y: number, z?: number }

---@type PickupPlace[]
local additions = {}

-- A `take` that fails may have paid out first. So its item stays, but is not offered again at once.
local RESTS_UNTIL = "pickups.rests_until"
local REST_SECONDS = 5

--- Declares a kind of entity that can be picked up, or changes the given parts of one.
---@param name string
---@param given PickupOptions
function pickups.define(name, given)
  local pickup = options.apply(defined[name] or {}, given, PICKUP_OPTIONS)
  if not pickup.take then
    error(('"%s" needs take = function(avatar) ... end, which says what it does'):format(name), 2)
  end
  defined[name] = pickup
  game.declared("pickup", name, given)
  game.entity(name, {
    body = "trigger",
    radius = pickup.radius,
    look = pickup.look,
    visible = pickup.visible,
  })
end

---@return table<string, PickupSpot>
local function spots()
  room.state.pickup_spots = room.state.pickup_spots or {}
  return room.state.pickup_spots
end

---@param spot PickupSpot
local function supply(spot)
  if not (spot.item and spot.item.valid) and defined[spot.name] then
    spot.item = recovery.spawn(spot, spot.name, { x = spot.x, y = spot.y, z = spot.z })
  end
  if spot.item and spot.item.valid then
    spot.item.state.spot = spot
  end
  spot.due = nil
end

local try_supply = recovery.isolate("pickups.supply", supply)

local function supply_due()
  for _, spot in pairs(spots()) do
    if spot.due and room.time >= spot.due then
      try_supply(spot)
    end
  end
end

--- Sets where pickups lie. Each place has a `name`, and those that name no pickup are skipped, so
--- a map's whole list of objects will do. A place that was already set keeps its item or its wait.
---@param places PickupPlace[]
function pickups.stock(places)
  local old, new, added = spots(), {}, {}
  local all = table.move(places, 1, #places, 1, {})
  for index, place in ipairs(table.move(additions, 1, #additions, #all + 1, all)) do
    local name, x, y, z = place.name, place.x, place.y, place.z or 0
    local key = ("%s %g %g %g"):format(name, x, y, z)
    if defined[name] and not new[key] then
      new[key] = old[key] or { name = name, x = x, y = y, z = z, due = room.time }
      new[key].added = index > #places or nil
      added[#added + 1] = not old[key] and new[key] or nil
    end
  end
  for key, spot in pairs(old) do
    if not new[key] and spot.item and spot.item.valid then
      spot.item:destroy()
    end
  end
  room.state.pickup_spots = new
  for _, spot in ipairs(added) do
    try_supply(spot)
  end
end

local function stock_additions()
  local places = {}
  for _, spot in pairs(spots()) do
    places[#places + 1] = not spot.added and spot or nil
  end
  pickups.stock(places)
end

--- Adds places to whichever the game stocks: the way for a mod to lay out pickups. Call it while
--- the files load.
---@param places PickupPlace[]
function pickups.add(places)
  for _, place in ipairs(places) do
    if not defined[place.name] then
      error(options.unknown("pickup", place.name, defined), 2)
    elseif type(place.x) ~= "number" or type(place.y) ~= "number" then
      error(('a place needs numbers, as in { name = "%s", x = 0, y = 0 }'):format(place.name), 2)
    end
    additions[#additions + 1] = { name = place.name, x = place.x, y = place.y, z = place.z }
  end
  game.on("start", stock_additions, { id = "pickups.add" })
  game.on("reload", stock_additions, { id = "pickups.add.again" })
end

--- Brings back now everything that has been taken, as at the top of a round.
function pickups.restock()
  for _, spot in pairs(spots()) do
    spot.due = room.time
  end
  supply_due()
end

--- May this entity pick that up?
---@param avatar Entity
---@param _item Entity
---@return boolean
function game.rules.can_take(avatar, _item)
  return avatar.owner ~= nil and avatar.owner.avatar == avatar
end

---@param item Entity
---@param avatar Entity
local function offer(item, avatar)
  local name = item.kind
  local pickup = defined[name]
  if not (pickup and item.valid and avatar.valid) then
    return
  end
  local state = item.state
  if room.time < (state[RESTS_UNTIL] or 0) or not game.rules.can_take(avatar, item) then
    return
  end
  state[RESTS_UNTIL] = room.time + math.max(pickup.returns_after or 0, REST_SECONDS)
  if pickup.take(avatar) == false then
    state[RESTS_UNTIL] = nil
    return
  end
  local spot = state.spot -- nil for one that a script dropped with room:spawn
  if spot then
    spot.due = pickup.returns_after and room.time + pickup.returns_after
  end
  if item.valid then
    item:destroy()
  end
  game.emit("pickups.taken", avatar, name)
end

local try_offer = recovery.isolate("pickups.offer", offer)

game.on("touch", offer, { id = "pickups.touch" })

game.every(0.25, function()
  supply_due()
  -- `touch` fires only on entry, but someone who had no use for an item may have one by now.
  for name in pairs(defined) do
    for _, item in ipairs(room:entities(name)) do
      local near = item.valid and room:query { center = item, radius = item.radius, ignore = item }
      for _, entity in ipairs(near or {}) do
        try_offer(item, entity)
      end
    end
  end
end, { id = "pickups.tend" })

return pickups
