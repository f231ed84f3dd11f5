-- The cluster, as it runs inside Redis (Lua 5.1). ARGV is an operation's name, the calling node,
-- and the operation's arguments. The reply is a list of {room, node, fence, data, silent}. All time
-- is Redis's, so the nodes' clocks don't matter.
--
--   mt:nodes          sorted set: node -> when its lease ends, in ms; 0 once it has left
--   mt:node:ID        hash: address, details, load (-1 when it isn't accepting), silent_at,
--                     chosen (for a room, since its last heartbeat), format (of the store it reads)
--   mt:owned:ID       set of the node's rooms
--   mt:inbox:ID       list of messages, each the sender's id and then the bytes
--   mt:listing:ROOM   hash: node, fence (as that node got it), pool, capacity, entry, tags
--   mt:pool:POOL      sorted set: room that has space -> people in it
--   mt:seats          hash: player -> room
--   mt:seated:ROOM    set of players
--   mt:promised:ROOM  sorted set: player on the way there -> when the promise ends
--   mt:search:PLAYER  hash: room that joining by mode has led to -> "offered", "tried", "refused",
--                     or "new"; it expires
--   mt:unread         set of the rooms whose seats are known only to their checkpoints
--   mt:release        hash: number, node, data
--
-- A room's fence is in the store's mt:room:ROOM, where every commit checks it.

local STORE_FORMAT = 2
local PROMISE_MS = 5000
local SEARCH_SECONDS = 30
local INBOX_SECONDS = 60
local ADOPTIONS_PER_HEARTBEAT = 16
local PEERS = 4
local NOBODY = "nobody" -- owns the checkpoints that came from a copy of a SQLite store

---@type table, table, string[]
local redis, cmsgpack, ARGV = redis, cmsgpack, ARGV ---@diagnostic disable-line: undefined-global
local call = redis.call
local me = ARGV[2]
local time = call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local output = {}

---@param text string|false|nil
---@return number
local function number(text)
  return tonumber(text or 0) or 0
end

---@param value number
---@return string
local function whole(value)
  return string.format("%.0f", value)
end

---@param room string
---@param node string
---@param fence? number
---@param data? string|false
---@param silent? boolean
local function give(room, node, fence, data, silent)
  output[#output + 1] = { room, node, fence or 0, data or "", silent and 1 or 0 }
end

-- Nodes

---@return string[]
local function leased_nodes()
  return call("ZRANGEBYSCORE", "mt:nodes", whole(now), "+inf")
end

---@param node string
---@return boolean
local function is_silent(node)
  return number(call("HGET", "mt:node:" .. node, "silent_at")) < now
end

---@param address string
---@param lease number
local function renew(address, lease)
  call("HSET", "mt:node:" .. me, "address", address, "silent_at", whole(now + lease / 2))
  call("HSET", "mt:node:" .. me, "format", STORE_FORMAT)
  call("ZADD", "mt:nodes", whole(now + lease), me)
end

-- Ties go to the caller, which saves a redirect. The load is counted at once, so that rooms placed
-- between two heartbeats don't all go to the same node.
---@param more_load number
---@param except? string
---@return string|nil
local function take_least_loaded(more_load, except)
  local best, least = nil, math.huge
  for _, node in ipairs(leased_nodes()) do
    local load = number(call("HGET", "mt:node:" .. node, "load"))
    if node ~= except and load >= 0 and not is_silent(node) then
      if load < least or (load == least and node == me) then
        best, least = node, load
      end
    end
  end
  if best then
    call("HINCRBY", "mt:node:" .. best, "load", more_load)
    call("HSET", "mt:node:" .. best, "chosen", 1)
  end
  return best
end

-- The nodes that follow this one in a ring. They change only when a node comes or goes, and the
-- players of different nodes fall back on different ones.
local function give_peers()
  local ring = leased_nodes()
  table.sort(ring)
  for at, node in ipairs(ring) do
    for step = 1, node == me and math.min(PEERS, #ring - 1) or 0 do
      give("", "peer", 0, call("HGET", "mt:node:" .. ring[(at + step - 1) % #ring + 1], "address"))
    end
  end
end

---@param node string
---@param message string
local function send(node, message)
  call("RPUSH", "mt:inbox:" .. node, me .. message)
  call("EXPIRE", "mt:inbox:" .. node, INBOX_SECONDS)
end

-- Rooms

---@param room string
---@return string|false
local function owner_of(room)
  return call("HGET", "mt:listing:" .. room, "node")
end

---@param room string
---@return number
local function fence_of(room)
  return math.max(1, number(call("HGET", "mt:room:" .. room, "fence")))
end

---@param room string|false
local function give_room(room)
  local node = room and owner_of(room)
  if room and node then
    give(room, node, fence_of(room), call("HGET", "mt:node:" .. node, "address"), is_silent(node))
  end
end

---@param room string
---@param node string
local function set_owner(room, node)
  call("SREM", "mt:owned:" .. (owner_of(room) or ""), room)
  call("SADD", "mt:owned:" .. node, room)
  call("HSET", "mt:listing:" .. room, "node", node, "fence", whole(fence_of(room)))
end

---@param room string
---@param node string
local function change_owner(room, node)
  call("HSET", "mt:room:" .. room, "fence", whole(fence_of(room) + 1))
  set_owner(room, node)
end

---@param room string
local function leave_pool(room)
  call("ZREM", "mt:pool:" .. (call("HGET", "mt:listing:" .. room, "pool") or ""), room)
end

---@param room string
local function update_pool(room)
  local listing = call("HMGET", "mt:listing:" .. room, "pool", "capacity")
  local people = call("SCARD", "mt:seated:" .. room)
  if listing[1] and listing[1] ~= "" and people < number(listing[2]) then
    call("ZADD", "mt:pool:" .. listing[1], people, room)
  else
    leave_pool(room)
  end
end

---@param room string
---@param node string
---@param pool string
---@param capacity string
---@param entry string
---@param tags string
local function put_listing(room, node, pool, capacity, entry, tags)
  leave_pool(room)
  set_owner(room, node)
  call("HSET", "mt:listing:" .. room, "pool", pool, "capacity", capacity, "entry", entry)
  call("HSET", "mt:listing:" .. room, "tags", tags)
  update_pool(room)
end

---@param room string
---@param wanted string a MessagePack map, or ""
---@return boolean
local function has_tags(room, wanted)
  if wanted == "" then
    return true
  end
  local packed = call("HGET", "mt:listing:" .. room, "tags") or ""
  local tags = packed ~= "" and cmsgpack.unpack(packed) or {}
  for name, value in pairs(cmsgpack.unpack(wanted)) do
    if tags[name] ~= value then
      return false
    end
  end
  return true
end

-- Seats

---@param player string
---@param room string
---@return string room where the player sits now
local function seat(player, room)
  local held = call("HGET", "mt:seats", player)
  if held and held ~= room and owner_of(held) then
    return held
  end
  call("HSET", "mt:seats", player, room)
  call("SADD", "mt:seated:" .. room, player)
  call("ZREM", "mt:promised:" .. room, player)
  return room
end

---@param player string
---@param room string
local function unseat(player, room)
  if call("HGET", "mt:seats", player) == room then
    call("HDEL", "mt:seats", player)
  end
  call("SREM", "mt:seated:" .. room, player)
end

---@param room string
local function unseat_all(room)
  for _, player in ipairs(call("SMEMBERS", "mt:seated:" .. room)) do
    unseat(player, room)
  end
end

---@param player string
---@param room string
---@return boolean kept
local function promise(player, room)
  local key = "mt:promised:" .. room
  call("ZREMRANGEBYSCORE", key, 0, whole(now))
  call("ZREM", key, player)
  local taken = call("SCARD", "mt:seated:" .. room) + call("ZCARD", key)
  if taken >= number(call("HGET", "mt:listing:" .. room, "capacity")) then
    return false
  end
  call("ZADD", key, whole(now + PROMISE_MS), player)
  call("PEXPIRE", key, PROMISE_MS)
  return true
end

-- Takes a few rooms of nodes whose lease ended by `ended`, so that the survivors share them.
---@param ended number
local function adopt(ended)
  local wanted = ADOPTIONS_PER_HEARTBEAT
  for _, node in ipairs(call("ZRANGEBYSCORE", "mt:nodes", 0, whole(ended))) do
    for _, room in ipairs(call("SPOP", "mt:owned:" .. node, wanted)) do
      change_owner(room, me)
      give(room, "own", fence_of(room))
      wanted = wanted - 1
    end
    if wanted == 0 then
      return
    end
    call("ZREM", "mt:nodes", node)
    call("DEL", "mt:node:" .. node)
  end
end

-- Operations

---@type table<string, fun(...: string): any>
local operations = {}

function operations.enter(address, lease)
  for _, node in ipairs(leased_nodes()) do
    if call("HGET", "mt:node:" .. node, "address") == address then
      call("HSET", "mt:node:" .. node, "silent_at", 0) -- most likely this node, before it died
    end
  end
  renew(address, number(lease))
  call("HSET", "mt:node:" .. me, "load", -1)
  for _, room in ipairs(call("SMEMBERS", "mt:rooms")) do
    if not owner_of(room) and call("HEXISTS", "mt:room:" .. room, "reason") == 0 then
      set_owner(room, NOBODY)
      call("SADD", "mt:unread", room)
      call("ZADD", "mt:nodes", 0, NOBODY)
    end
  end
  return number(call("HGET", "mt:release", "number"))
end

function operations.heartbeat(address, details, lease, load, can_judge, audit, release_seen)
  if number(call("ZSCORE", "mt:nodes", me)) < now then
    give("", "lapsed")
    can_judge = "0"
  end
  renew(address, number(lease))
  -- The node may have added up its load before it heard of a room that it has just been given.
  if call("HDEL", "mt:node:" .. me, "chosen") == 1 and number(load) >= 0 then
    load = whole(math.max(number(load), number(call("HGET", "mt:node:" .. me, "load"))))
  end
  call("HSET", "mt:node:" .. me, "details", details, "load", load)

  local release = call("HMGET", "mt:release", "number", "node")
  if number(release[1]) > number(release_seen) then
    give("", "release", number(release[1]), release[2] ~= me and call("HGET", "mt:release", "data"))
  end
  give_peers()
  for _, room in ipairs(audit == "1" and call("SMEMBERS", "mt:owned:" .. me) or {}) do
    give(room, "own", fence_of(room))
  end
  if number(load) >= 0 then
    adopt(can_judge == "1" and now - 1 or 0)
  end
end

function operations.leave()
  call("ZADD", "mt:nodes", 0, me)
  call("DEL", "mt:node:" .. me)
  send(me, "") -- ends the wait for a message
end

function operations.nodes()
  for _, node in ipairs(leased_nodes()) do
    give("", node, 0, call("HGET", "mt:node:" .. node, "details"), is_silent(node))
  end
end

-- A Redis that has lost its last writes may give a fence out twice. The node that it knows of wins.
---@param room string
---@param fence number
---@return boolean
local function is_outranked(room, fence)
  local node, given = owner_of(room), call("HGET", "mt:listing:" .. room, "fence")
  return fence_of(room) > fence or (number(given) == fence and node ~= me and node ~= NOBODY)
end

function operations.list(room, fence, pool, capacity, entry, tags, with_seats)
  if is_outranked(room, number(fence)) or call("HEXISTS", "mt:room:" .. room, "ended") == 1 then
    return
  end
  if number(fence) > fence_of(room) then -- Redis has lost data
    call("HSET", "mt:room:" .. room, "fence", fence)
  end
  if with_seats == "1" then
    call("SREM", "mt:unread", room)
    unseat_all(room)
    for at = 10, #ARGV do
      seat(ARGV[at], room)
    end
  end
  put_listing(room, me, pool, capacity, entry, tags)
  give(room, me, number(fence))
end

function operations.unlist(room)
  if owner_of(room) ~= me then
    return
  end
  call("SREM", "mt:unread", room)
  unseat_all(room)
  leave_pool(room)
  call("SREM", "mt:owned:" .. me, room)
  call("DEL", "mt:listing:" .. room, "mt:promised:" .. room)
  -- A room that never had a checkpoint may still have a fence, which earlier owners must meet.
  if call("SISMEMBER", "mt:rooms", room) == 0 and call("TTL", "mt:room:" .. room) == -1 then
    call("EXPIRE", "mt:room:" .. room, 30 * 86400)
  end
end

function operations.rooms()
  for _, node in ipairs(leased_nodes()) do
    for _, room in ipairs(call("SMEMBERS", "mt:owned:" .. node)) do
      give(room, node, 0, call("HGET", "mt:listing:" .. room, "entry"))
    end
  end
end

function operations.find_room(room)
  give_room(room)
end

-- Until a copied store's rooms have been read, anyone might turn out to sit in one of them.
---@param player string
---@return boolean
local function is_seat_unknown(player)
  return call("HEXISTS", "mt:seats", player) == 0 and call("EXISTS", "mt:unread") == 1
end

function operations.find_seat(player)
  if is_seat_unknown(player) then
    return give("", NOBODY, 0, "", true)
  end
  give_room(call("HGET", "mt:seats", player))
end

-- Returns how many rooms the search has led to, or nil if the refusal was not a part of one.
---@param search string
---@param room string
---@param was_seated boolean
---@return number?
local function note_refusal(search, room, was_seated)
  if room == "" then
    call("DEL", search)
    return 0
  end
  local state = call("HGET", search, room)
  if state == "offered" or state == "refused" or (state == "tried" and was_seated) then
    call("HSET", search, room, "refused")
    return call("HLEN", search)
  end
end

---@param search string
---@param room string
---@param state string
local function offer(search, room, state)
  call("HSET", search, room, state)
  call("EXPIRE", search, SEARCH_SECONDS)
  give_room(room)
end

function operations.place(new_room, _, pool, capacity, entry, tags, player, message)
  local search, most_rooms = "mt:search:" .. player, number(ARGV[13])
  local tried = note_refusal(search, ARGV[11], ARGV[12] == "1")
  if not tried then
    return
  end
  local range = tried < most_rooms / 2 and "ZREVRANGE" or "ZRANGE"
  for at = 0, tried < most_rooms and call("ZCARD", "mt:pool:" .. pool) - 1 or -1 do
    local room = call(range, "mt:pool:" .. pool, at, at)[1]
    local suits = call("HGET", search, room) ~= "refused" and has_tags(room, tags)
    if suits and not is_silent(owner_of(room) or "") and promise(player, room) then
      return offer(search, room, "offered")
    end
  end
  local node = new_room ~= "" and take_least_loaded(2)
  if node then
    put_listing(new_room, node, pool, capacity, entry, tags)
    promise(player, new_room)
    if node ~= me then
      send(node, message)
    end
    offer(search, new_room, "new")
  end
end

function operations.place_party(new_room, _, pool, capacity, entry, tags, seats, passed)
  for _, room in ipairs(pool ~= "" and call("ZREVRANGE", "mt:pool:" .. pool, 0, -1) or {}) do
    local space = number(call("HGET", "mt:listing:" .. room, "capacity"))
      - call("SCARD", "mt:seated:" .. room)
    local suits = space >= number(seats) and not string.find(passed, " " .. room .. " ", 1, true)
    if suits and has_tags(room, tags) and not is_silent(owner_of(room) or "") then
      return give_room(room)
    end
  end
  local node = take_least_loaded(1 + number(seats))
  if node then
    put_listing(new_room, node, pool, capacity, entry, tags)
    give_room(new_room)
  end
end

-- An offer is good for one try. Any other seating is a join by id, which no search may take over.
---@param player string
---@param room string
local function use_offer(player, room)
  local search = "mt:search:" .. player
  if call("HGET", search, room) == "offered" then
    call("HSET", search, room, "tried")
  else
    call("DEL", search)
  end
end

function operations.seat(player, room)
  local seated = owner_of(room) == me and not is_seat_unknown(player) and seat(player, room)
  if seated == room then
    use_offer(player, room)
  end
  give_room(seated)
  update_pool(room)
end

function operations.unseat(player, room)
  if owner_of(room) == me then
    unseat(player, room)
    update_pool(room)
  end
end

function operations.transfer(room, node, message)
  if owner_of(room) == me then
    local load = 1 + call("SCARD", "mt:seated:" .. room)
    local new_owner = node == "" and take_least_loaded(load, me) or node
    if not is_silent(new_owner) then
      change_owner(room, new_owner)
      send(new_owner, message)
    end
  end
  give_room(room)
end

function operations.send(to, message)
  for _, node in ipairs(to == "" and leased_nodes() or { to }) do
    if node ~= me or to == me then
      send(node, message)
    end
  end
end

-- Numbered by the clock, so that they still rise after Redis has lost data.
function operations.release(data)
  local next_number = math.max(now, number(call("HGET", "mt:release", "number")) + 1)
  call("HSET", "mt:release", "number", whole(next_number), "node", me, "data", data)
end

local operation = operations[ARGV[1]]
return operation(ARGV[3], ARGV[4], ARGV[5], ARGV[6], ARGV[7], ARGV[8], ARGV[9], ARGV[10]) or output
