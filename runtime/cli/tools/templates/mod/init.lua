-- A mod loads after whichever mode a room has. To tie it to one game, add modes = { "space" }; to
-- build on another mod, add needs = { "loot >= 1.0" }.
game.mod { title = "$TITLE", about = "Hits do more damage.", version = "0.1" }

require "lib.health"

-- These are the mod's own: others know the first as $NAME.factor.
local settings = game.mod_settings {
  factor = { default = 2, min = 0, max = 10, doc = "What damage is multiplied by" },
}

-- Calling the rule that was there lets the game and other mods have their say too.
local damage = game.rules.damage
function game.rules.damage(hit)
  return damage(hit) * settings.factor
end
