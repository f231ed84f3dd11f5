-- Thorns: to hurt a player hurts. Its `damage` is its own, though space has a setting of that name.
game.mod { title = "Thorns", about = "Every hit stings the attacker too.", version = "1.0" }

local health = require "lib.health"

local settings = game.mod_settings {
  damage = { default = 1, min = 0, max = 100, doc = "What an attacker takes for each hit" },
}

game.on("health.hurt", function(hit)
  local avatar = hit.attacker and hit.attacker.avatar
  -- A sting has no attacker, so it causes no other. It never takes the last of someone's health.
  if avatar and avatar ~= hit.target and health.victim(hit) and health.alive(avatar) then
    health.damage(avatar, math.min(settings.damage, avatar.health - 1), { weapon = "thorns" })
  end
end, { id = "thorns.sting" })
