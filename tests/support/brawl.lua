-- A small mode that touches everything that a saved state could forget.
game.mode { tick_rate = 30, max_players = 6 }
game.map("yard", { bounds = { min = { x = -6, y = -6 }, max = { x = 6, y = 6 } } })

local gun = game.define("gun", { damage = 3 })

game.entity("unit", {
  mover = "walk",
  speed = 9,
  radius = 1,
  visible = { range = 5 },
  fields = {
    hp = { type = "i16", default = 9 },
    foes = { type = "player", list = true, max = 3 },
    note = "any",
  },
})
game.entity("shot", { mover = "ballistic", speed = 20, lifetime = 0.5 })
game.input_fields { throw = "bool" }
game.player_fields { score = "u16" }
game.packet("fire", { from = "client", rate = 5 })
game.packet("downed", { from = "server", fields = { by = "entity" } })

local function spawn(player)
  if player.valid then
    player.avatar = room:spawn("unit", { x = math.random(-5, 5), note = { born = room.tick } })
  end
end

game.on("brawl.respawn", spawn)
game.on("join", function(player)
  player.group = math.random(3)
  player.state.gun = gun
  spawn(player)
end)

game.on("input", function(player, input)
  local me = player.avatar
  if input.throw and me then
    room:spawn("shot", { owner = player, x = me.x, y = me.y, yaw = input.yaw })
  end
end)

game.on("touch", function(a, b)
  a.state[b] = room.tick
end)

game.on("hit", function(shot, target)
  room.state.last = { shot, target }
end)

game.on_packet("fire", function(player)
  local me = player.avatar
  local hit = me
    and room:raycast {
      from = me,
      dir = { x = math.cos(me.yaw), y = math.sin(me.yaw) },
      kind = "unit",
      ignore = me,
      as_seen_by = player,
    }
  local foe = hit and hit.entity
  if not foe then
    return
  end
  foe.hp = foe.hp - player.state.gun.damage
  table.insert(foe.foes, 1, player)
  if foe.hp <= 0 then
    player.score = player.score + 1
    room:broadcast("downed", { by = me })
    room:after(0.3, "brawl.respawn", foe.owner)
    foe:destroy()
  end
end)

game.bot(function(player)
  if math.random(9) == 1 then
    player:act("input", { move_y = math.random(-1, 1), yaw = #player:view() })
    player:act("fire")
  end
end)
