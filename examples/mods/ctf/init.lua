-- Capture the flag, on top of Blindspot. Carry their flag to yours while yours is at home.
-- Kills score nothing, the dead come back, and the first team to enough captures wins.
game.extend("blindspot")

local rounds = require "lib.rounds"
local scoring = require "lib.scoring"
local teams = require "lib.teams"
local tiled = require "lib.tiled"
local vec = require "lib.vec"

local settings = game.settings {
  captures_to_win = {
    default = 3,
    min = 1,
    max = 100,
    whole = true,
    doc = "Captures that win the match",
  },
  flag_returns = { default = 15, min = 1, max = 300, doc = "Seconds that a dropped flag lies" },
  carrier_pace = { default = 0.9, min = 0.1, max = 2, doc = "A carrier's share of full speed" },
  -- Blindspot's own settings, with new defaults.
  rounds_to_win = { default = 1 },
  round_time = { default = 300 },
  respawn_delay = { default = 6 },
}

local REACH = 1.3

game.mode {
  title = "Capture the Flag",
  look = {
    icon = "🚩",
    about = "Blindspot with flags: bring theirs to yours.",
    help = { "Carry their flag to yours.", "Touch your own dropped flag to send it home." },
  },
}

-- Flags -----------------------------------------------------------------------------------------

-- Everyone sees a flag, always: whoever carries it gives up the cover of the walls.
game.entity("flag", {
  radius = 0.7,
  body = "none",
  fields = { team = "string", carrier = "player", at_home = { type = "bool", default = true } },
  look = {
    shape = "flag",
    label = "{team} flag",
    turn = false,
    layer = 2,
    color = { by = "team", red = "#ff6b6b", blue = "#5ca8ff" },
  },
})
game.packet("flag_news", {
  from = "server",
  fields = { text = "string" },
  look = { effect = "toast", text = "{text}" },
})

---@param text string
---@param ... any
local function announce(text, ...)
  room:broadcast("flag_news", { text = text:format(...) })
end

---@param team string
---@return Point
local function base(team)
  return tiled.object(team .. "_base")
end

---@param flag Entity
local function let_go(flag)
  if flag.carrier and flag.carrier.avatar then
    flag.carrier.avatar.speed = nil -- back to following the kind's
  end
  flag.carrier = nil
end

---@param flag Entity
local function send_home(flag)
  let_go(flag)
  flag.at_home, flag.state.returns_at = true, nil
  flag:teleport(base(flag.team))
end

local function raise_flags()
  room.state.flags = room.state.flags or {}
  for _, team in ipairs(teams.names()) do
    room.state.flags[team] = room.state.flags[team] or room:spawn("flag", { team = team })
    send_home(room.state.flags[team])
  end
end

game.on("start", raise_flags, { id = "ctf.raise", catch_up = true })
game.on("map", raise_flags, { id = "ctf.move" })
game.on("rounds.started", raise_flags, { id = "ctf.reset", order = -1 })
game.on("rounds.warmup", raise_flags, { id = "ctf.rest", order = -1 })

---@param player Player
local function drop_flags(player)
  for _, flag in pairs(room.state.flags) do
    if flag.carrier == player then
      let_go(flag)
      flag.state.returns_at = room.time + settings.flag_returns
      announce("%s dropped the %s flag", player.name, flag.team)
    end
  end
end

game.on("leave", drop_flags, { id = "ctf.desert" })
game.on("scoring.killed", function(_, victim)
  drop_flags(victim)
end, { id = "ctf.drop" })

---@param flag Entity
---@param player Player
local function touch(flag, player)
  if flag.team ~= player.team then
    flag.carrier, flag.at_home, flag.state.returns_at = player, false, nil
    player.avatar.speed = player.avatar.speed * settings.carrier_pace
    announce("%s has the %s flag", player.name, flag.team)
  elseif not flag.at_home then
    send_home(flag)
    announce("%s returned the %s flag", player.name, flag.team)
  else
    for _, prize in pairs(room.state.flags) do
      if prize.carrier == player then
        send_home(prize)
        scoring.add(player, 1)
        teams.add_score(player.team, 1)
        announce("%s captured the %s flag", player.name, prize.team)
      end
    end
  end
end

-- Not the `touch` event: a carrier may already be standing at the base when its flag comes back.
game.on("tick", function()
  for _, flag in pairs(room.state.flags) do
    local carrier = flag.carrier and flag.carrier.avatar
    if carrier then
      flag.x, flag.y = carrier.x, carrier.y
    elseif not flag.at_home and room.time >= (flag.state.returns_at or 0) then
      send_home(flag)
      announce("The %s flag is back home", flag.team)
    elseif rounds.playing() then
      local spot = vec.copy(flag)
      for _, agent in ipairs(room:query { center = spot, radius = REACH, kind = "agent" }) do
        if not flag.carrier and vec.distance(flag, spot) == 0 then
          touch(flag, agent.owner)
        end
      end
    end
  end
end, { id = "ctf.flags" })

-- Captures in place of kills --------------------------------------------------------------------

game.off("blindspot.tally")

function game.rules.kill_score()
  return 0
end

function game.rules.can_spawn()
  return true
end

function game.rules.respawn_delay()
  return settings.respawn_delay
end

function game.rules.round_winner(time_is_up)
  local leader = teams.best(teams.score)
  if leader and (time_is_up or teams.score(leader) >= settings.captures_to_win) then
    return leader
  end
end

-- Bots ------------------------------------------------------------------------------------------

--- A carrier runs home. The others rescue their own flag if they are the nearer to it, and
--- otherwise go for the enemy's.
function game.rules.bot_errand(player)
  local agent, ours = player.avatar, room.state.flags[player.team]
  local theirs = room.state.flags[player.team == "red" and "blue" or "red"]
  if not rounds.playing() then
    return nil
  elseif theirs.carrier == player then
    return base(player.team)
  elseif ours.at_home then
    return theirs
  end
  local nearer = vec.distance(agent, ours) < vec.distance(agent, theirs)
  return (theirs.carrier or nearer) and ours or theirs
end
