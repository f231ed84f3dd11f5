-- What other mods may use, as `require "@loot.api"`.
local loot = {}

--- Takes the price out of the player's coins, if they have that many.
---@param player Player
---@param price integer
---@return boolean paid
function loot.spend(player, price)
  if player.coins < price then
    return false
  end
  player.coins = player.coins - price
  return true
end

return loot
