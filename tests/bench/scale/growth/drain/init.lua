--- Fills a table and empties it again, five times a second.
local settings = game.settings { size = 1000 }
game.mode { title = "Drain" }

game.every(0.2, function()
  local jobs = {}
  for index = 1, settings.size do
    jobs["job" .. index] = index
  end
  while next(jobs) do
    jobs[next(jobs)] = nil
  end
  room.state.done = (room.state.done or 0) + settings.size
end)
