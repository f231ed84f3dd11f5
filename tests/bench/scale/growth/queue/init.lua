--- Everyone queues for five against five, and again every two seconds once they are matched.
local queue, rating = require "lib.queue", require "lib.rating"
game.settings { size = 0 }
game.mode { title = "Queue", max_players = 1000 }
queue.define("ranked", { size = 5, window = 1000 })

game.on("join", function(player)
  player.profile.rating, room.state.done = rating.new(math.random(1000, 2000)), 0
end)

game.every(2, function()
  for _, player in ipairs(room:players()) do
    if not queue.waited(player) then
      queue.join(player, "ranked")
    end
  end
end)

game.on("queue.matched", function()
  room.state.done = room.state.done + 1
end)
