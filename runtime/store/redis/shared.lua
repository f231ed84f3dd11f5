-- What rooms share: values, the outcomes of requests, and messages.

local integrity = require("store.redis.integrity")
local request = require("store.redis.request")

local call, give, number, sorted = request.call, request.give, request.number, request.sorted
local kinds, input, operations = request.kinds, request.input, request.operations
local first = request.input[1]

local shared = {}

local MESSAGES_KEPT = 10000 -- as MT_STORE_MESSAGES_KEPT
local VALUE_OVERHEAD = 100 -- as MT_STORE_VALUE_OVERHEAD

---@param count number
---@return string
local function whole(count)
  return string.format("%.0f", count)
end

---@param space string
---@param key string
---@return number
local function version_of(space, key)
  return number(call("HGET", "mt:versions:" .. space, key))
end

-- What the row would add to its space's weight.
---@param row StoreRow
---@return integer
local function growth_of(row)
  local old = call("HSTRLEN", "mt:values:" .. row.mode, row.name)
  local overhead = #row.name + VALUE_OVERHEAD
  return (row.data and #row.data + overhead or 0) - (old > 0 and old + overhead or 0)
end

---@param row StoreRow with no name, it has the highest version that was deleted
function shared.put_value(row)
  call("HSET", "mt:versions:" .. row.mode, row.name or "", row.version or "0")
  if row.name then
    call("HINCRBY", "mt:weights", row.mode, whole(growth_of(row)))
    call("HSET", "mt:values:" .. row.mode, row.name, row.data)
    call("ZADD", "mt:keys:" .. row.mode, 0, row.name)
    call("SADD", "mt:spaces", row.mode)
  end
end

-- New keys count from the highest version that was deleted, so that no key has the same one twice.
---@param row StoreRow
---@return string|false version
---@return string? quota if that refused it
local function write_value(row)
  local space, old = row.mode, version_of(row.mode, row.name)
  if row.checked and old ~= number(row.version) then
    return false
  end
  local growth = growth_of(row)
  local weight = number(call("HGET", "mt:weights", space)) + growth
  if row.quota and growth > 0 and weight > number(row.quota) then
    return false, row.quota
  end
  local deleted = (old == 0 or not row.data) and version_of(space, "") or 0
  local version = whole(math.max(old, deleted) + 1)
  shared.put_value({
    mode = space,
    name = row.data and row.name,
    version = version,
    data = row.data,
  })
  if not row.data then
    call("HSET", "mt:weights", space, whole(math.max(weight, 0)))
    call("HDEL", "mt:versions:" .. space, row.name)
    call("HDEL", "mt:values:" .. space, row.name)
    call("ZREM", "mt:keys:" .. space, row.name)
    if call("EXISTS", "mt:keys:" .. space) == 0 then
      call("SREM", "mt:spaces", space)
    end
  end
  return version
end

---@param row StoreRow
function shared.put_message(row)
  call(
    "ZADD",
    "mt:messages",
    row.serial,
    row.serial .. " " .. #row.name .. " " .. row.name .. row.data
  )
end

---@return string|nil
local function latest_message()
  return string.match(call("ZRANGE", "mt:messages", -1, -1)[1] or "", "^%d+")
end

-- Numbers keep up with the clock, so they are past any that a room heard before a loss.
---@param row StoreRow
---@return string serial
local function publish(row)
  local serial = whole(math.max(number(latest_message()) + 1, integrity.now_ms() * 1000))
  shared.put_message({ serial = serial, name = row.name, data = row.data })
  call("ZREMRANGEBYRANK", "mt:messages", 0, -MESSAGES_KEPT - 1)
  return serial
end

---@param row StoreRow
function shared.put_outcome(row)
  call("HSET", "mt:outcomes:" .. row.room, row.serial, row.version)
end

-- Does what a commit's rows ask, and gives the outcomes. One that is repeated only gives them.
---@param repeated boolean
function shared.commit_requests(repeated)
  local outcomes = "mt:outcomes:" .. first.room
  for _, row in ipairs(input) do
    if row.kind == kinds.OUTCOME and not repeated then
      for _, id in ipairs(call("HKEYS", outcomes)) do
        if number(id) < number(row.serial) then
          call("HDEL", outcomes, id)
        end
      end
    elseif row.kind == kinds.VALUE or row.kind == kinds.MESSAGE then
      local version, quota = call("HGET", outcomes, row.serial), nil
      if not version and not repeated then
        version, quota = (row.kind == kinds.VALUE and write_value or publish)(row)
        if version then
          call("HSET", outcomes, row.serial, version)
        end
      end
      give({ kind = kinds.OUTCOME, serial = row.serial, version = version, quota = quota })
    end
  end
  if not first.data and not repeated then
    call("DEL", outcomes)
  end
end

function operations.read()
  local space, key = first.mode or "", first.name or ""
  local data = call("HGET", "mt:values:" .. space, key)
  if data then
    local version = call("HGET", "mt:versions:" .. space, key)
    give({ kind = kinds.VALUE, mode = space, name = key, version = version, data = data })
  elseif call("SISMEMBER", "mt:lost", integrity.EVERYTHING) == 1 then
    return request.refusal(integrity.losses())
  end
end

function operations.write()
  integrity.write_format()
  local version, quota = write_value(first)
  give({ kind = kinds.OUTCOME, version = version, quota = quota })
end

function operations.keys()
  local space, from = first.mode or "", "[" .. (first.name or "")
  for _, key in
    ipairs(call("ZRANGEBYLEX", "mt:keys:" .. space, from, "+", "LIMIT", 0, first.serial))
  do
    local version = call("HGET", "mt:versions:" .. space, key)
    give({ kind = kinds.VALUE, mode = space, name = key, version = version })
  end
end

function operations.spaces()
  for _, space in ipairs(sorted(call("SMEMBERS", "mt:spaces"))) do
    give({ kind = kinds.VALUE, mode = space })
  end
end

function operations.latest_message()
  local serial = latest_message()
  if serial then
    give({ kind = kinds.MESSAGE, serial = serial })
  end
end

function operations.messages()
  local after = "(" .. (first.version or "0")
  for _, entry in
    ipairs(call("ZRANGEBYSCORE", "mt:messages", after, "+inf", "LIMIT", 0, first.serial))
  do
    local serial, size, rest = string.match(entry, "^(%d+) (%d+) (.*)$")
    local topic, data = string.sub(rest, 1, number(size)), string.sub(rest, number(size) + 1)
    give({ kind = kinds.MESSAGE, serial = serial, name = topic, data = data })
  end
end

return shared
