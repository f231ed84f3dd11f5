--- Fills a table and empties it again, five times a second.
local settings = game.settings { keys = 1000 }
game.mode { title = "Drain" }

game.every(0.2, function()
  local jobs = {}
  for index = 1, settings.keys do
    jobs["job" .. index] = index
  end
  while next(jobs) do
    jobs[next(jobs)] = nil
  end
end, { id = "drain" })
