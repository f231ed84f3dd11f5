-- How a hero moves, one tick at a time. The player's browser runs this too, so a key is felt at once.
local GRIP = 14 -- how quickly a hero reaches the speed that its player wants
local GRACE = 0.1 -- the seconds for which it can still jump after running off a ledge

---@type MoverStep
return function(self, input, dt, settings)
  self.vx = self.vx + (input.move_x * settings.speed - self.vx) * math.min(GRIP * dt, 1)

  -- Letting go of the key on the way up cuts a jump short.
  local is_cut_short = self.vy > 0 and not input.jump
  self.vy = self.vy - settings.gravity * dt * (is_cut_short and 2 or 1)

  self.grace = self.grounded and GRACE or self.grace - dt
  if input:pressed("jump") and self.grace > 0 then
    self.vy, self.grace = settings.jump, 0
    self:emit("hero.jumped")
  end

  self:slide(dt) -- moves by vx and vy, and stops at walls
end
