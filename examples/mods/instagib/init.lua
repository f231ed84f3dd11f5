-- Instagib: any hit from another player kills. A mutator for any mode that uses lib.health.
require "lib.health"

game.mod { title = "Instagib", about = "Any hit kills.", version = "1.0" }

local damage = game.rules.damage
function game.rules.damage(hit)
  return hit.attacker and hit.target.health or damage(hit)
end
