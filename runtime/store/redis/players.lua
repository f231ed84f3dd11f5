-- Players, their profiles, and bans.

local boards = require("store.redis.boards")
local integrity = require("store.redis.integrity")
local request = require("store.redis.request")

local call, give, number, sorted = request.call, request.give, request.number, request.sorted
local refusal, kinds, input, operations =
  request.refusal, request.kinds, request.input, request.operations
local first = request.input[1]

local players = {}

-- How long a node that finds Redis empty leaves for another to report the ids that it has heard of.
local REPORTING_MS = 500

local MOST_SAMPLED_PAGES = 20 -- Redis serves nobody else meanwhile

-- An empty Redis may be one that has lost its players, with no node left to say so. Its count
-- therefore starts from the clock, which runs ahead of the ids that an earlier count gave out.
local LOWEST_START, STARTS, MS_PER_ID = 100000000, 800000000, 10

---@param target string
---@return boolean in_force
local function give_ban(target)
  local ends, reason = string.match(call("HGET", "mt:bans", target) or "", "^(%d+) (.*)$")
  if not ends or (ends ~= "0" and number(ends) <= number(call("TIME")[1])) then
    return false
  end
  local since, name = string.match(call("HGET", "mt:ban_notes", target) or "", "^(%d+) (.*)$")
  give({
    kind = kinds.BAN,
    target = target,
    reason = reason,
    ["until"] = ends,
    since = since,
    name = name,
  })
  return true
end

---@param ban StoreRow
function players.put_ban(ban)
  call("HSET", "mt:bans", ban.target or "", (ban["until"] or "0") .. " " .. (ban.reason or ""))
  if ban.since then
    call("HSET", "mt:ban_notes", ban.target or "", ban.since .. " " .. (ban.name or ""))
  end
end

---@param target string
local function delete_ban(target)
  call("HDEL", "mt:bans", target)
  call("HDEL", "mt:ban_notes", target)
end

---@param row StoreRow
function players.put_player(row)
  integrity.reserve_id(row.player)
  call("HSET", "mt:player:" .. row.player, "credential", row.credential or "")
  if row.credential then
    call("HSET", "mt:credentials", row.credential, row.player)
  end
end

---@param player string
---@return boolean
function players.is_erased(player)
  return call("HGET", "mt:player:" .. player, "credential") == ""
end

---@param row StoreRow
function players.put_profile(row)
  integrity.reserve_id(row.player)
  call("HSET", "mt:player:" .. row.player, "profile:" .. row.mode, row.data or "")
end

