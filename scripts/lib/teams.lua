--- Teams: who is on which, keeping them even, their scores, and no friendly fire.
--- A team is its name. Teammates share a `group`, so they see what the others see.
---
--- Rules:  choose_team(player), and it narrows can_hurt(hit) and kill_score(killer, victim, hit)
--- Events: teams.assigned(player, team), teams.scored(team, points)
require "lib.scoring"
local options = require "lib.options"
local recovery = require "lib.recovery"

local teams = {}

---@class TeamOptions
---@field names? string[] in the order in which they fill
---@field colors? table<string, string> by name; a team called "red" is red without one
---@field friendly_fire? boolean

local config = { names = {}, colors = {}, friendly_fire = false }

local NEEDS_TEAM = "teams.needs_team" -- in the state of a newcomer

---@param given TeamOptions
function teams.setup(given)
  options.apply(config, given, { names = "table", colors = "table", friendly_fire = "boolean" })
  if #config.names < 2 then
    error('name at least two teams, as in names = { "red", "blue" }', 2)
  end
  game.declared("teams", "setup", given)
  local colors = {}
  for order, name in ipairs(config.names) do
    colors[name] = config.colors[name] or name
    local look = { color = colors[name], order = order }
    game.room_fields {
      [name .. "_score"] = { type = "i32", show = "score", label = name, look = look },
    }
  end
  game.player_fields { team = "string" }
  game.mode { look = { allies = "team", player_color = { by = "team", values = colors } } }
end

--- Adds a team to those that are set up: the way for a mod to add one.
---@param name string
---@param color? string
function teams.add(name, color)
  if type(name) ~= "string" or #config.names == 0 then
    error('write teams.add("green"), in a game that has called teams.setup', 2)
  end
  local names, is_new = {}, true
  for index, known in ipairs(config.names) do
    names[index], is_new = known, is_new and known ~= name
  end
  names[#names + 1] = is_new and name or nil
  teams.setup { names = names, colors = color and { [name] = color } }
end

---@return string[]
function teams.names()
  return table.move(config.names, 1, #config.names, 1, {})
end

--- The players on a team, in id order.
---@param team string
---@return Player[]
function teams.members(team)
  local members = {}
  for _, player in ipairs(room:players()) do
    if player.team == team then
      members[#members + 1] = player
    end
  end
  return members
end

--- The players on a team who have an avatar.
---@param team string
---@return Player[]
function teams.living(team)
  local living = {}
  for _, player in ipairs(teams.members(team)) do
    if player.avatar then
      living[#living + 1] = player
    end
  end
  return living
end

--- Are these two on one team? Nobody is an ally of nil.
---@param a? Player
---@param b? Player
---@return boolean
function teams.allied(a, b)
  return a ~= nil and b ~= nil and a.team ~= nil and a.team == b.team
end

--- The one team for which `measure` gives the most; nil for a tie.
---@param measure fun(team: string): number
---@return string?
function teams.best(measure)
  local best, most = nil, -math.huge
  for _, team in ipairs(config.names) do
    local amount = measure(team)
    if amount >= most then
      best, most = amount > most and team or nil, amount
    end
  end
  return best
end

--- The teams from the smallest to the largest. Of two the same size, fewer humans comes first.
---@return { name: string, members: Player[], humans: integer }[]
local function by_size()
  local sizes = {}
  for index, name in ipairs(config.names) do
    local team = { name = name, members = teams.members(name), humans = 0 }
    for _, player in ipairs(team.members) do
      team.humans = team.humans + (player.is_bot and 0 or 1)
    end
    sizes[index] = team
  end
  table.sort(sizes, function(a, b)
    if #a.members ~= #b.members then
      return #a.members < #b.members
    end
    return a.humans < b.humans
  end)
  return sizes
end

--- Which team does a newcomer join?
---@param _player Player
---@return string
function game.rules.choose_team(_player)
  local smallest = by_size()[1]
  return smallest and smallest.name or error("call teams.setup { ... } while the mode loads")
end

---@param team string
local function check_team(team)
  local known = {}
  for _, name in ipairs(config.names) do
    known[name] = true
  end
  if not known[team] then
    error(options.unknown("team", team, known), 3)
  end
end

---@param player Player
---@param team string
function teams.assign(player, team)
  check_team(team)
  player.team, player.group = team, team
  player.state[NEEDS_TEAM] = nil
  game.emit("teams.assigned", player, team)
end

--- Moves players until no team is two larger than another: bots first, then the highest id.
function teams.balance()
  for _ = 1, #room:players() do -- bounded, since a handler of `teams.assigned` may move them back
    local sizes = by_size()
    if #sizes[#sizes].members - #sizes[1].members <= 1 then
      return
    end
    local crowd = sizes[#sizes].members
    local moved = crowd[#crowd]
    for _, player in ipairs(crowd) do
      moved = player.is_bot and player or moved
    end
    teams.assign(moved, sizes[1].name)
  end
end

---@param team string
---@return integer
function teams.score(team)
  check_team(team)
  return room[team .. "_score"]
end

---@param team string
---@param points integer
function teams.add_score(team, points)
  check_team(team)
  room[team .. "_score"] = room[team .. "_score"] + points
  game.emit("teams.scored", team, points)
end

--- Puts every team's score back to zero.
function teams.reset_scores()
  for _, team in ipairs(config.names) do
    room[team .. "_score"] = 0
  end
end

local can_hurt = game.rules.can_hurt
function game.rules.can_hurt(hit)
  local friendly = teams.allied(hit.attacker, hit.target.owner)
  return (config.friendly_fire or not friendly) and can_hurt(hit)
end

local kill_score = game.rules.kill_score
function game.rules.kill_score(killer, victim, hit)
  local points = kill_score(killer, victim, hit)
  return teams.allied(killer, victim) and -points or points
end

---@param player Player
local function join(player)
  player.state[NEEDS_TEAM] = true
  teams.assign(player, game.rules.choose_team(player))
end

--- One for whom `choose_team` failed joins the smallest team.
---@param player Player
local function fall_back(player)
  local smallest = player.valid and player.state[NEEDS_TEAM] and by_size()[1]
  if smallest then
    teams.assign(player, smallest.name)
  end
end

-- Early, so that every other join handler finds the player on a team.
game.on("join", join, { id = "teams.join", order = -10, catch_up = true })
game.on("join", fall_back, { id = "teams.fall_back", order = -10 })

-- A handler that is cut off may keep both of those from running.
game.on("join", function(player)
  player.state[NEEDS_TEAM] = game.handler("teams.join") == join or nil
end, { id = "teams.join.expect", order = recovery.FIRST })

game.every(recovery.INTERVAL, function()
  for _, player in ipairs(room:players()) do
    fall_back(player)
  end
end, { id = "teams.retry" })

return teams
