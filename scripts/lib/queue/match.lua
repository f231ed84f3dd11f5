--- lib.queue in the room where a match is played: who is on which team, bots in the empty seats, and
--- offering those seats to the queue.
local match = {}

---@class Seating what travels with the players, as `data.queue`
---@field name string
---@field mode string
---@field teams integer
---@field size integer
---@field bots boolean
---@field backfill boolean
---@field seats integer[] each traveller's team
---@field calls Call[] the parties that were matched with them, and wait in other rooms

---@alias Call { leader: integer, size: integer, team: integer }

---@class Offer
---@field mode string
---@field free integer[] seats of each team that no person has
---@field rating number

match.OFFER_SECONDS = 3

local ARRIVAL_SECONDS = 10 -- how long to wait for someone who was sent here
local MATCH = "queue.match" -- in the room's state: the first Seating, and how far things are
local TEAM = "queue.team" -- in a player's state

---@param name string
---@return string
function match.topic(name)
  return "queue." .. name
end

--- The number of the team that a queue put the player on, or nil.
---@param player Player
---@return integer?
function match.team(player)
  return player.state[TEAM]
end

--- The players of each team; none in a room that no queue has filled.
---@return Player[][]
function match.teams()
  local teams = {}
  for index = 1, (room.state[MATCH] or { teams = 0 }).teams do
    teams[index] = {}
  end
  for _, player in ipairs(room:players()) do
    table.insert(teams[match.team(player)] or {}, player)
  end
  return teams
end

--- Whether those who were matched have arrived, and bots have the other seats.
---@return boolean
function match.ready()
  return (room.state[MATCH] or {}).ready == true
end

--- May the queue still send people to this match?
---@return boolean
function game.rules.can_backfill()
  return true
end

---@param players Player[]
---@return integer
local function count_people(players)
  local count = 0
  for _, player in ipairs(players) do
    count = count + (player.is_bot and 0 or 1)
  end
  return count
end

-- Two queues may answer one offer.
local admit = game.rules.admit
function game.rules.admit(who)
  local seating = who.from and who.data.queue
  if seating and room.state[MATCH] and match.ready() then
    local team = match.teams()[seating.seats[who.from.index]]
    if count_people(team) + who.from.count > seating.size or not game.rules.can_backfill() then
      return false, "the match has no place left"
    end
  end
  if admit then
    return admit(who)
  end
  return true
end

game.on("join", function(player, data, from)
  local seating, state = from and data.queue, room.state[MATCH]
  if state and state.adding then
    player.state[TEAM], state.adding = state.adding, nil
  elseif seating then
    if not state then
      state, seating.awaited, seating.since = seating, from.count, room.time
      room.state[MATCH] = state
      for _, call in ipairs(seating.calls) do
        state.awaited = state.awaited + call.size
      end
      if seating.calls[1] then
        room:publish(match.topic(state.name), { mode = state.mode, calls = seating.calls })
      end
    end
    player.state[TEAM], state.awaited = seating.seats[from.index], state.awaited - 1
  end
end, { id = "queue.arrive", order = -20 })

--- Adds bots to the teams that are short, and removes them from those that have gained people.
---@param state table
local function keep_teams_full(state)
  for index, team in ipairs(match.teams()) do
    for place = state.size + 1, #team do -- in id order, so the bots are last
      if team[place].is_bot then
        team[place]:kick("made room")
      end
    end
    for _ = #team + 1, state.bots and state.size or 0 do
      state.adding = index
      room:add_bot()
      state.adding = nil
    end
  end
end

game.every(0.1, function()
  local state = room.state[MATCH]
  if state and (state.awaited <= 0 or room.time >= state.since + ARRIVAL_SECONDS) then
    keep_teams_full(state)
    if not state.ready then
      state.ready = true
      game.emit("queue.ready", state.name)
    end
  end
end, { id = "queue.keep_teams" })

game.every(match.OFFER_SECONDS, function()
  local state = room.state[MATCH]
  -- With no bots, whoever came would have nobody to play if the others never did.
  local is_open = match.ready() and (state.backfill or state.awaited > 0 and not state.bots)
  if not (is_open and game.rules.can_backfill()) then
    return
  end
  local free, people, total = {}, 0, 0
  for index, team in ipairs(match.teams()) do
    free[index], people = state.size - count_people(team), people + count_people(team)
    for _, player in ipairs(team) do
      total = total + (player.is_bot and 0 or game.rules.queue_rating(player, state.name))
    end
  end
  if people > 0 and people < state.teams * state.size then
    room:publish(
      match.topic(state.name),
      { mode = state.mode, free = free, rating = total / people }
    )
  end
end, { id = "queue.offer" })

return match
