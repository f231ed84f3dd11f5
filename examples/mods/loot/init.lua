-- Loot: whoever falls drops a coin, for anyone to pick up. Other mods spend them, through api.lua.
game.mod {
  title = "Loot",
  about = "The fallen drop coins.",
  version = "1.0",
  modes = { "blindspot", "island", "space" },
}

local health = require "lib.health"
local pickups = require "lib.pickups"

local settings = game.mod_settings {
  worth = { default = 5, min = 1, max = 1000, whole = true, doc = "What one coin is worth" },
  lasts = { default = 30, min = 1, max = 600, doc = "Seconds until a coin is gone" },
}

game.player_fields { coins = { type = "u32", visible = "owner", show = "hud", label = "Coins" } }

--- What is a coin worth to this player?
---@param _player Player
---@return integer
function game.rules.loot_worth(_player)
  return settings.worth
end

pickups.define("coin", {
  radius = 0.6,
  look = { shape = "gem", color = "gold" },
  take = function(avatar)
    local player = avatar.owner
    if not player or not health.alive(avatar) then
      return false
    end
    player.coins = player.coins + game.rules.loot_worth(player)
  end,
})
game.entity("coin", { lifetime = settings.lasts })

-- It goes first, while the avatar is still its player's.
game.on("health.died", function(hit)
  local fallen = hit.target
  if health.victim(hit) then
    room:spawn("coin", { x = fallen.x, y = fallen.y, z = fallen.z })
  end
end, { id = "loot.drop", order = -10 })
