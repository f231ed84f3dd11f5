-- A hub with runs. Players meet in the camp, go into a cave of their own for gems, and spend those on
-- boots. This file has what both places share; camp.lua and cave.lua have the rest.
-- While `moontick run` is going, every save changes the live match. Try `ghost_speed` first.

-- The camp opens each cave with `in_cave` set. Since it is `locked`, no player can choose it.
local settings = game.settings {
  in_cave = { default = false, locked = true, doc = "Whether this room is a cave" },
  speed = { default = 7, min = 1, max = 30, doc = "How fast a hero with no boots moves" },
  gems = { default = 20, min = 1, max = 200, whole = true, doc = "Gems in a cave" },
  ghost_speed = { default = 4, min = 0, max = 20, doc = "How fast a ghost flies" },
  ghost_time = { default = 4, min = 0.5, max = 60, doc = "Seconds between two ghosts" },
}

game.mode {
  title = "$TITLE",
  max_players = 16,
  look = {
    about = "Fetch gems from the cave, and spend them in the camp.",
    help = { "Carry gems home from the cave before a ghost gets you.", "The shop sells boots." },
    aim = false,
    span = 26,
  },
}

game.entity("hero", { mover = "walk", speed = settings.speed, look = { label = "owner.name" } })

-- A trigger stops nobody, and raises `touch`.
game.entity("portal", {
  body = "trigger",
  radius = 1.3,
  look = { shape = "ring", color = "violet", label = settings.in_cave and "Home" or "The cave" },
})

game.player_fields { gems = { type = "u32", show = "score" } }
game.sound("gem", { synth = { wave = "triangle", notes = "B5 E6 -", seconds = 0.06 } })
game.packet("news", {
  from = "server",
  fields = { text = "string" },
  look = { effect = "toast", text = "{text}" },
})

-- A profile is stored, and goes with its player from room to room. A new player's is empty.
game.on("join", function(player)
  player.profile.gems = player.profile.gems or 0
  player.profile.boots = player.profile.boots or 0
  player.avatar = room:spawn("hero", { x = math.random(-2, 2), y = math.random(-2, 2) })
end)

-- The page is never sent a profile, so copy out of it what should show.
game.on("tick", function()
  for _, player in ipairs(room:players()) do
    player.gems = player.profile.gems
    player.avatar.speed = settings.speed + player.profile.boots
  end
end)

game.on("travel_failed", function(players, reason)
  for _, player in ipairs(players) do
    player:send("news", { text = "The way is shut: " .. reason })
  end
end)

require(settings.in_cave and "cave" or "camp")
