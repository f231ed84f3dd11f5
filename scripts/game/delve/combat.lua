-- Swords, monsters and what they drop.
local bag = require "bag"
local health = require "lib.health"
local vec = require "lib.vec"

local settings = game.settings {}
local STRENGTH = 1 + settings.harder * (settings.depth - 1)
local FINDS = { "potion", "potion", "potion", "leather", "sword", "mail", "ember" }
local MONSTERS = {
  slime = { health = 30, speed = 2.2, radius = 0.45, bite = 8, gold = 2 },
  bat = { health = 12, speed = 4.6, radius = 0.35, bite = 5, gold = 2 },
  skeleton = { health = 55, speed = 3.2, radius = 0.4, bite = 13, gold = 5, walks = true },
  lich = { health = 1200, speed = 1.6, radius = 0.9, bite = 14, gold = 60 },
}

for kind, it in pairs(MONSTERS) do
  local look = { sprite = kind, scale = 2.1, clip = it.walks and require("media").GAIT }
  local body = { mover = "seek", navigate = true, layer = "monster", look = look }
  body.speed, body.radius, body.mass = it.speed, it.radius, it.health
  game.entity(kind, body)
  health.give(kind, math.floor(it.health * STRENGTH))
end
game.entity("orb", {
  mover = "ballistic",
  body = "none",
  radius = 0.22,
  lifetime = 5,
  hits = { "hero", "map" },
  look = { shape = "dot", color = "#43f5c4", trail = 0.15 },
})
game.entity("loot", {
  body = "trigger",
  mover = "seek",
  speed = 3,
  hits = { "hero", "map" },
  fields = { item = "string", gold = "u16" },
  look = { sprite = "items", clip = { by = "item" }, flip = false },
})
game.packet("wound", {
  from = "server",
  fields = { at = "vec3", amount = "u16", kind = "string" },
  look = {
    effect = "float",
    text = "{amount}",
    color = { by = "kind", hero = "red", default = "white" },
  },
})

game.packet("swing", { bind = "mouse1", rate = 3, look = { hold = true } })
game.on_packet("swing", function(player)
  local hero = player.avatar
  if not hero then
    return
  end
  hero:animate("swing")
  room:play("swing", { at = hero })
  local blade = { center = vec.around(hero, hero.yaw, 0.8), radius = 1.1, layer = "monster" }
  for _, monster in ipairs(room:query(blade)) do
    monster:push(vec.scale(vec.direction(hero.yaw), 2 / monster.radius))
    health.damage(monster, settings.damage + bag.bonus(player, "damage"), { attacker = player })
  end
end, { id = "delve.swing" })

-- Each monster goes for the nearest hero, and stands still for a moment before it bites.
game.task("hunt", function(monster)
  while true do
    wait(0.2)
    local prey = room:query({ center = monster, radius = 80, kind = "hero" })[1]
    monster.target = prey
    if prey and vec.distance(monster, prey) < monster.radius + 0.7 then
      monster.target = nil
      wait(0.35, "wind up")
      monster:animate(MONSTERS[monster.kind].walks and "swing" or "idle")
      if prey.valid and vec.distance(monster, prey) < monster.radius + 1.1 then
        health.damage(prey, MONSTERS[monster.kind].bite * STRENGTH)
      end
      wait(0.4, "recover")
    end
  end
end)

game.on("hit", function(_, hero)
  health.damage(hero, 7 * STRENGTH)
end, { id = "delve.orb" })

game.on("health.hurt", function(hit)
  room:broadcast("wound", { at = hit.target, amount = hit.amount, kind = hit.target.kind })
  room:play("hurt", { at = hit.target })
end, { id = "delve.wound" })

-- It flies out, and then drifts to the slayer.
local function drop(hit, item, gold)
  local loot = room:spawn("loot", { x = hit.target.x, y = hit.target.y, item = item, gold = gold })
  loot.target = hit.attacker and hit.attacker.avatar
  loot:push(vec.scale(vec.direction(vec.random_yaw()), 12))
end

game.on("health.died", function(hit)
  local kind = hit.target.kind
  if MONSTERS[kind] then
    drop(hit, "coin", MONSTERS[kind].gold * STRENGTH)
  end
  if kind == "lich" then
    drop(hit, settings.depth % 2 == 1 and "moonblade" or "shroud")
  elseif MONSTERS[kind] and math.random() < 0.12 then
    drop(hit, FINDS[math.random(#FINDS)])
  end
end, { id = "delve.drop" })

-- Whoever picks it up, everyone gets it. What a full bag can't hold is sold.
game.on("touch", function(loot)
  if loot.kind ~= "loot" then
    return
  end
  local item = bag.ITEMS[loot.item]
  for _, player in ipairs(room:players()) do
    local fits = item and #player.profile.bag < bag.SIZE
    player.profile.bag[#player.profile.bag + 1] = fits and loot.item or nil
    bag.pay(player, item and not fits and item.worth or loot.gold)
    if item then
      player:send("news", { text = (fits and "Found: " or "No room, so sold: ") .. item.title })
    end
  end
  room:play(item and "fanfare" or "coin", { at = loot })
  loot:destroy()
end, { id = "delve.loot" })
