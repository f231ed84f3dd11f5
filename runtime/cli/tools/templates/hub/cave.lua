-- A cave: one party's run. Gems count once they are carried to the portal, and the ghosts keep coming.
local bots = require "lib.bots"
local vec = require "lib.vec"

local settings = game.settings {} -- those that init.lua declares

game.map("cave", {
  bounds = { min = { x = -20, y = -12 }, max = { x = 20, y = 12 } },
  look = { ground = "#241d33" },
})
game.entity("gem", { body = "trigger", radius = 0.4, look = { shape = "gem", color = "cyan" } })

-- The `seek` mover heads for its target. With a mass, ghosts push each other apart.
game.entity("ghost", {
  mover = "seek",
  speed = settings.ghost_speed,
  mass = 1,
  lifetime = 30,
  look = { color = "white", opacity = 0.6, glow = 1 },
})
game.player_fields { carried = { type = "u16", show = "hud", label = "Carrying" } }

game.on("start", function()
  room.joinable = false
  room:spawn("portal", { x = -17 })
  for _ = 1, settings.gems do
    room:spawn("gem", { x = math.random(-12, 19), y = math.random(-11, 11) })
  end
end)

game.every(settings.ghost_time, function()
  local players = room:players()
  if #players > 0 then
    local ghost = room:spawn("ghost", { x = math.random(-19, 19), y = 11 })
    ghost.target = players[math.random(#players)].avatar
  end
end)

-- `from` says which room they came from. A state table is for what the page needn't see.
game.on("join", function(player, _, from)
  player.state.from = from
end)

---@param player Player
---@param news string
local function go_home(player, news)
  player.carried = 0
  local from = player.state.from
  if from and not player.is_bot then
    -- If their camp has closed meanwhile, `mode` finds another. Its `join` gets the data.
    room:travel(player, { room = from.room, mode = from.mode, data = { news = news } })
  end
end

game.on("touch", function(hero, thing)
  local player = hero.owner
  if not player or hero.kind ~= "hero" or player.travelling then
    return
  elseif thing.kind == "gem" then
    thing:destroy()
    player.carried = player.carried + 1
    player:play("gem")
  elseif thing.kind == "ghost" then
    go_home(player, "A ghost caught you, and took what you carried")
  elseif thing.kind == "portal" then
    player.profile.gems = player.profile.gems + player.carried
    go_home(player, ("Gems brought home: %d"):format(player.carried))
  end
end)

-- A bot in the party draws ghosts away, by running round the cave.
bots.think(0.5, function(player)
  local way = vec.sub(vec.around(vec.new(), room.time / 2 + player.id, 9), assert(player.avatar))
  player:act("input", { move_x = way.x, move_y = way.y })
end)
