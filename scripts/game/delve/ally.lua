-- How a bot plays: it fights, or else follows a person, or with none left, goes on alone.
local bots = require "lib.bots"
local party = require "lib.party"
local steering = require "lib.steering"
local vec = require "lib.vec"

local in_town = (game.settings {}).depth == 0

return function(player, memory)
  local hero = player.avatar
  if not hero then
    return
  end
  local foe, distance = bots.nearest(player, function(entity)
    return entity.health and entity.kind ~= "hero"
  end)
  local friend = bots.nearest(player, function(entity)
    local owner = entity.kind == "hero" and entity.owner
    return owner and not owner.is_bot and (not in_town or party.together(player, owner))
  end)
  if math.random() < 0.03 or not memory.stroll then
    memory.stroll, memory.route = vec.around(game.rules.spawn_point(), vec.random_yaw(), 3), {}
  end
  local goal, x, y = foe or friend or room.state.next or memory.stroll, 0, 0
  if vec.distance(hero, goal) > (foe and foe.radius + 1 or 2) then
    x, y = steering.toward(hero, goal, memory.route)
  end
  player:act("input", { move_x = x, move_y = y, yaw = (vec.angles(hero, goal)) })
  if foe and distance < foe.radius + 1.8 and math.random() < 0.4 then
    player:act("swing")
  end
  if hero.health < 40 then
    player:act("drink")
  end
end
