-- How a climber moves. Its player's client runs this too, so a key is felt at once.
local GRIP, AIR_GRIP = 110, 55 -- how fast it gains and loses speed
local FASTEST_FALL, WALL_SLIDE = 32, 5
local SHORT_HOP = 1.9 -- gravity is this much stronger on the way up, once jump is let go
local EARLY_PRESS = 0.1 -- seconds for which a jump waits for something to jump from
local WALL_KICK, REACH = 11, 0.55
local DASH_SECONDS = 0.16

---@param self Mover
---@param side number -1 for the left, 1 for the right
---@return boolean
local function at_wall(self, side)
  return self:raycast({ x = side }, REACH) ~= nil
end

---@type MoverStep
return function(self, input, dt, settings)
  local was_grounded = self.grounded
  local wall = at_wall(self, 1) and 1 or at_wall(self, -1) and -1 or 0
  if was_grounded then
    self.grace, self.air_jumps, self.can_dash = settings.grace, settings.air_jumps, true
  end

  -- Run, and fall. Leaning on a wall slows the fall.
  local grip = (was_grounded and GRIP or AIR_GRIP) * dt
  self.vx = self.vx + math.max(-grip, math.min(input.move_x * settings.speed - self.vx, grip))
  local gravity = settings.gravity * (self.vy > 0 and not input.jump and SHORT_HOP or 1)
  self.vy =
    math.max(self.vy - gravity * dt, wall * input.move_x > 0 and -WALL_SLIDE or -FASTEST_FALL)

  -- Jump: from a ledge, even just after leaving it; else off a wall; else in mid-air.
  self.wants_jump = input:pressed("jump") and EARLY_PRESS or self.wants_jump - dt
  if self.wants_jump > 0 and (self.grace > 0 or wall ~= 0 or self.air_jumps > 0) then
    if self.grace > 0 then
      self:emit("climb.jumped")
    elseif wall ~= 0 then
      self.vx, self.can_dash = -wall * WALL_KICK, true
      self:emit("climb.kicked")
    else
      self.air_jumps = self.air_jumps - 1
      self:emit("climb.flipped")
    end
    self.vy, self.grace, self.wants_jump, self.dash = settings.jump, 0, 0, 0
  end
  self.grace = self.grace - dt

  -- Dash: straight ahead, once between two footholds.
  if input.move_x ~= 0 and self.dash == 0 then
    self.yaw = input.move_x > 0 and 0 or math.pi
  end
  if input:pressed("dash") and self.can_dash and self.dash == 0 then
    self.dash, self.can_dash = DASH_SECONDS, false
    self:emit("climb.dashed")
  end
  if self.dash > 0 then
    self.dash = self.dash - dt
    self.vx, self.vy = math.cos(self.yaw) * (self.dash > 0 and settings.dash or settings.speed), 0
  end

  self:slide(dt)
  if self.grounded and not was_grounded then
    self:emit("climb.landed")
  end
end
