--- lib.queue across rooms. Each room tells the others who waits in it, and any may make a match of
--- them all. It first publishes a claim to those parties. Every room hears the claims in the same
--- order, so all agree on which came first, and no party is in two matches.
local match = require "lib.queue.match"

local others = {}

---@class Others what a line knows of the same queue in other rooms
---@field rooms table<string, { waiting: Notice[], heard: number }>
---@field taken table<integer, number> when each leader was last claimed with success, by any room
---@field plans table<integer, Plan> by the number of this room's claim, until that is heard
---@field unsent Claim[]
---@field claims integer how many this room has made
---@field told string the leaders in this room's last list
---@field told_at number
---@field is_heard? boolean never in a custom room, whose messages go nowhere

---@alias Notice { players: integer[], rating: number, waited: number }
---@alias Claim { number: integer, leaders: integer[] }
---@alias Plan { sides: { tickets: Ticket[] }[], running: string?, made: number }

local REPEAT_SECONDS = 3 -- a room that has just opened has heard nothing yet
local FORGET_SECONDS = 2 * REPEAT_SECONDS
local CLAIM_SECONDS = 3 -- after that, its match has fallen through
local MOST_PLAYERS = 64 -- in one list
local MOST_ROOMS = 16

---@return Others
function others.new()
  return { rooms = {}, taken = {}, plans = {}, unsent = {}, claims = 0, told = "", told_at = 0 }
end

---@param sides { tickets: Ticket[] }[]
---@return Ticket[]
local function tickets_of(sides)
  local tickets = {}
  for _, side in pairs(sides) do
    table.move(side.tickets, 1, #side.tickets, #tickets + 1, tickets)
  end
  return tickets
end

---@param ticket Ticket
---@return Notice
local function notice_of(ticket)
  local ids = {}
  for place, player in ipairs(ticket.players) do
    ids[place] = player.id
  end
  return { players = ids, rating = ticket.rating, waited = room.time - ticket.since }
end

--- Publishes the tickets that have waited longest, if they have changed or it is time again.
---@param known Others
---@param name string
---@param mode string
---@param tickets Ticket[]
function others.tell(known, name, mode, tickets)
  local waiting, leaders, count = {}, {}, 0
  for index, ticket in ipairs(tickets) do
    count = count + #ticket.players
    if count > MOST_PLAYERS then
      break
    end
    leaders[index], waiting[index], ticket.is_told = ticket.leader, notice_of(ticket), true
  end
  local told = table.concat(leaders, " ")
  local is_due = count > 0 and known.is_heard and room.time >= known.told_at + REPEAT_SECONDS
  if told ~= known.told or is_due then
    known.told, known.told_at = told, room.time
    room:publish(match.topic(name), { mode = mode, waiting = waiting })
  end
end

---@param known Others
---@param waiting Notice[]
---@param from string
function others.hear_waiting(known, waiting, from)
  local count = 0
  for _ in pairs(known.rooms) do
    count = count + 1
  end
  if from == room.id then
    known.is_heard = true
  elseif known.rooms[from] or count < MOST_ROOMS then
    known.rooms[from] = waiting[1] and { waiting = waiting, heard = room.time }
  end
end

---@param known Others
function others.forget_old(known)
  for leader, time in pairs(known.taken) do
    known.taken[leader] = room.time < time + CLAIM_SECONDS and time or nil
  end
  for number, plan in pairs(known.plans) do
    known.plans[number] = room.time < plan.made + CLAIM_SECONDS and plan or nil
  end
  for id, other in pairs(known.rooms) do
    known.rooms[id] = room.time < other.heard + FORGET_SECONDS and other or nil
  end
end

--- Tickets for the parties of other rooms. Their `players` are ids.
---@param known Others
---@return Ticket[]
function others.tickets(known)
  local tickets = {}
  for _, other in pairs(known.is_heard and known.rooms or {}) do
    for _, notice in ipairs(other.waiting) do
      tickets[#tickets + 1] = {
        elsewhere = true,
        is_told = true,
        players = notice.players,
        leader = notice.players[1],
        rating = notice.rating,
        since = other.heard - notice.waited,
      }
    end
  end
  return tickets
end

--- Marks the tickets that some claim holds, or may yet.
---@param known Others
---@param tickets Ticket[]
function others.mark_claimed(known, tickets)
  local planned = {}
  for _, plan in pairs(known.plans) do
    for _, ticket in ipairs(tickets_of(plan.sides)) do
      planned[ticket.leader] = true
    end
  end
  for _, ticket in ipairs(tickets) do
    ticket.claimed = planned[ticket.leader] or known.taken[ticket.leader] and true
  end
end

--- Claims the parties, unless no other room knows of any of them.
---@param known Others
---@param sides { tickets: Ticket[] }[]
---@param running? string
---@return integer players how many it has claimed
function others.claim(known, sides, running)
  local tickets, leaders, players, is_told = tickets_of(sides), {}, 0, false
  for index, ticket in ipairs(tickets) do
    leaders[index], players = ticket.leader, players + #ticket.players
    is_told = is_told or ticket.is_told == true
  end
  if not (is_told and known.is_heard) then
    return 0
  end
  for _, ticket in ipairs(tickets) do
    ticket.claimed = true
  end
  known.claims = known.claims + 1
  known.plans[known.claims] = { sides = sides, running = running, made = room.time }
  table.insert(known.unsent, { number = known.claims, leaders = leaders })
  return players
end

---@param known Others
---@param name string
---@param mode string
function others.send_claims(known, name, mode)
  if known.unsent[1] then
    room:publish(match.topic(name), { mode = mode, claims = known.unsent })
    known.unsent = {}
  end
end

---@param known Others
---@param claim Claim
---@param from string
---@return Plan? plan if the claim is this room's, came first, and its parties still wait
function others.hear_claim(known, claim, from)
  local holds, plan = true, nil
  for _, leader in ipairs(claim.leaders) do
    holds = holds and room.time >= (known.taken[leader] or -math.huge) + CLAIM_SECONDS
  end
  for _, leader in ipairs(holds and claim.leaders or {}) do
    known.taken[leader] = room.time
  end
  if from == room.id then
    plan, known.plans[claim.number] = known.plans[claim.number], nil
  end
  for _, ticket in ipairs(plan and tickets_of(plan.sides) or {}) do
    holds = holds and not ticket.gone
  end
  return holds and plan or nil
end

return others
