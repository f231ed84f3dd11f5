-- Items, gold and the bag. All of it is in the profile, so it lasts.
local health = require "lib.health"
local ui = require "lib.ui"

local bag = { SIZE = 12 }

-- The shop has those with a price. Profiles hold these keys: rename one with game.migrate_profile.
bag.ITEMS = game.define("items", {
  potion = { title = "Potion", heals = 60, worth = 5, price = 15 },
  sword = { title = "Steel sword", slot = "weapon", damage = 4, worth = 15, price = 40 },
  ember = { title = "Ember edge", slot = "weapon", damage = 9, worth = 60, price = 220 },
  moonblade = { title = "Moonblade", slot = "weapon", damage = 16, worth = 150 },
  leather = { title = "Leather coat", slot = "armour", health = 30, worth = 10, price = 30 },
  mail = { title = "Chain mail", slot = "armour", health = 70, worth = 50, price = 180 },
  shroud = { title = "Lich's shroud", slot = "armour", health = 130, worth = 150 },
})

game.player_fields { gold = { type = "u32", show = "hud", visible = "owner", label = "Gold" } }

--- What the player's gear adds to "damage" or to "health".
function bag.bonus(player, stat)
  local sum = 0
  for _, name in pairs(player.profile.worn) do
    sum = sum + (bag.ITEMS[name][stat] or 0)
  end
  return sum
end

function bag.pay(player, gold)
  player.profile.gold = player.profile.gold + gold
  player.gold = player.profile.gold
end

--- A slot on a screen, which shows the item and offers the action.
function bag.slot(name, action, sub)
  local item = bag.ITEMS[name]
  local effect = item.heals and "heals " .. item.heals
    or item.damage and "+" .. item.damage .. " damage"
    or "+" .. item.health .. " health"
  local tooltip = item.title .. ": " .. effect
  return ui.slot { sprite = "items", clip = name, sub = sub, tooltip = tooltip, action }
end

--- The bag's slots. Each has an action, which sends the packet with its item.
function bag.grid(player, packet, label)
  local function cell(name)
    return bag.slot(name, ui.action(label(bag.ITEMS[name]), packet, { item = name }))
  end
  local items = player.profile.bag
  return ui.grid { id = "bag", columns = 6, cells = bag.SIZE, items = items, cell = cell }
end

--- Takes one out of the bag, if there is one.
function bag.take(player, name)
  for index, held in ipairs(player.profile.bag) do
    if held == name then
      return bag.ITEMS[table.remove(player.profile.bag, index)]
    end
  end
end

local function fit_armour(player)
  health.set_full(player.avatar, 100 + bag.bonus(player, "health"))
end
game.on("respawn.spawned", fit_armour, { id = "delve.armour" })

game.on("join", function(player)
  if not player.profile.bag then
    player.profile = { gold = 50, bag = { "potion", "potion" }, worn = {}, deepest = 0 }
  end
  bag.pay(player, 0)
end, { id = "delve.profile", order = -50 })

local function use(player, name)
  local hero, item, worn = player.avatar, bag.ITEMS[name], player.profile.worn
  if not hero or not item then
    return
  elseif item.heals and hero.health < health.full(hero) and bag.take(player, name) then
    health.heal(hero, item.heals)
    room:play("cast", { at = hero, pitch = 2 })
  elseif item.slot and bag.take(player, name) then
    player.profile.bag[#player.profile.bag + 1], worn[item.slot] = worn[item.slot], name
    fit_armour(player)
  end
end

game.packet("use", { screen = "bag", fields = { item = "string" } })
game.on_packet("use", function(player, packet)
  use(player, packet.item)
end, { id = "delve.use" })

game.packet("drink", { bind = "q", label = "Potion", rate = 1 })
game.on_packet("drink", function(player)
  use(player, "potion")
end, { id = "delve.drink" })

game.screen("bag", { bind = "i", label = "Bag", modal = true }, function(player)
  local worn = {}
  for slot, name in pairs(player.profile.worn) do
    worn[#worn + 1] = bag.slot(name, nil, slot)
  end
  local held = bag.grid(player, "use", function(item)
    return item.slot and "Equip" or "Drink"
  end)
  return ui.panel { title = "Bag", #worn > 0 and ui.grid { id = "worn", columns = 6, worn }, held }
end)

return bag
