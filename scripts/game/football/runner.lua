-- How a footballer runs and kicks. Their own client runs this too, so a kick shows at once.
local GRIP = 12 -- how quickly they reach the speed that they want
local REST = 0.3 -- seconds between kicks

return function(self, input, dt, settings)
  local pace = self.speed / math.max(math.sqrt(input.move_x ^ 2 + input.move_y ^ 2), 1)
  local share = math.min(GRIP * dt, 1)
  self.vx = self.vx + (input.move_x * pace - self.vx) * share
  self.vy = self.vy + (input.move_y * pace - self.vy) * share
  self:slide(dt)

  self.rest = math.max(self.rest - dt, 0)
  local ball = input.kick and self.rest == 0 and self:near("ball", settings.reach)[1]
  if ball then
    ball:push {
      x = math.cos(self.yaw) * settings.kick - ball.vx,
      y = math.sin(self.yaw) * settings.kick - ball.vy,
    }
    self.rest = REST
    self:emit("football.kicked", ball.id)
  end
end
