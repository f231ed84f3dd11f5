-- The benchmark's game: run, turn and shoot. colyseus/server.js has the same rules.
game.mode { title = "Arena", tick_rate = 30, max_players = 16 }

local settings = game.settings {
  width = { default = 64, min = 8, max = 1024 },
  damage = 25,
  range = 90,
}
local edge, radius = settings.width / 2, 1.25

game.map("square", { bounds = { min = { x = -edge, y = -edge }, max = { x = edge, y = edge } } })
game.entity("fighter", {
  radius = radius,
  mover = "walk",
  speed = 6,
  fields = { health = { type = "u8", default = 100 } },
})
game.player_fields { score = "u16" }
game.input_fields { fire = "bool" }

local function anywhere()
  local reach = edge - radius
  return { x = (math.random() * 2 - 1) * reach, y = (math.random() * 2 - 1) * reach }
end

game.on("join", function(player)
  player.avatar = room:spawn("fighter", anywhere())
end)

game.on("input", function(player, input)
  if not input.fire then
    return
  end
  local me = player.avatar
  local dir = { x = math.cos(me.yaw), y = math.sin(me.yaw) }
  local hit = room:raycast { from = me, dir = dir, range = settings.range, ignore = me }
  local victim = hit and hit.entity
  if not victim then
    return
  end
  victim.health = victim.health - settings.damage
  if victim.health == 0 then
    player.score = player.score + 1
    victim.health = 100
    victim:teleport(anywhere())
  end
end)
