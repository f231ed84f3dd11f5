-- A platformer, seen from the side: take the coins, mind the spikes, and reach the flag.
-- While `moontick run` is going, every save changes the live match. Try drawing in level.lua first.
local level = require "level"

-- Each setting also gets a slider in the console. jumper.lua reads the first three.
local settings = game.settings {
  speed = { default = 9, min = 1, max = 30, doc = "How fast a hero runs" },
  jump = { default = 19, min = 1, max = 50, doc = "The upward speed of a jump" },
  gravity = { default = 50, min = 1, max = 200, doc = "How quickly a hero falls" },
  prize = { default = 10, min = 1, max = 100, whole = true, doc = "Points for reaching the flag" },
}

-- `up = "y"` makes the game side-on. With `aim = false`, a hero faces the way that it runs.
game.mode {
  title = "$TITLE",
  up = "y",
  tick_rate = 60,
  max_players = 8,
  look = { about = "Reach the flag.", help = { "Hold jump to go higher." }, aim = false, span = 18 },
}

game.map("level", {
  bounds = { min = { x = 0, y = 0 }, max = { x = level.width, y = level.height + 4 } },
  walls = level.walls,
  look = { ground = "#27406b", wall = "#5d9c59", grid = false },
})

-- Heroes -----------------------------------------------------------------------------------------

game.input_fields { jump = { type = "bool", bind = "space", label = "Jump" } }
game.player_fields { score = { type = "u32", show = "score" } }

game.sound("jump", { synth = { wave = "square", hz = { 260, 620 }, seconds = 0.1, volume = 0.4 } })
game.sound("coin", { synth = { wave = "triangle", notes = "B5 E6 -", seconds = 0.06 } })
game.sound("ouch", { synth = { wave = "sawtooth", hz = { 300, 60 }, seconds = 0.3 } })
game.sound("flag", { synth = { wave = "triangle", notes = "C5 E5 G5 C6 - -", seconds = 0.09 } })

-- jumper.lua moves a hero. A `predicted` field is one that it may write.
game.mover("jumper", { module = "jumper" })
game.entity("hero", {
  mover = "jumper",
  radius = 0.45,
  fields = { grace = { type = "float", min = 0, predicted = true, visible = "owner" } },
  look = {
    shape = "runner",
    label = "owner.name",
    emits = { ["hero.jumped"] = { effect = "sound", sound = "jump" } },
  },
})

---@param hero Entity
local function back_to_start(hero)
  hero:teleport(level.start)
  hero.vx, hero.vy = 0, 0
end

game.on("join", function(player)
  player.avatar = room:spawn("hero", level.start)
end)

-- Things to touch --------------------------------------------------------------------------------

-- A trigger stops nobody, and raises `touch`.
game.entity("coin", { body = "trigger", radius = 0.3, look = { shape = "gem", color = "gold" } })
game.entity("spikes", { body = "trigger", radius = 0.4, look = { shape = "star", color = "red" } })
game.entity("flag", { body = "trigger", radius = 1, look = { shape = "flag", color = "white" } })

local function lay_out()
  for _, old in ipairs(room:entities { "coin", "spikes", "flag" }) do
    old:destroy()
  end
  for _, thing in ipairs(level.things) do
    room:spawn(thing.kind, { x = thing.x, y = thing.y })
  end
end

game.on("start", lay_out)
game.on("reload", lay_out) -- so that a save of level.lua shows at once

game.on("touch", function(hero, thing)
  local player = hero.owner
  if not player or hero.kind ~= "hero" then
    return
  end
  if thing.kind == "coin" then
    thing:destroy()
    player.score = player.score + 1
    player:play("coin")
  elseif thing.kind == "spikes" then
    back_to_start(hero)
    player:play("ouch")
  elseif thing.kind == "flag" then
    player.score = player.score + settings.prize
    player:play("flag")
    back_to_start(hero)
    lay_out() -- the coins come back
  end
end)

-- A bot runs to the right, and jumps at a wall or before a drop. Now and then it stops to think.
game.bot(function(player)
  local hero = assert(player.avatar)
  local ahead = { x = hero.x + 0.6, y = hero.y }
  local wall = room:raycast { from = hero, dir = { x = 1, y = 0 }, range = 2, entities = false }
  local floor = room:raycast { from = ahead, dir = { x = 0, y = -1 }, range = 1, entities = false }
  if hero.vy ~= 0 then
    player:act("input", { move_x = 1, jump = hero.vy > 0 })
  elseif math.random() < 0.3 then
    player:act("input", {})
  else
    player:act("input", { move_x = 1, jump = wall ~= nil or floor == nil })
  end
end)
