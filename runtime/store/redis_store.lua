-- The store, as it runs inside Redis (Lua 5.1). ARGV is an operation's name, the highest player id
-- that the caller has heard of, then rows (see row.h) as field, value, field, value..., each ended
-- by "". Zero and empty fields are left out. The reply is a list of rows, or a phrase.
--
--   mt:meta                hash: format, last_player, importing, salt, found_empty (in ms),
--                          lost_up_to (the ids that were given out before everything was lost)
--   mt:lost                set of the losses that the operator has yet to accept
--   mt:credentials         hash: credential -> player
--   mt:player:ID           hash: credential, profile:MODE -> data, name:MODE/BOARD -> name,
--                          lost (its member of mt:lost)
--   mt:bans                hash: target -> "UNTIL REASON"
--   mt:boards              set of MODE/BOARD
--   mt:board:MODE/BOARD    sorted set of padded ids; scores are negated, so that ties go by id
--   mt:rooms               set of the rooms that have a checkpoint
--   mt:room:ID             hash: mode, fence, serial, bundle, reason, data; or fence, serial, ended
--   mt:bundle:HASH         hash: data, uses
--   mt:modes               hash: MODE/NAME -> "BUNDLE DATA"; since format 2
--
-- The cluster's script raises `fence` in mt:room:ID, reads mt:rooms, and notes each node's
-- `format` in mt:node:ID.

local FORMAT = 2
local FIRST_UNCOUNTED_PLAYER = 1000000000
local PLAYER, BAN, PROFILE, SCORE, ROOM, BUNDLE, MODE, SALT = "1", "2", "3", "4", "5", "6", "7", "8"
local LARGEST_SCORE = 1e308
local EVERYTHING = "everything"

-- After a loss: how many more ids other nodes may have given out than the first to report knows of,
-- and how long a node that finds Redis empty leaves for such a report.
local SKIPPED_IDS, REPORTING_MS = 100000, 500

-- How long an ended room is remembered: enough for its owner to repeat the last commit, or, if it
-- ever changed owner, for an earlier one to wake up and be refused.
local ENDED_SECONDS, ENDED_AFTER_MOVING_SECONDS = 3600, 30 * 86400

---@type table, string[]
local redis, ARGV = redis, ARGV ---@diagnostic disable-line: undefined-global
local call = redis.call

---@alias StoreRow table<string, string>

