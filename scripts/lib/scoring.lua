--- Scores, the kill feed and the leaderboard.
---
--- Rules:  kill_score(killer, victim, hit)
--- Events: scoring.killed(killer?, victim, hit), scoring.scored(player, points)
local health = require "lib.health"
local recovery = require "lib.recovery"

local scoring = {}

local STEP = "scoring.step"

game.player_fields {
  score = { type = "i32", show = "score", label = "Score", look = { order = -1 } },
  deaths = { type = "u16", show = "score", label = "Deaths" },
}
game.packet("killed", {
  from = "server",
  fields = { killer = "player", victim = "player" },
  look = { effect = "log", text = "{killer} took out {victim}" },
})
game.packet("perished", {
  from = "server",
  fields = { victim = "player" },
  look = { effect = "log", text = "{victim} perished" },
})

--- What is this kill worth?
---@param _killer Player
---@param _victim Player
---@param _hit Hit
---@return integer
function game.rules.kill_score(_killer, _victim, _hit)
  return 1
end

---@param player Player
---@param points integer
function scoring.add(player, points)
  if points ~= 0 then
    player.score = player.score + points
    game.emit("scoring.scored", player, points)
  end
end

--- The players, best first: by score, then by fewest deaths, then by id.
---@return Player[]
function scoring.ranking()
  local players = room:players()
  table.sort(players, function(a, b)
    if a.score ~= b.score then
      return a.score > b.score
    end
    return a.deaths < b.deaths
  end)
  return players
end

--- The top of the ranking as one line, such as "Ada 7, Bo 4".
---@param count integer
---@return string
function scoring.summary(count)
  local parts = {}
  for place, player in ipairs(scoring.ranking()) do
    if place <= count then
      parts[place] = ("%s %d"):format(player.name, player.score)
    end
  end
  return table.concat(parts, ", ")
end

--- Puts everyone back to zero.
function scoring.reset()
  for _, player in ipairs(room:players()) do
    player.score, player.deaths = 0, 0
  end
end

-- If the rule fails, the kill is worth nothing, but it is still a kill.
local reward = recovery.isolate("scoring.reward", function(killer, victim, hit)
  scoring.add(killer, game.rules.kill_score(killer, victim, hit))
end)

-- Each step is noted on the hit as it begins, so a second call does only those that are left.
health.on_death(function(hit)
  local victim = health.victim(hit)
  if not victim or hit[STEP] == "announced" then
    return
  end
  local killer = hit.attacker ~= victim and hit.attacker or nil
  if not hit[STEP] then
    hit[STEP], victim.deaths = "counted", victim.deaths + 1
    if killer then
      reward(killer, victim, hit)
    end
  end
  hit[STEP] = "announced"
  game.emit("scoring.killed", killer, victim, hit)
end, { id = "scoring.count" })

game.on("scoring.killed", function(killer, victim)
  if killer then
    room:broadcast("killed", { killer = killer, victim = victim })
  else
    room:broadcast("perished", { victim = victim })
  end
end, { id = "scoring.feed" })

return scoring
