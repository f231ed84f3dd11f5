-- Loot shop: a mod that builds on another. A room that has it gets `loot` too, which loads first.
game.mod {
  title = "Loot shop",
  about = "Spend coins on a full heal.",
  version = "1.0",
  needs = { "loot >= 1.0" },
}

local health = require "lib.health"
local loot = require "@loot.api"

local settings = game.mod_settings {
  price = { default = 10, min = 0, max = 1000, whole = true, doc = "Coins for a full heal" },
}

game.packet("buy_heal", {
  bind = "b",
  label = "Heal",
  rate = 2,
  look = { sub = settings.price .. " coins", when = "me.avatar", order = 20 },
})

game.on_packet("buy_heal", function(player)
  local avatar = player.avatar
  local missing = avatar and health.alive(avatar) and health.full(avatar) - avatar.health or 0
  if avatar and missing > 0 and loot.spend(player, settings.price) then
    health.heal(avatar, missing)
  end
end, { id = "lootshop.heal" })
