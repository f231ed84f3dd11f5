---@param config table
function love.conf(config)
  config.version = "11.3"
  config.window.title = "Moontick"
  config.window.width, config.window.height = 1024, 680
  config.window.resizable = true
  config.modules.audio, config.modules.sound = false, false
  config.modules.joystick, config.modules.physics = false, false
end
