-- Rooms' checkpoints, modes' versions, and the bundles that both use.

local boards = require("store.redis.boards")
local integrity = require("store.redis.integrity")
local players = require("store.redis.players")
local request = require("store.redis.request")
local shared = require("store.redis.shared")

local call, give, number, sorted = request.call, request.give, request.number, request.sorted
local kinds, input, operations = request.kinds, request.input, request.operations
local first = request.input[1]

local rooms = {}

-- How long an ended room is remembered: enough for its owner to repeat the last commit, or, if it
-- ever changed owner, for an earlier one to wake up and be refused.
local ENDED_SECONDS, ENDED_AFTER_MOVING_SECONDS = 3600, 30 * 86400

---@param bundle string|false|nil
---@param change integer
function rooms.use_bundle(bundle, change)
  if bundle and call("HINCRBY", "mt:bundle:" .. bundle, "uses", change) <= 0 then
    call("DEL", "mt:bundle:" .. bundle)
  end
end

---@param row StoreRow
function rooms.put_bundle(row)
  call("HSET", "mt:bundle:" .. row.bundle, "data", row.data or "")
end

---@param room StoreRow
function rooms.put_room(room)
  local key = "mt:room:" .. room.room
  local old_bundle = call("HGET", key, "bundle")
  local new_bundle = room.data and room.bundle or false
  if new_bundle ~= old_bundle then
    rooms.use_bundle(new_bundle, 1)
    rooms.use_bundle(old_bundle, -1)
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
      kind = kinds.ROOM,
      room = id,
      mode = room[1],
      fence = room[2],
      serial = room[3],
      bundle = room[4],
      reason = room[5],
      data = with_data and call("HGET", key, "data"),
    })
  elseif call("SISMEMBER", "mt:rooms", id) == 1 then
    give({ kind = kinds.ROOM, room = id, fence = room[2], reason = "Redis has lost its checkpoint" })
  end
  return room[4]
end

---@param entry StoreRow
---@return string|nil bundle that it used before
function rooms.put_mode_entry(entry)
  local field = entry.mode .. "/" .. entry.name
  local old_bundle = string.match(call("HGET", "mt:modes", field) or "", "^[^ ]+")
  if entry.data then
    rooms.use_bundle(entry.bundle, 1)
    call("HSET", "mt:modes", field, (entry.bundle or "") .. " " .. entry.data)
  else
    call("HDEL", "mt:modes", field)
  end
  return old_bundle
end

-- A commit is answered with its players' scores, which come back with the next one. If Redis has
-- lost the room by then, they are restored with the profiles, so that the two still agree.
local TOTAL = "total"

-- The boards are the room's mode's, whatever its profiles are named.
local function give_totals()
  local given = {}
  for _, row in ipairs(input) do
    if row.kind == kinds.PROFILE and not given[row.player] then
      given[row.player] = true
      players.give_scores(row.player, first.mode, TOTAL)
    end
  end
end

local function restore_totals()
  local has_profile = {}
  for _, row in ipairs(input) do
    if row.kind == kinds.PROFILE then
      has_profile[row.player] = not players.is_erased(row.player)
    end
  end
  for _, row in ipairs(input) do
    if row.keep == TOTAL and has_profile[row.player] then
      boards.restore_score(row)
    end
  end
end

---@param serial number that of the last commit, whose scores are in already
local function put_profiles_and_scores(serial)
  local is_erased, scores = {}, {}
  for _, row in ipairs(input) do
    if row.player and is_erased[row.player] == nil then
      is_erased[row.player] = players.is_erased(row.player)
    end
    if row.player and not is_erased[row.player] then
      if row.kind == kinds.PROFILE then
        players.put_profile(row)
      elseif number(row.serial) > serial then
        scores[#scores + 1] = row
      end
    end
  end
  boards.put_scores(scores)
end

-- Redis doesn't roll a script back, so every refusal comes before the first write.
function operations.commit()
  local before = call("HMGET", "mt:room:" .. first.room, "fence", "serial", "ended")
  local fence, serial = number(before[1]), number(before[2])
  if fence > number(first.fence) then
    return "fenced"
  elseif before[3] or (fence == number(first.fence) and serial >= number(first.serial)) then
    shared.commit_requests(true)
    return give_totals()
  end
  if first.data and call("HEXISTS", "mt:bundle:" .. first.bundle, "data") == 0 then
    if not input[2] or input[2].kind ~= kinds.BUNDLE then
      return "send the bundle"
    end
    rooms.put_bundle(input[2])
  end
  integrity.write_format() -- out of memory, Redis refuses only a first write that adds
  rooms.put_room(first)
  if not before[2] then
    restore_totals()
  end
  put_profiles_and_scores(serial)
  shared.commit_requests(false)
  give_totals()
end

function operations.rooms()
  for _, id in ipairs(sorted(call("SMEMBERS", "mt:rooms"))) do
    give_room(id, false)
  end
end

function operations.room()
  local bundle = give_room(first.room or "", true)
  if bundle then
    give({
      kind = kinds.BUNDLE,
      bundle = bundle,
      data = call("HGET", "mt:bundle:" .. bundle, "data"),
    })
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
    give({ kind = kinds.MODE, mode = mode, name = name, bundle = bundle, data = data })
  end
end

function operations.put_modes()
  local sent = {}
  for _, row in ipairs(input) do
    if row.kind == kinds.BUNDLE then
      sent[row.bundle] = row
    end
  end
  for _, row in ipairs(input) do
    local needed = row.data and row.bundle
    if needed and not sent[needed] and call("HEXISTS", "mt:bundle:" .. needed, "data") == 0 then
      return "send the bundle"
    end
  end
  integrity.write_format()
  -- Bundles are let go last, since a later row may use one that an earlier row gave up.
  local given_up = {}
  for _, row in ipairs(input) do
    if row.kind == kinds.BUNDLE then
      rooms.put_bundle(row)
    else
      given_up[#given_up + 1] = rooms.put_mode_entry(row)
    end
  end
  for _, bundle in ipairs(given_up) do
    rooms.use_bundle(bundle, -1)
  end
end

function operations.bundle()
  local data = call("HGET", "mt:bundle:" .. (first.bundle or ""), "data")
  if data then
    give({ kind = kinds.BUNDLE, bundle = first.bundle, data = data })
  end
end

return rooms
