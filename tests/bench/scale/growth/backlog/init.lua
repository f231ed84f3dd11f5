--- So many jobs wait. In each tick a hundredth as many are added, each anywhere in the order, and
--- after each one the first is taken by a loop that stops there.
local settings = game.settings { size = 1000 }
game.mode { title = "Backlog" }

local function add()
  local state = room.state
  state.last = state.last + 1
  state.jobs[(room.tick + math.random(200)) * 1000000 + state.last] = true
end

local function take(wanted)
  for job in pairs(room.state.jobs) do
    room.state.jobs[job], room.state.done = nil, room.state.done + 1
    wanted = wanted - 1
    if wanted == 0 then
      break
    end
  end
end

game.on("start", function()
  room.state.jobs, room.state.last, room.state.done = {}, 0, 0
  for _ = 1, settings.size do
    add()
  end
end)

game.on("tick", function()
  for _ = 1, settings.size // 100 do
    add()
    take(1)
  end
end)
