--- So many guards, each with a task that sleeps, and then waits for an event of its own.
local settings = game.settings { size = 1000 }
game.mode { title = "Tasks" }
game.entity("guard", {})

game.task("patrol", function(guard)
  room:after(0.5 + math.random(), "guard.called", guard)
  wait(0.25)
  wait_for("guard.called", { match = guard })
  room.state.done = room.state.done + 1
  room:run("replace", guard)
end)

local function post_guard()
  local guard = room:spawn("guard", { x = math.random(1000), y = math.random(1000) })
  guard:run("patrol", guard)
end

game.task("replace", function(guard)
  wait()
  guard:destroy()
  post_guard()
end)

game.on("start", function()
  room.state.done = 0
  for _ = 1, settings.size do
    post_guard()
  end
end)
