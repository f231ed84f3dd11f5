-- The format, the count of players, and noticing what Redis has lost.

local request = require("store.redis.request")

local call, give, number, sorted = request.call, request.give, request.number, request.sorted
local refusal, kinds, operations = request.refusal, request.kinds, request.operations
local first = request.input[1]

local integrity = {}

integrity.FORMAT = 2
integrity.FIRST_UNCOUNTED_PLAYER = 1000000000
integrity.EVERYTHING = "everything"

-- After a loss: how many more ids other nodes may have given out than the first to report knows of.
local SKIPPED_IDS = 100000

-- A node stops writing once the format is past its own. So in a rolling upgrade the number rises
-- only when the last of the older nodes has gone; until then, they ignore the new keys.
function integrity.write_format()
  local format = integrity.FORMAT
  if number(call("HGET", "mt:meta", "format")) < integrity.FORMAT then
    for _, node in ipairs(call("ZRANGEBYSCORE", "mt:nodes", call("TIME")[1] .. "000", "+inf")) do
      format = math.min(format, tonumber(call("HGET", "mt:node:" .. node, "format") or 1) or 1)
    end
  end
  call("HSET", "mt:meta", "format", format)
end

-- Also called for each player in a commit, whom the caller may have from a checkpoint.
---@param player string
function integrity.reserve_id(player)
  local id = number(player)
  if
    id < integrity.FIRST_UNCOUNTED_PLAYER and id > number(call("HGET", "mt:meta", "last_player"))
  then
    call("HSET", "mt:meta", "last_player", player)
  end
end

---@return number
function integrity.now_ms()
  local time = call("TIME")
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Managed services often forbid CONFIG, and allow INFO.
---@return string|false
function integrity.eviction()
  local info = request.pcall("INFO", "memory")
  local policy = type(info) == "string" and string.match(info, "maxmemory_policy:(%S+)")
  return policy ~= "noeviction"
    and policy
    and "Redis's maxmemory-policy is "
      .. policy
      .. ", which lets it drop players' data; set it to noeviction"
end

---@return string|false
function integrity.losses()
  local some = sorted(call("SRANDMEMBER", "mt:lost", 5))
  return #some > 0
    and "Redis has lost data ("
      .. table.concat(some, ", ")
      .. "); restore a backup, or go on without it by giving Redis the command DEL mt:lost"
end

-- Every record has a credential, so one without is what the nodes wrote back after it was lost.
---@param player string
---@return boolean
function integrity.is_lost(player)
  local key = "mt:player:" .. player
  local record = call("HMGET", key, "credential", "lost")
  local credential, loss = record[1], record[2]
  if not credential and not loss then
    local lost_up_to, id = call("HGET", "mt:meta", "lost_up_to"), number(player)
    if lost_up_to and (id <= number(lost_up_to) or id >= integrity.FIRST_UNCOUNTED_PLAYER) then
      loss = integrity.EVERYTHING
    else
      loss = "player " .. player
      call("SADD", "mt:lost", loss)
    end
    call("HSET", key, "lost", loss)
  end
  return loss and call("SISMEMBER", "mt:lost", loss) == 1
end

-- The records say all that mt:credentials and last_player do.
function integrity.rebuild_index()
  call("HSET", "mt:credentials", "indexed", "") -- so that it exists with no players
  call("HSET", "mt:meta", "found_empty", string.format("%.0f", integrity.now_ms()))
  local cursor = "0"
  repeat
    local page = call("SCAN", cursor, "MATCH", "mt:player:*", "COUNT", 1000)
    for _, key in ipairs(page[2]) do
      local player, credential = string.match(key, "%d+$"), call("HGET", key, "credential")
      integrity.reserve_id(player)
      if credential and credential ~= "" then
        call("HSET", "mt:credentials", credential, player)
      end
    end
    cursor = page[1]
  until cursor == "0"
end

---@param heard_of number
function integrity.skip_lost_ids(heard_of)
  local last = number(call("HGET", "mt:meta", "last_player"))
  if heard_of > last then
    local skipped = string.format("%d", heard_of + SKIPPED_IDS)
    call("HSET", "mt:meta", "last_player", skipped)
    if last == 0 then
      call("SADD", "mt:lost", integrity.EVERYTHING)
      call("HSET", "mt:meta", "lost_up_to", skipped)
    end
  end
end

-- A write, so that it fails on a replica and when Redis is out of memory or disk.
function operations.probe()
  integrity.write_format()
  if first.data then
    call("HSETNX", "mt:meta", "salt", first.data)
  end
  local meta = call("HMGET", "mt:meta", "salt", "last_player", "found_empty")
  give({
    kind = kinds.SALT,
    data = meta[1],
    player = meta[2],
    serial = meta[3],
    reason = integrity.eviction() or integrity.losses(),
  })
end

function operations.check()
  return refusal(integrity.eviction())
end

return integrity
