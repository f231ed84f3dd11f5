--- Gives each player a profile of about so many kilobytes, and never touches it again.
local settings = game.settings { kilobytes = 3 }
game.mode { title = "Hoard", max_players = 32 }
game.entity("hero", { mover = "walk", speed = 6 })

local ITEM_BYTES = 36

game.on("join", function(player)
  player.avatar = room:spawn("hero")
  player.profile.bag = {}
  for uid = 1, settings.kilobytes * 1024 // ITEM_BYTES do
    player.profile.bag[uid] = { name = "iron sword", level = uid % 50, uid = uid }
  end
end)