---@type StoreRow[]
local input = {}
do
  local row, at = {}, 3
  while ARGV[at] do
    if ARGV[at] == "" then
      input[#input + 1], row, at = row, {}, at + 1
    else
      row[ARGV[at]], at = ARGV[at + 1], at + 2
    end
  end
end
local first = input[1]

local output = {}

---@param row table<string, string|false|nil>
local function give(row)
  local flat = {}
  for field, value in pairs(row) do
    if value then
      flat[#flat + 1] = field
      flat[#flat + 1] = value
    end
  end
  output[#output + 1] = flat
end

---@param text string|false|nil
---@return number
local function number(text)
  return tonumber(text or 0) or 0
end

---@param score number
---@return string
local function negated(score)
  return string.format("%.17g", 0 - score)
end

---@param player string
---@return string
local function padded(player)
  return string.rep("0", 10 - #player) .. player
end

---@param list string[]
---@return string[]
local function sorted(list)
  table.sort(list)
  return list
end

-- Players and bans

---@param target string
---@return boolean in_force
local function give_ban(target)
  local ends, reason = string.match(call("HGET", "mt:bans", target) or "", "^(%d+) (.*)$")
  if not ends or (ends ~= "0" and number(ends) <= number(call("TIME")[1])) then
    return false
  end
  give({ kind = BAN, target = target, reason = reason, ["until"] = ends })
  return true
end

---@param ban StoreRow
local function put_ban(ban)
  call("HSET", "mt:bans", ban.target or "", (ban["until"] or "0") .. " " .. (ban.reason or ""))
end

-- Also called for each player in a commit, whom the caller may have from a checkpoint.
---@param player string
local function reserve_id(player)
  local id = number(player)
  if id < FIRST_UNCOUNTED_PLAYER and id > number(call("HGET", "mt:meta", "last_player")) then
    call("HSET", "mt:meta", "last_player", player)
  end
end

---@param row StoreRow
local function put_player(row)
  reserve_id(row.player)
  call("HSET", "mt:player:" .. row.player, "credential", row.credential or "")
  if row.credential then
    call("HSET", "mt:credentials", row.credential, row.player)
  end
end

---@param player string
---@return boolean
local function is_erased(player)
  return call("HGET", "mt:player:" .. player, "credential") == ""
end

---@param row StoreRow
local function put_profile(row)
  reserve_id(row.player)
  call("HSET", "mt:player:" .. row.player, "profile:" .. row.mode, row.data or "")
end

-- Lost data

---@param problem string|false|nil
---@return table|nil
local function refusal(problem)
  return problem and redis.error_reply("ERR " .. problem) or nil
end

---@return number
local function now_ms()
  local time = call("TIME")
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Managed services often forbid CONFIG, and allow INFO.
---@return string|false
local function eviction()
  local info = redis.pcall("INFO", "memory")
  local policy = type(info) == "string" and string.match(info, "maxmemory_policy:(%S+)")
  return policy ~= "noeviction"
    and policy
    and "Redis's maxmemory-policy is "
      .. policy
      .. ", which lets it drop players' data; set it to noeviction"
end

---@return string|false
local function losses()
  local some = sorted(call("SRANDMEMBER", "mt:lost", 5))
  return #some > 0
    and "Redis has lost data ("
      .. table.concat(some, ", ")
      .. "); restore a backup, or go on without it by giving Redis the command DEL mt:lost"
end

-- Every record has a credential, so one without is what the nodes wrote back after it was lost.
---@param player string
---@return boolean
local function is_lost(player)
  local key = "mt:player:" .. player
  local credential, loss = unpack(call("HMGET", key, "credential", "lost"))
  if not credential and not loss then
    local lost_up_to, id = call("HGET", "mt:meta", "lost_up_to"), number(player)
    if lost_up_to and (id <= number(lost_up_to) or id >= FIRST_UNCOUNTED_PLAYER) then
      loss = EVERYTHING
    else
      loss = "player " .. player
      call("SADD", "mt:lost", loss)
    end
    call("HSET", key, "lost", loss)
  end
  return loss and call("SISMEMBER", "mt:lost", loss) == 1
end

-- The records say all that mt:credentials and last_player do.
local function rebuild_index()
  call("HSET", "mt:credentials", "indexed", "") -- so that it exists with no players
  call("HSET", "mt:meta", "found_empty", string.format("%.0f", now_ms()))
  local cursor = "0"
  repeat
    local page = call("SCAN", cursor, "MATCH", "mt:player:*", "COUNT", 1000)
    for _, key in ipairs(page[2]) do
      local player, credential = string.match(key, "%d+$"), call("HGET", key, "credential")
      reserve_id(player)
      if credential and credential ~= "" then
        call("HSET", "mt:credentials", credential, player)
      end
    end
    cursor = page[1]
  until cursor == "0"
end

---@param heard_of number
local function skip_lost_ids(heard_of)
  local last = number(call("HGET", "mt:meta", "last_player"))
  if heard_of > last then
    local skipped = string.format("%d", heard_of + SKIPPED_IDS)
    call("HSET", "mt:meta", "last_player", skipped)
    if last == 0 then
      call("SADD", "mt:lost", EVERYTHING)
      call("HSET", "mt:meta", "lost_up_to", skipped)
    end
  end
end

-- Leaderboards

---@param board string MODE/BOARD
---@return boolean
local function is_board_lost(board)
  if call("EXISTS", "mt:board:" .. board) == 0 and call("SREM", "mt:boards", board) == 1 then
    call("SADD", "mt:lost", "leaderboard " .. board)
  end
  return call("SISMEMBER", "mt:lost", "leaderboard " .. board) == 1
end

---@param row StoreRow
local function put_score(row)
  local board, member = row.mode .. "/" .. (row.board or ""), padded(row.player)
  local score, old = number(row.score), call("ZSCORE", "mt:board:" .. board, member)
  if not old then
    is_board_lost(board) -- notes it, before this write hides it
  elseif row.keep == "sum" then
    score = math.max(-LARGEST_SCORE, math.min(score - number(old), LARGEST_SCORE))
  elseif row.keep ~= "last" then
    score = math.max(score, -number(old))
  end
  call("ZADD", "mt:board:" .. board, negated(score), member)
  call("HSET", "mt:player:" .. row.player, "name:" .. board, row.name or "")
  call("SADD", "mt:boards", board)
end

---@param board string MODE/BOARD
---@param player string
---@param stored_score string
local function give_score(board, player, stored_score)
  local mode, name = string.match(board, "^(.-)/(.*)$")
  give({
    kind = SCORE,
    mode = mode,
    board = name,
    player = player,
    name = call("HGET", "mt:player:" .. player, "name:" .. board),
    score = negated(number(stored_score)),
  })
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

-- Rooms

---@param bundle string|false|nil
---@param change integer
local function use_bundle(bundle, change)
  if bundle and call("HINCRBY", "mt:bundle:" .. bundle, "uses", change) <= 0 then
    call("DEL", "mt:bundle:" .. bundle)
  end
end

---@param row StoreRow
local function put_bundle(row)
  call("HSET", "mt:bundle:" .. row.bundle, "data", row.data or "")
end

---@param room StoreRow
local function put_room(room)
  local key = "mt:room:" .. room.room
  local old_bundle = call("HGET", key, "bundle")
  local new_bundle = room.data and room.bundle or false
  if new_bundle ~= old_bundle then
    use_bundle(new_bundle, 1)
    use_bundle(old_bundle, -1)
  end
  call("DEL", key)
  call("HSET", key, "fence", room.fence or "0", "serial", room.serial or "0")
  if room.data then
    call("HSET", key, "mode", room.mode, "bundle", room.bundle, "data", room.data)
    call("SADD", "mt:rooms", room.room)
  else
    call("HSET", key, "ended", "1")
    call("EXPIRE", key, number(room.fence) > 1 and ENDED_AFTER_MOVING_SECONDS or ENDED_SECONDS)
    call("SREM", "mt:rooms", room.room)
  end
  if room.reason then
    call("HSET", key, "reason", room.reason)
  end
end

---@param id string
---@param with_data boolean
---@return string|false bundle
local function give_room(id, with_data)
  local key = "mt:room:" .. id
  local room = call("HMGET", key, "mode", "fence", "serial", "bundle", "reason")
  if room[4] then
    give({
      kind = ROOM,
      room = id,
      mode = room[1],
      fence = room[2],
      serial = room[3],
      bundle = room[4],
      reason = room[5],
      data = with_data and call("HGET", key, "data"),
    })
  elseif call("SISMEMBER", "mt:rooms", id) == 1 then
    give({ kind = ROOM, room = id, fence = room[2], reason = "Redis has lost its checkpoint" })
  end
  return room[4]
end

-- Modes

---@param entry StoreRow
---@return string|nil bundle that it used before
local function put_mode_entry(entry)
  local field = entry.mode .. "/" .. entry.name
  local old_bundle = string.match(call("HGET", "mt:modes", field) or "", "^[^ ]+")
  if entry.data then
    use_bundle(entry.bundle, 1)
    call("HSET", "mt:modes", field, (entry.bundle or "") .. " " .. entry.data)
  else
    call("HDEL", "mt:modes", field)
  end
  return old_bundle
end

-- The format

-- A node stops writing once the format is past its own. So in a rolling upgrade the number rises
-- only when the last of the older nodes has gone; until then, they ignore the new keys.
local function write_format()
  local format = FORMAT
  if number(call("HGET", "mt:meta", "format")) < FORMAT then
    for _, node in ipairs(call("ZRANGEBYSCORE", "mt:nodes", call("TIME")[1] .. "000", "+inf")) do
      format = math.min(format, tonumber(call("HGET", "mt:node:" .. node, "format") or 1) or 1)
    end
  end
  call("HSET", "mt:meta", "format", format)
end

-- Operations

---@type table<string, fun(): any>
local operations = {}

-- A write, so that it fails on a replica and when Redis is out of memory or disk.
function operations.probe()
  write_format()
  if first.data then
    call("HSETNX", "mt:meta", "salt", first.data)
  end
  local meta = call("HMGET", "mt:meta", "salt", "last_player")
  give({ kind = SALT, data = meta[1], player = meta[2], reason = eviction() or losses() })
end

function operations.check()
  return refusal(eviction())
end

function operations.has_player()
  local credential = call("HGET", "mt:player:" .. first.player, "credential")
  if credential == first.credential or credential == "" then
    give({ kind = PLAYER, player = first.player })
  end
end

-- Puts back a player whom the caller remembers, and Redis doesn't.
---@return string|false player
local function reinstate()
  if not first.player or call("HEXISTS", "mt:player:" .. first.player, "credential") == 1 then
    return false
  end
  is_lost(first.player)
  put_player(first)
  return first.player
end

function operations.identify()
  if first.target and give_ban(first.target) then
    return
  end
  local credential = first.credential
  local player = credential and (call("HGET", "mt:credentials", credential) or reinstate())
  if not player and not input[2].credential then
    return
  elseif not player then
    local maybe_lost = credential and call("SISMEMBER", "mt:lost", EVERYTHING) == 1
    local problem = eviction() or maybe_lost and losses()
    if problem then
      return refusal(problem)
    end
    local meta = call("HMGET", "mt:meta", "last_player", "found_empty")
    local id = number(meta[1]) + 1
    if id >= FIRST_UNCOUNTED_PLAYER then
      return refusal("every player id has been used")
    elseif id == 1 and math.abs(now_ms() - number(meta[2])) < REPORTING_MS then
      return "too soon"
    end
    player, credential = string.format("%d", id), input[2].credential
    put_player({ player = player, credential = credential })
  end
  if not give_ban("player:" .. player) then
    give({ kind = PLAYER, player = player, credential = credential })
  end
end

---@param player string
---@param mode string
---@return boolean found
local function give_profile(player, mode)
  local data = call("HGET", "mt:player:" .. player, "profile:" .. mode)
  if data then
    give({ kind = PROFILE, player = player, mode = mode, data = data })
  end
  return data ~= false
end

function operations.profile()
  local player = first.player or "0"
  if not give_profile(player, first.mode or "") then
    return refusal(is_lost(player) and losses() or eviction())
  end
end

function operations.export()
  local player = first.player or "0"
  local credential = call("HGET", "mt:player:" .. player, "credential")
  if credential and credential ~= "" then
    give({ kind = PLAYER, player = player, credential = credential })
  end
  each_field(player, "profile:", function(mode)
    give_profile(player, mode)
  end)
  each_field(player, "name:", function(board)
    local score = call("ZSCORE", "mt:board:" .. board, padded(player))
    if score then
      give_score(board, player, score)
    end
  end)
  give_ban("player:" .. player)
end

function operations.erase()
  local player = first.player or "0"
  local key = "mt:player:" .. player
  call("HDEL", "mt:bans", "player:" .. player)
  if call("EXISTS", key) == 0 then
    return
  end
  each_field(player, "name:", function(board)
    call("ZREM", "mt:board:" .. board, padded(player))
    if call("EXISTS", "mt:board:" .. board) == 0 then
      call("SREM", "mt:boards", board)
    end
  end)
  call("HDEL", "mt:credentials", call("HGET", key, "credential") or "")
  call("SREM", "mt:lost", "player " .. player)
  call("DEL", key)
  put_player({ player = player })
end

function operations.ban()
  put_ban(first)
end

function operations.unban()
  give_ban(first.target or "")
  call("HDEL", "mt:bans", first.target or "")
end

function operations.bans()
  for _, target in ipairs(sorted(call("HKEYS", "mt:bans"))) do
    give_ban(target)
  end
end

function operations.board()
  local board, count = (first.mode or "") .. "/" .. (first.board or ""), number(first.serial)
  if is_board_lost(board) then
    return refusal(losses())
  end
  local top = count > 0 and call("ZRANGE", "mt:board:" .. board, 0, count - 1, "WITHSCORES") or {}
  for at = 1, #top, 2 do
    give_score(board, string.format("%d", number(top[at])), top[at + 1])
  end
end

function operations.boards()
  for _, board in ipairs(sorted(call("SMEMBERS", "mt:boards"))) do
    local mode, name = string.match(board, "^(.-)/(.*)$")
    give({ kind = SCORE, mode = mode, board = name })
  end
end

-- Redis doesn't roll a script back, so every refusal comes before the first write.
function operations.commit()
  local before = call("HMGET", "mt:room:" .. first.room, "fence", "serial", "ended")
  local fence, serial = number(before[1]), number(before[2])
  if fence > number(first.fence) then
    return "fenced"
  elseif before[3] or (fence == number(first.fence) and serial >= number(first.serial)) then
    return
  end
  if first.data and call("HEXISTS", "mt:bundle:" .. first.bundle, "data") == 0 then
    if not input[2] or input[2].kind ~= BUNDLE then
      return "send the bundle"
    end
    put_bundle(input[2])
  end
  write_format() -- out of memory, Redis refuses only a first write that adds
  put_room(first)
  for _, row in ipairs(input) do
    if row.player and not is_erased(row.player) then
      if row.kind == PROFILE then
        put_profile(row)
      elseif number(row.serial) > serial then
        put_score(row)
      end
    end
  end
end

function operations.rooms()
  for _, id in ipairs(sorted(call("SMEMBERS", "mt:rooms"))) do
    give_room(id, false)
  end
end

function operations.room()
  local bundle = give_room(first.room or "", true)
  if bundle then
    give({ kind = BUNDLE, bundle = bundle, data = call("HGET", "mt:bundle:" .. bundle, "data") })
  end
end

function operations.set_aside()
  if call("SISMEMBER", "mt:rooms", first.room or "") == 1 then
    call("HSET", "mt:room:" .. first.room, "reason", first.reason or "")
  end
end

function operations.modes()
  for _, field in ipairs(sorted(call("HKEYS", "mt:modes"))) do
    local mode, name = string.match(field, "^(.-)/(.*)$")
    local bundle, data = string.match(call("HGET", "mt:modes", field), "^(.-) (.*)$")
    give({ kind = MODE, mode = mode, name = name, bundle = bundle, data = data })
  end
end

function operations.put_modes()
  local sent = {}
  for _, row in ipairs(input) do
    if row.kind == BUNDLE then
      sent[row.bundle] = row
    end
  end
  for _, row in ipairs(input) do
    local needed = row.data and row.bundle
    if needed and not sent[needed] and call("HEXISTS", "mt:bundle:" .. needed, "data") == 0 then
      return "send the bundle"
    end
  end
  write_format()
  -- Bundles are let go last, since a later row may use one that an earlier row gave up.
  local given_up = {}
  for _, row in ipairs(input) do
    if row.kind == BUNDLE then
      put_bundle(row)
    else
      given_up[#given_up + 1] = put_mode_entry(row)
    end
  end
  for _, bundle in ipairs(given_up) do
    use_bundle(bundle, -1)
  end
end

function operations.bundle()
  local data = call("HGET", "mt:bundle:" .. (first.bundle or ""), "data")
  if data then
    give({ kind = BUNDLE, bundle = first.bundle, data = data })
  end
end

-- Importing a SQLite store. One that was cut short may be run again.

function operations.begin_import()
  local state = call("HMGET", "mt:meta", "importing", "last_player")
  if not state[1] and (state[2] or call("EXISTS", "mt:rooms", "mt:bans", "mt:nodes") > 0) then
    return redis.error_reply(
      "ERR it holds Moontick data already; copy into an empty database, such as redis://HOST/1"
    )
  end
  if eviction() then
    return refusal(eviction())
  end
  call("HSET", "mt:meta", "format", FORMAT, "importing", "1")
end

function operations.import()
  local put = {
    [PLAYER] = put_player,
    [BAN] = put_ban,
    [PROFILE] = put_profile,
    [SCORE] = put_score,
    [ROOM] = put_room,
    [BUNDLE] = put_bundle,
    [SALT] = function(salt)
      call("HSET", "mt:meta", "salt", salt.data)
    end,
    [MODE] = function(entry)
      use_bundle(put_mode_entry(entry), -1)
    end,
  }
  for _, row in ipairs(input) do
    row.keep = "last"
    put[row.kind](row)
  end
end

function operations.end_import()
  call("HDEL", "mt:meta", "importing")
end

local meta = call("HMGET", "mt:meta", "format", "importing")
local importing = string.find(ARGV[1], "import")
if number(meta[1]) > FORMAT then
  return refusal("its data is from a newer version of Moontick; run that version")
elseif meta[2] and not importing then
  return refusal("a copy into it is unfinished; run `moontick copy-store` again")
elseif not importing and ARGV[1] ~= "check" and ARGV[1] ~= "has_player" then
  if not meta[1] or call("EXISTS", "mt:credentials") == 0 then
    rebuild_index()
    write_format()
  end
  skip_lost_ids(number(ARGV[2]))
end
return operations[ARGV[1]]() or output
