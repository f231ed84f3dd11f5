--- How lib.queue makes teams of tickets. It touches no room, and counts its steps so that the caller
--- can spread a long queue over several ticks.
local search = {}

---@class Ticket a party that waits
---@field queue string
---@field players Player[]
---@field leader integer the id of the first
---@field elsewhere? boolean it waits in another room
---@field is_told? boolean other rooms know of it
---@field rating number their average
---@field since number
---@field window number how far from its rating it accepts others, in this pass
---@field index integer its place by rating, in this pass
---@field gone? boolean matched or withdrawn
---@field claimed? boolean for a match that rooms have yet to agree on, or to call it to
---@field failures? integer of its travels

---@class Side
---@field tickets Ticket[]
---@field size integer players
---@field total number of their ratings

---@alias Pool Ticket[][] by party size, and then from the nearest in rating
---@alias Meter { steps: integer }

local STEPS_PER_SEAT = 20 -- in one try at packing, which is otherwise exponential in the teams

---@param count integer
---@return Side[]
local function new_sides(count)
  local sides = {}
  for index = 1, count do
    sides[index] = { tickets = {}, size = 0, total = 0 }
  end
  return sides
end

---@param side Side
---@param ticket Ticket
local function seat(side, ticket)
  side.tickets[#side.tickets + 1] = ticket
  side.size, side.total = side.size + #ticket.players, side.total + ticket.rating * #ticket.players
end

--- Fills every seat exactly, with the anchor on the first team.
---@param anchor Ticket
---@param pool Pool
---@param shape QueueOptions
---@param meter Meter
---@return Side[]?
local function pack(anchor, pool, shape, meter)
  local sides, used = new_sides(shape.teams), {}
  local last_step = meter.steps + STEPS_PER_SEAT * shape.teams * shape.size
  local function fill(team, free, largest)
    if free == 0 then
      return team == shape.teams or fill(team + 1, shape.size, shape.size)
    end
    for size = math.min(free, largest), 1, -1 do
      local taken = used[size] or 0
      meter.steps = meter.steps + 1
      if taken < #pool[size] and meter.steps < last_step then
        used[size] = taken + 1
        if fill(team, free - size, size) then
          seat(sides[team], pool[size][taken + 1])
          return true
        end
        used[size] = taken
      end
    end
    return false
  end
  seat(sides[1], anchor)
  return fill(1, shape.size - #anchor.players, shape.size) and sides or nil
end

--- Leaves seats for bots: each party goes to the emptiest team, if it fits there.
---@param anchor Ticket
---@param pool Pool
---@param shape QueueOptions
---@return Side[]
local function spread(anchor, pool, shape)
  local sides = new_sides(shape.teams)
  seat(sides[1], anchor)
  for size = shape.size, 1, -1 do
    for _, ticket in ipairs(pool[size]) do
      local emptiest = sides[1]
      for _, side in ipairs(sides) do
        emptiest = side.size < emptiest.size and side or emptiest
      end
      if emptiest.size + size <= shape.size then
        seat(emptiest, ticket)
      end
    end
  end
  return sides
end

--- Makes the one swap of equal parties that brings two teams closest, if any helps.
---@param strong Side
---@param weak Side
---@param meter Meter
---@return boolean swapped
local function swap(strong, weak, meter)
  local gap = strong.total - weak.total
  local least, from, to, moved = gap - 1e-6, nil, nil, 0
  for i, a in ipairs(strong.tickets) do
    for j, b in ipairs(weak.tickets) do
      local points = (a.rating - b.rating) * #a.players
      if #a.players == #b.players and math.abs(gap - 2 * points) < least then
        least, from, to, moved = math.abs(gap - 2 * points), i, j, points
      end
    end
  end
  meter.steps = meter.steps + #strong.tickets * #weak.tickets
  if from and to then
    strong.tickets[from], weak.tickets[to] = weak.tickets[to], strong.tickets[from]
    strong.total, weak.total = strong.total - moved, weak.total + moved
  end
  return from ~= nil
end

---@param sides Side[]
---@param meter Meter
---@return Side[]
local function even_out(sides, meter)
  for _ = 1, #sides * sides[1].size do
    local strong, weak = sides[1], sides[1]
    for _, side in ipairs(sides) do
      strong = side.total > strong.total and side or strong
      weak = side.total < weak.total and side or weak
    end
    if not swap(strong, weak, meter) then
      break
    end
  end
  return sides
end

---@param ticket Ticket
---@return boolean
function search.is_free(ticket)
  return not ticket.gone and not ticket.claimed
end

--- Teams for the anchor, from those nearest in rating whose windows and its own take each other in.
---@param anchor Ticket
---@param by_rating Ticket[]
---@param shape QueueOptions
---@param with_bots boolean whether seats may stay empty
---@param meter Meter
---@return Side[]?
function search.around(anchor, by_rating, shape, with_bots, meter)
  local seats, gathered, pool = shape.teams * shape.size, #anchor.players, {}
  for size = 1, shape.size do
    pool[size] = {}
  end
  local below, above = anchor.index - 1, anchor.index + 1
  local sides = gathered == seats and pack(anchor, pool, shape, meter)
  while not sides do
    local down = by_rating[below] and anchor.rating - by_rating[below].rating or math.huge
    local up = by_rating[above] and by_rating[above].rating - anchor.rating or math.huge
    local other, distance = by_rating[down <= up and below or above], math.min(down, up)
    if not other or distance > anchor.window then
      return with_bots and even_out(spread(anchor, pool, shape), meter) or nil
    elseif down <= up then
      below = below - 1
    else
      above = above + 1
    end
    meter.steps = meter.steps + 1
    local size = #other.players
    local alike = pool[size] -- none, if an edit has made the teams too small for this party
    if alike and distance <= other.window and #alike * size < seats and search.is_free(other) then
      alike[#alike + 1], gathered = other, gathered + size
      sides = gathered >= seats and pack(anchor, pool, shape, meter)
    end
  end
  return even_out(sides, meter)
end

return search
