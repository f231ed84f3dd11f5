-- Gold, and what it buys.
--
-- Rules: build_refusal(player, building, at)
local health = require "lib.health"
local vec = require "lib.vec"

local settings = game.settings {
  home_cost = { default = 50, min = 0, max = 10000, whole = true, doc = "Gold for a Home" },
  home_capacity = {
    default = 3,
    min = 0,
    max = 50,
    whole = true,
    doc = "Soldiers that a Home makes room for",
  },
  mine_cost = { default = 60, min = 0, max = 10000, whole = true, doc = "Gold for a Mine" },
  mine_income = {
    default = 2,
    min = 0,
    max = 1000,
    whole = true,
    doc = "Gold that a Mine earns each second",
  },
  tribute = {
    default = 1,
    min = 0,
    max = 1000,
    whole = true,
    doc = "Gold that every king gets each second",
  },
  spacing = { default = 4, min = 0, max = 30, doc = "The least distance between two buildings" },
  reach = { default = 12, min = 1, max = 200, doc = "How far from himself a king can build" },
  most_buildings = {
    default = 24,
    min = 1,
    max = 200,
    whole = true,
    doc = "Buildings that one king may have",
  },
}

---@class Building
---@field kind string
---@field label string
---@field key string
---@field cost integer
---@field health integer
---@field capacity integer
---@field income integer
---@field shape string
---@field icon string

local buildings = { KINDS = { "home", "mine" } }

---@type table<string, Building>
buildings.types = {
  home = {
    kind = "home",
    label = "Home",
    key = "1",
    cost = settings.home_cost,
    health = 80,
    capacity = settings.home_capacity,
    income = 0,
    shape = "house",
    icon = "⚔️",
  },
  mine = {
    kind = "mine",
    label = "Mine",
    key = "2",
    cost = settings.mine_cost,
    health = 60,
    capacity = 0,
    income = settings.mine_income,
    shape = "hexagon",
    icon = "⛏️",
  },
}

local RADIUS = 1.3

game.player_fields {
  gold = { type = "u32", visible = "owner", show = "hud", label = "Gold", look = { icon = "💰" } },
  income = { type = "u32", visible = "owner", show = "hud", label = "Each second" },
  capacity = "u16",
  buildings = { type = "u16", show = "score", label = "Buildings" },
}
game.packet("refused", {
  from = "server",
  fields = { reason = "string" },
  look = { effect = "toast", text = "{reason}", color = "#ff8f8f" },
})

--- Why may this player not build that there? nil if they may.
---@param player Player
---@param building Building
---@param at Point
---@return string?
function game.rules.build_refusal(player, building, at)
  local king = player.avatar
  if not king then
    return "A fallen king builds nothing"
  elseif player.gold < building.cost then
    return ("A %s costs %d gold, and you have %d"):format(
      building.label,
      math.ceil(building.cost),
      player.gold
    )
  elseif player.buildings >= settings.most_buildings then
    return "Your realm has all the buildings that it can hold"
  elseif vec.flat_distance(king, at) > settings.reach then
    return "Too far from your king"
  end
  local way = { from = king, dir = vec.sub(at, king), range = vec.distance(king, at) }
  way.entities = false
  if way.range > 0 and room:raycast(way) then
    return "That is beyond the edge of the land"
  end
  local near = room:query { center = at, radius = settings.spacing, kind = buildings.KINDS }
  for _, other in ipairs(near) do
    if vec.flat_distance(other, at) < settings.spacing then
      return ("Too close to a %s"):format(buildings.types[other.kind].label)
    end
  end
end

--- Works out again what a player's buildings add up to.
---@param player Player
---@param without? Entity one that is being destroyed
local function survey(player, without)
  local count, capacity, income = 0, 0, settings.tribute
  for kind, building in pairs(buildings.types) do
    for _, entity in ipairs(room:entities(kind)) do
      if entity.owner == player and entity ~= without then
        count = count + 1
        capacity, income = capacity + building.capacity, income + building.income
      end
    end
  end
  player.buildings, player.capacity, player.income = count, capacity, income
end

for kind, building in pairs(buildings.types) do
  local look = { shape = building.shape, icon = building.icon, turn = false, radius = RADIUS }
  look.label = building.label
  game.entity(kind, { radius = RADIUS, sync = "on_change", look = look })
  health.give(kind, building.health)
  game.entity(kind, { fields = { health = { look = { overhead = "hurt" } } } })

  local preview = { shape = building.shape, icon = building.icon, turn = false, radius = RADIUS }
  preview.ring = { radius = settings.spacing - RADIUS } -- must touch no other building
  game.packet("build_" .. kind, {
    from = "client",
    rate = 5,
    bind = building.key,
    label = building.label,
    fields = { at = { type = "vec3", source = "cursor" } },
    look = {
      icon = building.icon,
      sub = building.cost .. " gold",
      preview = preview,
      when = "me.avatar",
    },
  })
  game.on_packet("build_" .. kind, function(player, packet)
    local at = vec.new(packet.at.x, packet.at.y)
    local reason = game.rules.build_refusal(player, building, at)
    if reason then
      player:send("refused", { reason = reason })
    else
      room:spawn(kind, { owner = player, x = at.x, y = at.y }) -- first: a full room refuses it
      player.gold = player.gold - building.cost
      survey(player)
    end
  end, { id = "kings.build_" .. kind })
end

game.on("destroy", function(entity)
  if buildings.types[entity.kind] and entity.owner then
    survey(entity.owner, entity)
  end
end, { id = "kings.ruin" })

game.every(1, function()
  for _, player in ipairs(room:players()) do
    if player.avatar then
      survey(player)
      player.gold = player.gold + player.income
    end
  end
end, { id = "kings.earn" })

return buildings
