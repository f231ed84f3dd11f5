--- Matchmaking. Parties wait in a room's queue until it finds them even teams, or seats in a match
--- that is running, and then travel there.
---
--- Rules:  queue_rating(player, name), can_backfill()
--- Events: queue.joined(players, name), queue.left(players, name, reason), queue.matched(teams, name),
---         and where the match is played, queue.ready(name)
local match = require "lib.queue.match"
local options = require "lib.options"
local others = require "lib.queue.others"
local party = require "lib.party"
local rating = require "lib.rating"
local search = require "lib.queue.search"

local queue = {}

--- In the match's room: the number of the player's team, or nil.
---@type fun(player: Player): integer?
queue.team = match.team

--- In the match's room: the players of each team.
---@type fun(): Player[][]
queue.teams = match.teams

--- In the match's room: whether everyone has arrived.
---@type fun(): boolean
queue.ready = match.ready

---@class QueueOptions
---@field teams? integer
---@field size? integer players in a team
---@field window? number the difference in rating that a party accepts at first
---@field widen? number what that grows by in each second
---@field widest? number
---@field bots_after? number seconds until bots take the seats that are left; never, without it
---@field backfill? boolean whether people may take free seats, and bots' seats, in a running match
---@field across_rooms? boolean whether parties meet those who wait in other rooms
---@field mode? string where matches are played; without it, only `queue.matched` tells of them
---@field settings? table of those rooms

---@class Line
---@field tickets Ticket[] those that have waited longest first
---@field by_rating Ticket[] as of the start of this pass, with those of other rooms
---@field next integer the ticket whose turn it is
---@field last integer the last that has a turn in this pass
---@field began number when this pass did
---@field offers table<string, Offer|{ ends: number }> by room
---@field others Others

---@type table<string, QueueOptions>
local queues = {}

local PASS_SECONDS = 0.5
local STEPS_PER_TICK, STEPS_PER_TRAVELLER = 5000, 25
local MOST_FAILURES = 3

local LINES = "queue.lines" -- in the room's state, by name
local TICKET = "queue.ticket" -- in a player's state, until they have left

game.player_fields { queued = { type = "string", optional = true } }

--- How good is this player?
---@param player Player
---@param _name string the queue's
---@return number
function game.rules.queue_rating(player, _name)
  return rating.of(player).rating
end

---@param name string
---@return Line
local function line_of(name)
  local lines = room.state[LINES] or {}
  room.state[LINES] = lines
  lines[name] = lines[name]
    or {
      tickets = {},
      by_rating = {},
      next = 1,
      last = 0,
      began = 0,
      offers = {},
      others = others.new(),
    }
  return lines[name]
end

---@param ticket Ticket
local function wait_in_line(ticket)
  table.insert(line_of(ticket.queue).tickets, ticket)
  for _, player in ipairs(ticket.players) do
    player.state[TICKET], player.queued = ticket, ticket.queue
  end
end

---@param ticket Ticket
local function forget(ticket)
  ticket.gone = true
  for _, player in ipairs(ticket.players) do
    if player.valid then
      player.state[TICKET], player.queued = nil, nil
    end
  end
end

--- Takes the player's party out of its queue. Once it has been matched, it is too late.
---@param player Player
---@param reason? string for `queue.left`
function queue.leave(player, reason)
  options.need_player(player, "queue.leave")
  local ticket = player.state[TICKET]
  if ticket and not ticket.gone then
    forget(ticket)
    game.emit("queue.left", ticket.players, ticket.queue, reason or "left")
  end
end

