--- Skill ratings, by Mark Glickman's Glicko-2. A player's is kept in their profile.
---
--- Events: rating.changed(player, new, old)
local options = require "lib.options"

local rating = {}

---@class Rating
---@field rating number
---@field deviation number how far off that may be; it shrinks with each game
---@field volatility number how erratic the results have been
---@field date? integer of the last game

---@class RatedGame
---@field opponent Rating
---@field score number 1 for a win, 0.5 for a draw, 0 for a loss

---@class RatingOptions
---@field tau? number how quickly volatility may change; from 0.3 to 1.2 is usual
---@field period? number seconds without a game in which the deviation grows by one step
---@field bot? number the rating of every bot
---@field key? string of the profile

local config = { tau = 0.5, period = 7 * 86400, bot = 1200, key = "rating" }

local START, WIDEST, BOT_DEVIATION = 1500, 350, 100
local SCALE = 400 / math.log(10) -- points in one unit of the formulas
local PRECISION = 1e-6

---@param given RatingOptions
function rating.setup(given)
  options.apply(
    config,
    given,
    { tau = "number", period = "number", bot = "number", key = "string" }
  )
  if config.tau <= 0 or config.period <= 0 then
    error("tau and period must be above 0", 2)
  end
  game.declared("rating", "setup", given)
end

--- With no arguments, a newcomer's.
---@param points? number
---@param deviation? number
---@param volatility? number
---@return Rating
function rating.new(points, deviation, volatility)
  return {
    rating = points or START,
    deviation = deviation or WIDEST,
    volatility = volatility or 0.06,
  }
end

--- The less certain a rating is, the less a difference from it says.
---@param deviation number
---@return number
local function weight(deviation)
  return 1 / math.sqrt(1 + 3 * (deviation / SCALE / math.pi) ^ 2)
end

--- Never quite 0 or 1, which would make a game's variance endless.
---@param lead number in points
---@param deviation number
---@return number
local function expected(lead, deviation)
  local exponent = math.max(-20, math.min(weight(deviation) * lead / SCALE, 20))
  return 1 / (1 + math.exp(-exponent))
end

--- How likely `a` is to beat `b`.
---@param a Rating
---@param b Rating
---@return number
function rating.chance(a, b)
  return expected(a.rating - b.rating, math.sqrt(a.deviation ^ 2 + b.deviation ^ 2))
end

--- Finds the root by the Illinois method.
---@param volatility number
---@param spread number the variance of the rating, and of the games' estimate of it
---@param surprise number the square of how far that estimate lies from the rating
---@return number
local function next_volatility(volatility, spread, surprise)
  local start, tau = math.log(volatility ^ 2), config.tau
  local function slope(x)
    local grown = math.exp(x)
    return grown * (surprise - spread - grown) / (2 * (spread + grown) ^ 2) - (x - start) / tau ^ 2
  end
  local a, b = start, surprise > spread and math.log(surprise - spread) or start - tau
  while surprise <= spread and slope(b) < 0 do
    b = b - tau
  end
  local at_a, at_b = slope(a), slope(b)
  while math.abs(b - a) > PRECISION do
    local c = a + (a - b) * at_a / (at_b - at_a)
    local at_c = slope(c)
    if at_c * at_b <= 0 then
      a, at_a = b, at_b
    else
      at_a = at_a / 2
    end
    b, at_b = c, at_c
  end
  return math.exp(a / 2)
end

---@param old Rating
---@param periods number
---@return Rating
local function rested(old, periods)
  local deviation = math.sqrt(old.deviation ^ 2 + periods * (old.volatility * SCALE) ^ 2)
  return rating.new(old.rating, math.min(deviation, WIDEST), old.volatility)
end

--- The rating after one period with these games, of which there may be none.
---@param old Rating
---@param games RatedGame[]
---@return Rating
function rating.update(old, games)
  if type(old) ~= "table" or type(games) ~= "table" then
    error("give a rating and a list of games, as in rating.update(rating.new(1500), games)", 2)
  elseif #games == 0 then
    return rested(old, 1)
  end
  local information, excess = 0, 0
  for _, played in ipairs(games) do
    local opponent, score = played.opponent, played.score
    if type(opponent) ~= "table" or type(score) ~= "number" or not (score >= 0 and score <= 1) then
      error("a game is { opponent = a rating, score = 1, 0.5 or 0 }", 2)
    end
    local trust = weight(opponent.deviation)
    local chance = expected(old.rating - opponent.rating, opponent.deviation)
    information = information + trust ^ 2 * chance * (1 - chance)
    excess = excess + trust * (score - chance)
  end
  local variance = (old.deviation / SCALE) ^ 2
  local volatility =
    next_volatility(old.volatility, variance + 1 / information, (excess / information) ^ 2)
  variance = 1 / (1 / (variance + volatility ^ 2) + information)
  local deviation = math.min(math.sqrt(variance) * SCALE, WIDEST)
  return rating.new(old.rating + variance * excess * SCALE, deviation, volatility)
end

--- A copy of the player's, less certain for the time since their last game.
---@param player Player
---@return Rating
function rating.of(player)
  options.need_player(player, "rating.of")
  local stored = player.profile[config.key]
  if player.is_bot then
    return rating.new(config.bot, BOT_DEVIATION)
  elseif not stored then
    return rating.new()
  end
  return rested(stored, math.max(room.date - (stored.date or room.date), 0) // config.period)
end

--- The average of some players', as of one opponent.
---@param players Player[]
---@return Rating
function rating.team(players)
  local points, variance = 0, 0
  for _, player in ipairs(players) do
    local own = rating.of(player)
    points, variance = points + own.rating / #players, variance + own.deviation ^ 2 / #players
  end
  return #players > 0 and rating.new(points, math.sqrt(variance)) or rating.new()
end

--- Rates one player for a match. They gain or lose by how their team was expected to do.
---@param player Player
---@param team Rating their own team's
---@param games RatedGame[] one for each other team
function rating.rate(player, team, games)
  if player.is_bot then
    return
  end
  local old = rating.of(player)
  local new = rating.update(rating.new(team.rating, old.deviation, old.volatility), games)
  new.rating, new.date = old.rating + new.rating - team.rating, room.date
  player.profile[config.key] = new
  game.emit("rating.changed", player, new, old)
end

--- Rates everyone in a match. Each team beats those that have fewer points.
---@param teams (Player|Player[])[]
---@param points number[] of each team
function rating.record(teams, points)
  local sides, example = {}, "as in rating.record({ reds, blues }, { 3, 1 })"
  if type(teams) ~= "table" then
    error("give a list of teams, " .. example, 2)
  end
  for index, team in ipairs(teams) do
    if type(points) ~= "table" or type(points[index]) ~= "number" then
      error("give each team's points, " .. example, 2)
    end
    local players = type(team) == "table" and team or { team }
    if #players > 0 then
      sides[#sides + 1] =
        { players = players, rating = rating.team(players), points = points[index] }
    end
  end
  for _, side in ipairs(#sides > 1 and sides or {}) do
    local games = {}
    for _, other in ipairs(sides) do
      local score = side.points == other.points and 0.5 or side.points > other.points and 1 or 0
      games[#games + 1] = other ~= side and { opponent = other.rating, score = score } or nil
    end
    for _, player in ipairs(side.players) do
      rating.rate(player, side.rating, games)
    end
  end
end

return rating
