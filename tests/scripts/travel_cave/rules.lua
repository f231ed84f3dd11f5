local rules = {}

function rules.pay(player)
  player.profile.gold = (player.profile.gold or 0) + room.state.depth
end

return rules
