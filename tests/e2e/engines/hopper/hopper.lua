local faults = {}

function faults.error()
  error("as asked")
end

function faults.loop()
  while true do
    pcall(faults.error)
  end
end

function faults.recursion()
  return string.gsub("a", "a", faults.recursion)
end

return function(self, input, dt)
  self.vx = input.move_x * 8
  self.vy = self.vy - 40 * dt
  if self.grounded then
    self.jumps = 2
  end
  if input:pressed("jump") and self.jumps > 0 then
    self.vy, self.jumps = 14, self.jumps - 1
    self:emit("hero.jumped", "hop", self.jumps)
  end
  self:slide(dt)
  if faults[input.fault] then
    faults[input.fault]()
  end
end
