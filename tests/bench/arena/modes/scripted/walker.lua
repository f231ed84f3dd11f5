local sqrt = math.sqrt

---@type MoverStep
return function(self, input, dt)
  local x, y = input.move_x, input.move_y
  local length = sqrt(x * x + y * y)
  local pace = length > 1 and self.speed / length or self.speed
  self.vx, self.vy = x * pace, y * pace
  self:slide(dt)
end
