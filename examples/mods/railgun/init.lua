-- Railgun: one more weapon, beside whichever the game and other mods hand out.
game.mod { title = "Railgun", about = "A slow gun that reaches far.", version = "1.0" }

local weapons = require "lib.weapons"

local settings = game.mod_settings {
  damage = { default = 45, min = 1, max = 1000, doc = "Damage of one shot" },
}

local kinds = weapons.controlled_kinds()
assert(kinds[1], "the railgun is for games in which players carry weapons")

weapons.define(
  "railgun",
  { label = "Railgun", damage = settings.damage, cooldown = 2, range = 80, color = "cyan" }
)
for _, kind in ipairs(kinds) do
  weapons.add(kind, "railgun")
end
