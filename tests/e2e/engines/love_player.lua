-- luacheck: std luajit+love, ignore 122
-- Appended to the example's main.lua, this plays it through LÖVE's callbacks and prints each step.
local held = {}
love.keyboard.isDown = function(key)
  return held[key] or false
end
love.errorhandler = function(problem)
  print(debug.traceback(problem))
  os.exit(1)
end

local function wait_for(condition)
  repeat
    coroutine.yield()
  until condition()
end

local function logged(text)
  wait_for(function()
    local latest = require("panels").log[1]
    return latest and latest.text == text
  end)
  print(text)
end

local function color_at_center()
  local shot
  love.graphics.captureScreenshot(function(image)
    shot = image
  end)
  wait_for(function()
    return shot
  end)
  return ("%.1f %.1f %.1f"):format(shot:getPixel(shot:getWidth() / 2, shot:getHeight() / 2))
end

local play = coroutine.wrap(function()
  local own = require("client").instance
  wait_for(function()
    love.keypressed("1") -- does nothing until the lobby has been listed
    return own.snapshot
  end)
  held.d = true
  wait_for(function()
    return select(2, own:me()).x > 3
  end)
  print("walked, drawn in " .. color_at_center())

  love.mousepressed(0, 0, 1)
  logged("LÖVE waved")
  love.keypressed("return")
  love.textinput("héé")
  love.keypressed("backspace")
  love.keypressed("return")
  logged("LÖVE: hé")

  local epoch, avatar = own.epoch, own:me().avatar
  own.peer:disconnect()
  wait_for(function()
    return own.snapshot and own.epoch ~= epoch
  end)
  print("resumed " .. tostring(own:me().avatar == avatar))

  local first_room = own.room
  own:send("descend")
  wait_for(function()
    return own.snapshot and own.room ~= first_room
  end)
  print("travelled")
  love.event.quit()
  wait_for(function() end)
end)

local Client = require "client"
local update = Client.update
function Client.update(self, dt)
  Client.instance = self
  update(self, dt)
  play()
end