-- Calls `visit` with the rest of each of the player's fields that begins with `prefix`, in order.
---@param player string
---@param prefix string
---@param visit fun(rest: string)
local function each_field(player, prefix, visit)
  for _, field in ipairs(sorted(call("HKEYS", "mt:player:" .. player))) do
    if string.sub(field, 1, #prefix) == prefix then
      visit(string.sub(field, #prefix + 1))
    end
  end
end

---@param player string
---@param mode? string only that mode's
---@param keep? string
function players.give_scores(player, mode, keep)
  local prefix = mode and mode .. "/" or ""
  each_field(player, "name:" .. prefix, function(rest)
    local score = call("ZSCORE", "mt:board:" .. prefix .. rest, boards.padded(player))
    if score then
      boards.give_score(prefix .. rest, player, score, keep)
    end
  end)
end

function operations.has_player()
  local credential = call("HGET", "mt:player:" .. first.player, "credential")
  if credential == first.credential or credential == "" then
    give({ kind = kinds.PLAYER, player = first.player })
  end
end

-- Puts back a player whom the caller remembers, and Redis doesn't.
---@param row StoreRow
---@return string|false player
local function reinstate(row)
  if not row.player or call("HEXISTS", "mt:player:" .. row.player, "credential") == 1 then
    return false
  end
  integrity.is_lost(row.player)
  players.put_player(row)
  return row.player
end

function operations.reinstate()
  for _, row in ipairs(input) do
    if call("HEXISTS", "mt:credentials", row.credential) == 0 then
      reinstate(row)
    end
  end
end

-- Gives a guest's player to the new credential of whoever has signed in.
---@param fresh StoreRow its `name` is the guest's credential
---@return string|false player
local function take_over(fresh)
  local player = fresh.name ~= nil and call("HGET", "mt:credentials", fresh.name)
  if player then
    call("HDEL", "mt:credentials", fresh.name)
    players.put_player({ player = player, credential = fresh.credential })
  end
  return player
end

function operations.identify()
  local network = input[2].target
  if (first.target and give_ban(first.target)) or (network and give_ban(network)) then
    return
  end
  local credential = first.credential
  local player = credential and (call("HGET", "mt:credentials", credential) or reinstate(first))
  player = player or take_over(input[2])
  if not player and not input[2].credential then
    return
  elseif not player then
    local maybe_lost = credential and call("SISMEMBER", "mt:lost", integrity.EVERYTHING) == 1
    local problem = integrity.eviction() or maybe_lost and integrity.losses()
    if problem then
      return refusal(problem)
    end
    local meta = call("HMGET", "mt:meta", "last_player", "found_empty")
    local id = number(meta[1]) + 1
    if id >= integrity.FIRST_UNCOUNTED_PLAYER then
      return refusal("every player id has been used")
    elseif id == 1 and math.abs(integrity.now_ms() - number(meta[2])) < REPORTING_MS then
      return "too soon"
    elseif not meta[1] then
      id = LOWEST_START + math.floor(integrity.now_ms() / MS_PER_ID) % STARTS
    end
    player, credential = string.format("%d", id), input[2].credential
    players.put_player({ player = player, credential = credential })
  end
  if not give_ban("player:" .. player) then
    give({ kind = kinds.PLAYER, player = player, credential = credential })
  end
end

---@param player string
---@param mode string
---@return boolean found
local function give_profile(player, mode)
  local data = call("HGET", "mt:player:" .. player, "profile:" .. mode)
  if data then
    give({ kind = kinds.PROFILE, player = player, mode = mode, data = data })
  end
  return data ~= false
end

function operations.profile()
  local player = first.player or "0"
  if not give_profile(player, first.mode or "") then
    return refusal(integrity.is_lost(player) and integrity.losses() or integrity.eviction())
  end
end

function operations.sample()
  local wanted, cursor = number(first.serial), "0"
  for _ = 1, MOST_SAMPLED_PAGES do
    local page = call("SCAN", cursor, "MATCH", "mt:player:*", "COUNT", 1000)
    for _, key in ipairs(page[2]) do
      if wanted > 0 and give_profile(string.match(key, "%d+$"), first.mode or "") then
        wanted = wanted - 1
      end
    end
    cursor = page[1]
    if cursor == "0" or wanted == 0 then
      return
    end
  end
end

function operations.export()
  local player = first.player or "0"
  local credential = call("HGET", "mt:player:" .. player, "credential")
  if credential and credential ~= "" then
    give({ kind = kinds.PLAYER, player = player, credential = credential })
  end
  each_field(player, "profile:", function(mode)
    give_profile(player, mode)
  end)
  players.give_scores(player)
  give_ban("player:" .. player)
end

function operations.erase()
  local player = first.player or "0"
  local key = "mt:player:" .. player
  delete_ban("player:" .. player)
  if call("EXISTS", key) == 0 then
    return
  end
  each_field(player, "name:", function(board)
    boards.remove_score(board, player)
  end)
  call("HDEL", "mt:credentials", call("HGET", key, "credential") or "")
  call("SREM", "mt:lost", "player " .. player)
  call("DEL", key)
  players.put_player({ player = player })
end

function operations.ban()
  players.put_ban(first)
end

function operations.unban()
  give_ban(first.target or "")
  delete_ban(first.target or "")
end

function operations.bans()
  for _, target in ipairs(sorted(call("HKEYS", "mt:bans"))) do
    give_ban(target)
  end
end

return players
