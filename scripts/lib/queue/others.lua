--- lib.queue across rooms: tells other rooms who waits here, and makes tickets of those who wait there.
local match = require "lib.queue.match"
local search = require "lib.queue.search"

local others = {}

---@class Others what a line knows of the same queue in other rooms
---@field rooms table<string, { waiting: Notice[], heard: number }>
---@field called table<integer, number> when each leader was last given a seat by any room
---@field told string the leaders in this room's last message
---@field told_at number
---@field is_heard? boolean false in a custom room, whose messages go nowhere

---@alias Notice { players: integer[], rating: number, date: integer, waited: number }

local REPEAT_SECONDS = 3 -- a room that has just opened has heard nothing yet
local FORGET_SECONDS = 2 * REPEAT_SECONDS
local CALL_SECONDS = 2 -- how long a party waits for a call that another room is expected to make
local MOST_PLAYERS = 64 -- in one message
local MOST_ROOMS = 16

---@return Others
function others.new()
  return { rooms = {}, called = {}, told = "", told_at = 0 }
end

---@param ticket Ticket
---@return Notice
local function notice_of(ticket)
  local ids, waited = {}, room.time - ticket.since
  for place, player in ipairs(ticket.players) do
    ids[place] = player.id
  end
  return { players = ids, rating = ticket.rating, date = ticket.date, waited = waited }
end

--- Publishes the tickets that have waited longest, if they have changed or it is time again.
---@param known Others
---@param name string
---@param mode string
---@param tickets Ticket[]
function others.tell(known, name, mode, tickets)
  local waiting, leaders, count = {}, {}, 0
  for _, ticket in ipairs(tickets) do
    count = count + (ticket.gone and 0 or #ticket.players)
    if count > MOST_PLAYERS then
      break
    elseif not ticket.gone then
      leaders[#leaders + 1], waiting[#waiting + 1] = ticket.leader, notice_of(ticket)
    end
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
function others.hear(known, waiting, from)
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

--- Puts those of other rooms' parties that are still free among this room's. Their `players` are ids.
---@param known Others
---@param tickets Ticket[]
function others.add_tickets(known, tickets)
  for leader, time in pairs(known.called) do
    known.called[leader] = room.time < time + REPEAT_SECONDS and time or nil
  end
  local own = #tickets
  for id, other in pairs(known.rooms) do
    known.rooms[id] = room.time < other.heard + FORGET_SECONDS and other or nil
    for _, notice in ipairs(known.is_heard and own > 0 and other.waiting or {}) do
      if not known.called[notice.players[1]] then
        ---@diagnostic disable-next-line: missing-fields -- the search fills in the rest
        tickets[#tickets + 1] = {
          elsewhere = id,
          players = notice.players,
          leader = notice.players[1],
          rating = notice.rating,
          date = notice.date,
          since = other.heard - notice.waited,
        }
      end
    end
  end
  if #tickets > own then
    table.sort(tickets, search.came_first)
  end
end

--- Keeps the parties for the room that should be making this match. That room may see things
--- otherwise, so one that has waited in vain is free for a while.
---@param sides Side[]
function others.expect_call(sides)
  for _, side in ipairs(sides) do
    for _, ticket in ipairs(side.tickets) do
      if room.time >= (ticket.patient_until or -math.huge) + CALL_SECONDS then
        ticket.patient_until = room.time + CALL_SECONDS
      end
      ticket.promised = room.time < ticket.patient_until
    end
  end
end

return others