--- Puts a leader and their party in a queue, in place of any other.
---@param player Player
---@param name string
---@return boolean done
---@return string? refusal
function queue.join(player, name)
  options.need_player(player, "queue.join")
  local shape = queues[name] or error(options.unknown("queue", name, queues), 2)
  local players, total = party.members(player), 0
  if players[1] ~= player then
    return false, "Only the party's leader can queue."
  elseif #players > shape.size then
    return false, ("The party is too large for teams of %d."):format(shape.size)
  elseif player.is_bot and shape.mode then
    return false, "Bots can't travel alone."
  elseif player.queued == name then
    return true
  end
  for _, member in ipairs(players) do
    if member.travelling or not member.connected then
      return false, ("%s is away."):format(member.name)
    end
    total = total + game.rules.queue_rating(member, name)
  end
  queue.leave(player)
  local ticket = { queue = name, players = players, rating = total / #players, since = room.time }
  ticket.leader = player.id
  wait_in_line(ticket --[[@as Ticket]])
  game.emit("queue.joined", players, name)
  return true
end

--- For how many seconds the player has been in a queue, or nil.
---@param player Player
---@return number?
function queue.waited(player)
  options.need_player(player, "queue.waited")
  local ticket = player.state[TICKET]
  return ticket and room.time - ticket.since
end

--- How many players are waiting.
---@param name string
---@return integer
function queue.count(name)
  if not queues[name] then
    error(options.unknown("queue", name, queues), 2)
  end
  local count, line = 0, (room.state[LINES] or {})[name]
  for _, ticket in ipairs(line and line.tickets or {}) do
    count = count + (ticket.gone and 0 or #ticket.players)
  end
  return count
end

--- Sends the teams to a new match, or to the room that offered their seats.
---@param name string
---@param sides { tickets: Ticket[] }[]
---@param meter Meter
---@param running? string
local function send(name, sides, meter, running)
  local shape, teams, travellers, seats, calls = queues[name], {}, {}, {}, {}
  for index = 1, shape.teams do
    teams[index] = {}
    for _, ticket in ipairs(sides[index] and sides[index].tickets or {}) do
      ticket.gone = true
      if ticket.elsewhere then
        calls[#calls + 1] = { leader = ticket.leader, size = #ticket.players, team = index }
      end
      for _, player in ipairs(ticket.elsewhere and {} or ticket.players) do
        table.insert(teams[index], player)
        travellers[#travellers + 1], seats[#seats + 1] = player, index
      end
      if not shape.mode then
        forget(ticket)
      end
    end
  end
  meter.steps = meter.steps + STEPS_PER_TRAVELLER * #travellers
  if shape.mode then
    local seating = { name = name, teams = shape.teams, size = shape.size, seats = seats }
    seating.bots, seating.backfill = shape.bots_after ~= nil, shape.backfill == true
    seating.mode, seating.calls = shape.mode, calls
    local where = running and { room = running }
      or { mode = shape.mode, private = true, settings = shape.settings }
    where.data = { queue = seating }
    room:travel(travellers, where)
  end
  game.emit("queue.matched", teams, name)
end

--- Sends the teams at once, or when other rooms have agreed.
---@param name string
---@param sides { tickets: Ticket[] }[]
---@param meter Meter
---@param running? string
local function settle(name, sides, meter, running)
  local claimed = queues[name].across_rooms and others.claim(line_of(name).others, sides, running)
  if claimed and claimed > 0 then
    meter.steps = meter.steps + STEPS_PER_TRAVELLER * claimed
  else
    send(name, sides, meter, running)
  end
end

--- Gives the ticket seats in a running match, on the team that has the most of them free.
---@param ticket Ticket
---@param line Line
---@param meter Meter
---@return boolean sent
local function backfill(ticket, line, meter)
  for id, offer in pairs(line.offers) do
    local team = 1
    for index, free in ipairs(offer.free) do
      team = free > offer.free[team] and index or team
    end
    meter.steps = meter.steps + #offer.free
    local fits = offer.free[team] >= #ticket.players and #offer.free == queues[ticket.queue].teams
    if fits and math.abs(offer.rating - ticket.rating) <= ticket.window then
      offer.free[team] = offer.free[team] - #ticket.players
      settle(ticket.queue, { [team] = { tickets = { ticket } } }, meter, id)
      return true
    end
  end
  return false
end

--- Takes in what a match offers, whom it calls, or who waits or is claimed in a room.
---@param name string
---@param message Offer|{ calls: Call[]?, waiting: Notice[]?, claims: Claim[]?, ends: number? }
---@param from string
local function hear(name, message, from)
  local line = line_of(name)
  if message.free then
    message.ends, line.offers[from] = room.time + 1.5 * match.OFFER_SECONDS, message
  elseif message.waiting and queues[name].across_rooms then
    others.hear_waiting(line.others, message.waiting, from)
  end
  for _, claim in ipairs(message.claims or {}) do
    local plan = others.hear_claim(line.others, claim, from)
    if plan then
      send(name, plan.sides, { steps = 0 }, plan.running)
    end
  end
  for _, call in ipairs(message.calls or {}) do
    local leader = room:player(call.leader)
    local ticket = leader and leader.state[TICKET]
    if ticket and not ticket.gone and ticket.queue == name and #ticket.players == call.size then
      send(name, { [call.team] = { tickets = { ticket } } }, { steps = 0 }, from)
    end
  end
end

--- Declares a queue, or changes the given options of it.
---@param name string
---@param given? QueueOptions
function queue.define(name, given)
  if type(name) ~= "string" then
    error('a queue needs a name, as in queue.define("ranked", { size = 3 })', 2)
  end
  local is_new = not queues[name]
  queues[name] = queues[name]
    or { teams = 2, size = 1, window = 100, widen = 20, widest = math.huge }
  local shape = options.apply(queues[name], given, {
    teams = "number",
    size = "number",
    window = "number",
    widen = "number",
    widest = "number",
    bots_after = "number",
    backfill = "boolean",
    across_rooms = "boolean",
    mode = "string",
    settings = "table",
  })
  shape.teams, shape.size = math.tointeger(shape.teams) or 0, math.tointeger(shape.size) or 0
  if shape.teams < 1 or shape.size < 1 then
    error("teams and size must be whole numbers, 1 or more", 2)
  elseif math.min(shape.window, shape.widen, shape.widest, shape.bots_after or 0) < 0 then
    error("window, widen, widest and bots_after must be 0 or more", 2)
  elseif (shape.backfill or shape.across_rooms) and not shape.mode then
    error("backfill and across_rooms need the mode in which matches are played", 2)
  end
  game.declared("queue", name, given)
  if is_new then
    game.on_topic(match.topic(name), function(message, from)
      if message.mode == shape.mode then -- another game may have a queue of this name
        hear(name, message, from)
      end
    end)
  end
end

---@param name string
---@param line Line
local function begin_pass(name, line)
  local shape, waiting = queues[name], {} -- an edit may have removed the queue
  for _, ticket in ipairs(line.tickets) do
    if not ticket.gone and (not shape or #ticket.players > shape.size) then
      queue.leave(ticket.players[1], "the queue has changed")
    elseif not ticket.gone and shape then
      waiting[#waiting + 1] = ticket
    end
  end
  table.sort(waiting, function(a, b)
    return a.since < b.since
  end)
  line.tickets, line.next, line.last, line.began = waiting, 1, #waiting, room.time
  local across = shape and shape.across_rooms
  line.by_rating = across and waiting[1] and others.tickets(line.others) or {}
  table.move(waiting, 1, #waiting, #line.by_rating + 1, line.by_rating)
  others.forget_old(line.others)
  others.mark_claimed(line.others, line.by_rating)
  if across then
    others.tell(line.others, name, shape.mode, waiting)
  end
  table.sort(line.by_rating, function(a, b)
    return a.rating < b.rating
  end)
  for index, ticket in ipairs(line.by_rating) do
    ticket.index = index
    ticket.window = math.min(shape.window + shape.widen * (room.time - ticket.since), shape.widest)
  end
  for id, offer in pairs(line.offers) do
    line.offers[id] = offer.ends > room.time and offer or nil
  end
end

--- Gives each ticket its turn, as far as one tick's steps go.
---@param name string
---@param line Line
local function continue_pass(name, line)
  local shape, meter = queues[name], { steps = 0 }
  local fills = shape and shape.mode and (line.others.is_heard or not shape.across_rooms)
  while line.next <= line.last and meter.steps < STEPS_PER_TICK do
    local ticket = line.tickets[line.next]
    line.next, meter.steps = line.next + 1, meter.steps + 1
    local waits = shape and search.is_free(ticket) and #ticket.players <= shape.size
    if waits and not (fills and backfill(ticket, line, meter)) then
      local with_bots = room.time - ticket.since >= (shape.bots_after or math.huge)
      local sides = search.around(ticket, line.by_rating, shape, with_bots, meter)
      if sides then
        settle(name, sides, meter)
      end
    end
  end
  if shape and shape.mode then
    others.send_claims(line.others, name, shape.mode)
  end
end

game.on("tick", function()
  for name, line in pairs(room.state[LINES] or {}) do
    if line.next <= line.last then
      continue_pass(name, line)
    elseif room.time >= line.began + PASS_SECONDS then
      begin_pass(name, line)
    end
  end
end, { id = "queue.search" })

-- A party whose match fell through keeps its place in the line.
game.on("travel_failed", function(players, reason)
  for _, player in ipairs(players) do
    local old = player.state[TICKET]
    if old and old.gone then
      local members = party.members(player)
      local whole = #members == #old.players
      for index, member in ipairs(members) do
        whole = whole and member == old.players[index] and member.connected
      end
      local failures = (old.failures or 0) + 1
      forget(old)
      if whole and failures < MOST_FAILURES then
        local ticket =
          { queue = old.queue, players = members, rating = old.rating, since = old.since }
        ticket.leader, ticket.failures = old.leader, failures
        wait_in_line(ticket --[[@as Ticket]])
      else
        log.warn(("%s left the queue %s: %s"):format(player.name, old.queue, reason))
        game.emit("queue.left", members, old.queue, reason)
      end
    end
  end
end, { id = "queue.return" })

game.on("party.changed", function(players)
  for _, player in ipairs(players) do
    queue.leave(player, "the party has changed")
  end
end, { id = "queue.on_party" })

for _, event in ipairs { "leave", "disconnect" } do
  game.on(event, function(player)
    queue.leave(player, player.name .. " is away")
  end, { id = "queue.on_" .. event })
end

return queue
