-- luacheck: std luajit+love, ignore 122
-- The visit that visit.py describes, as main.lua beside the example's client. It takes no token.
local Client = require "client"

function love.load(arguments)
  io.stdout:setvbuf("line")
  local client = Client.new(arguments[1], "Ann")
  client.key = arguments[2]:match("^key=(.*)") -- a key may begin like an option
  local function wait_for(condition)
    while not condition() do
      client:update(0.002)
      love.timer.sleep(0.002)
    end
  end
  local function join()
    client:send("join_room", { mode = "hills" })
    wait_for(function()
      return client.map and client.snapshot
    end)
  end

  wait_for(function()
    return client.online
  end)
  join()
  print("heights " .. #client.map.heights.values)
  client:send("note", { text = "goodbye" })
  client:send("leave_room")
  wait_for(function()
    return not client.room
  end)

  join()
  print("kick " .. client.player)
  wait_for(function()
    return not client.peer
  end)
  print("closed " .. client.key)
  love.event.quit()
end
