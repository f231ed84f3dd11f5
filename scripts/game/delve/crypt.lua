-- A run: two chambers of waves, and the lich. The fallen get up when a wave is beaten.
local respawn = require "lib.respawn"
local tiled = require "lib.tiled"
local vec = require "lib.vec"
require "combat"

local settings = game.settings {}
local WAVES = game.define("waves", {
  { { slime = 7 }, { slime = 6, bat = 6 } },
  { { skeleton = 4, bat = 3 }, { skeleton = 5, slime = 4, bat = 4 } },
})

tiled.load("crypt", "crypt.tmx", { look = { outside = "#15111f" } })
game.mode { look = { music = { when = "room.boss", value = "lich", default = "crypt" } } }
game.room_fields {
  goal = { type = "string", show = "hud", label = "Depth " .. settings.depth },
  banner = { type = "string", show = "banner" },
  boss = "entity",
}
local bars = { sprite = "gate", radius = 1.5 }
game.entity("gate", { blocks = true, shape = "box", size = { x = 1, y = 3, z = 1 }, look = bars })

function game.rules.respawn_delay()
  return nil
end

local function raise(kind, at)
  local monster = room:spawn(kind, { x = at.x, y = at.y })
  monster:run("hunt", monster)
  return monster
end

-- The chambers lie from west to east, and each has four graves.
game.task("wave", function(chamber, counts)
  for kind, count in pairs(counts) do
    for _ = 1, count do
      raise(kind, tiled.objects("grave")[4 * chamber - math.random(0, 3)])
      wait(0.3)
    end
  end
end)

game.task("approach", function(chamber)
  local area = tiled.objects("chamber")[chamber]
  room.goal, room.state.next = "Go east", vec.copy(area)
  local size = { x = area.width - 4, y = area.height, z = 2 }
  while not room:query({ center = room.state.next, box = size, kind = "hero" })[1] do
    wait(0.2)
  end
  room.state.camp, room.state.next = vec.new(area.x - area.width / 2 + 2, area.y), nil
end)

game.task("volley", function(lich, orbs, rings)
  for ring = 1, rings do
    lich:animate("cast")
    room:play("cast", { at = lich })
    for orb = 1, orbs do
      local way = vec.direction((orb + ring / 3) * 2 * math.pi / orbs)
      room:spawn("orb", { x = lich.x, y = lich.y, vx = way.x * 5, vy = way.y * 5 })
    end
    wait(0.6)
  end
end)

game.task("lich", function(lich)
  local full = lich.health
  room.goal = "The lich wakes"
  while lich.health > full * 2 / 3 do
    wait(2.5, "first phase")
    wait_task("volley", lich, 8, 1)
  end
  room.goal = "The lich calls the dead"
  wait_task("wave", 3, { skeleton = 3, bat = 3 })
  while lich.health > full / 3 do
    wait_task("volley", lich, 10, 2)
    wait(2.5, "second phase")
  end
  room.goal, lich.speed = "The lich rages", 3
  while true do
    wait_task("volley", lich, 12, 3)
    wait(2, "last phase")
  end
end)

game.task("delve", function()
  wait(1, "for the party to arrive")
  for _ = #room:players() + 1, settings.heroes do
    room:add_bot()
  end
  for chamber, waves in ipairs(WAVES) do
    wait_task("approach", chamber)
    for number, counts in ipairs(waves) do
      room.goal = ("Wave %d of %d"):format(number, #waves)
      wait_task("wave", chamber, counts)
      while room:entities({ "slime", "bat", "skeleton" })[1] do
        wait(0.5, "fight")
      end
      for _, player in ipairs(room:players()) do
        if not player.avatar then
          respawn.now(player)
        end
      end
    end
    room:entities("gate")[1]:destroy()
    room:play("fanfare")
  end
  wait_task("approach", 3)
  room.boss = raise("lich", tiled.object("throne"))
  room.boss:run("lich", room.boss)
  local its_death = { target = room.boss } ---@type table
  wait_for("health.died", { match = its_death })
  for _, monster in ipairs(room:entities { "slime", "bat", "skeleton", "orb" }) do
    monster:destroy()
  end
  for _, player in ipairs(room:players()) do
    player.profile.deepest = math.max(player.profile.deepest, settings.depth)
    if settings.depth == 1 then
      room:submit("fastest", player, room.time * 10 // 1 / 10)
    end
  end
  room:run("go home", "The lich is slain!")
end)

game.task("go home", function(banner)
  room.banner, room.goal = banner, "Back to town"
  log.info(("depth %d, after %.0f s: %s"):format(settings.depth, room.time, banner))
  wait(6)
  for _, player in ipairs(room:players()) do
    player:act("flee")
  end
end)

game.packet("flee", { label = "Back to town", rate = 1 })
game.on_packet("flee", function(player)
  if not player.is_bot then
    room:travel(player, { mode = "delve" })
  end
end, { id = "delve.flee" })

game.on("start", function()
  for _, gate in ipairs(tiled.objects("gate")) do
    room:spawn("gate", { x = gate.x, y = gate.y })
  end
  room.joinable = false -- even if the operator opened it, it must not pass for the town
  room.state.delve = room:run("delve")
end, { id = "delve.start" })

game.every(0.5, function()
  if room.time > 2 and not room:entities("hero")[1] and room:cancel(room.state.delve) then
    room:run("go home", "The party has fallen")
  end
end, { id = "delve.defeat" })
