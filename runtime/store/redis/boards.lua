-- Leaderboards. A board's own sorted set orders ties by id, as format 1 did. So those who share a
-- score are also in a second one, by when they got there. That one is only an index: whatever it
-- lacks, such as all that an older node wrote, is filled in as it is read.

local integrity = require("store.redis.integrity")
local request = require("store.redis.request")

local call, give, number, sorted = request.call, request.give, request.number, request.sorted
local refusal, kinds, operations = request.refusal, request.kinds, request.operations
local first = request.input[1]

local boards = {}

local LARGEST_SCORE = 1e308

---@param score number
---@return string
local function negated(score)
  return string.format("%.17g", 0 - score)
end

---@param player string
---@return string
function boards.padded(player)
  return string.rep("0", 10 - #player) .. player
end

---@param member string of either sorted set
---@return string
local function player_of(member)
  return string.format("%d", number(string.sub(member, -10)))
end

---@param board string MODE/BOARD
---@param player string
---@return string
local function tie_member(board, player)
  local since = call("HGET", "mt:player:" .. player, "since:" .. board) or "0"
  return string.rep("0", 17 - #since) .. since .. boards.padded(player)
end

---@param board string MODE/BOARD
---@return boolean
local function is_board_lost(board)
  if call("EXISTS", "mt:board:" .. board) == 0 and call("SREM", "mt:boards", board) == 1 then
    call("SADD", "mt:lost", "leaderboard " .. board)
  end
  return call("SISMEMBER", "mt:lost", "leaderboard " .. board) == 1
end

---@param old number?
---@param row StoreRow
---@return number
local function score_after(old, row)
  local score = number(row.score)
  if not old or row.keep == "last" then
    return score
  elseif row.keep == "sum" then
    return math.max(-LARGEST_SCORE, math.min(score + old, LARGEST_SCORE))
  end
  return (row.order == "low" and math.min or math.max)(score, old)
end

---@class BoardEntry
---@field board string MODE/BOARD
---@field player string
---@field name? string
---@field score? number
---@field since? string only if the score has changed

---@param board string MODE/BOARD
---@param player string
---@return BoardEntry
local function read_entry(board, player)
  local stored = call("ZSCORE", "mt:board:" .. board, boards.padded(player))
  if not stored then
    is_board_lost(board) -- notes it, before a write hides it
  end
  return { board = board, player = player, score = stored and -number(stored) or nil }
end

---@param entry BoardEntry
local function write_entry(entry)
  local board, player, score = entry.board, entry.player, entry.score
  if score and entry.since then
    call("ZADD", "mt:board:" .. board, negated(score), boards.padded(player))
    call("ZREM", "mt:ties:" .. board, tie_member(board, player))
    call("HSET", "mt:player:" .. player, "since:" .. board, entry.since)
    call("ZADD", "mt:ties:" .. board, negated(score), tie_member(board, player))
  end
  call("HSET", "mt:player:" .. player, "name:" .. board, entry.name or "")
  call("SADD", "mt:boards", board)
end

---@param rows StoreRow[]
local function note_orders(rows)
  local is_low = {}
  for _, row in ipairs(rows) do
    is_low[row.mode .. "/" .. (row.board or "")] = row.order == "low"
  end
  for board, low in pairs(is_low) do
    call(low and "SADD" or "SREM", "mt:low_boards", board)
  end
end

-- Each entry is read and written once, since Redis serves nobody else meanwhile, and a room that
-- has waited for it brings tens of thousands of scores.
---@param rows StoreRow[]
local function write_scores(rows)
  local entries, by_key = {}, {}
  for _, row in ipairs(rows) do
    local board = row.mode .. "/" .. (row.board or "")
    local key = row.player .. " " .. board
    if not by_key[key] then
      by_key[key] = read_entry(board, row.player)
      entries[#entries + 1] = by_key[key]
    end
    local entry = by_key[key]
    local score = score_after(entry.score, row)
    if score ~= entry.score then
      entry.score, entry.since = score, row.since or "0"
    end
    entry.name = row.name
  end
  for _, entry in ipairs(entries) do
    write_entry(entry)
  end
end

---@param rows StoreRow[]
function boards.put_scores(rows)
  write_scores(rows)
  note_orders(rows)
end

---@param row StoreRow
function boards.put_score(row)
  boards.put_scores({ row })
end

---@param board string MODE/BOARD
---@param player string
function boards.remove_score(board, player)
  call("ZREM", "mt:board:" .. board, boards.padded(player))
  call("ZREM", "mt:ties:" .. board, tie_member(board, player))
  if call("EXISTS", "mt:board:" .. board) == 0 then
    call("SREM", "mt:boards", board)
  end
end

---@param board string MODE/BOARD
---@param player string
---@param stored_score string
---@param keep? string
---@param rank? integer
function boards.give_score(board, player, stored_score, keep, rank)
  local mode, name = string.match(board, "^(.-)/(.*)$")
  local record = call("HMGET", "mt:player:" .. player, "name:" .. board, "since:" .. board)
  give({
    kind = kinds.SCORE,
    mode = mode,
    board = name,
    player = player,
    name = record[1],
    since = record[2],
    score = negated(number(stored_score)),
    keep = keep,
    rank = rank and string.format("%d", rank),
  })
end

-- Puts back a score that the caller remembers, unless the board has one.
---@param row StoreRow
function boards.restore_score(row)
  local key = "mt:board:" .. row.mode .. "/" .. (row.board or "")
  if not call("ZSCORE", key, boards.padded(row.player)) then
    write_scores({ row })
  end
end

---@param board string MODE/BOARD
---@param stored_score string
local function index_tie(board, stored_score)
  local ties = "mt:ties:" .. board
  call("ZREMRANGEBYSCORE", ties, stored_score, stored_score)
  for _, member in ipairs(call("ZRANGEBYSCORE", "mt:board:" .. board, stored_score, stored_score)) do
    call("ZADD", ties, stored_score, tie_member(board, player_of(member)))
  end
end

-- Of those who have that score.
---@param board string MODE/BOARD
---@param stored_score string
---@return integer ahead how many have a better one
---@return integer start where they begin in the index
---@return integer count
local function find_tie(board, stored_score)
  local key, ties, beyond = "mt:board:" .. board, "mt:ties:" .. board, "(" .. stored_score
  local count = call("ZCOUNT", key, stored_score, stored_score)
  if call("ZCOUNT", ties, stored_score, stored_score) ~= count then
    index_tie(board, stored_score)
  end
  local ahead = first.order == "low" and call("ZCOUNT", key, beyond, "+inf")
    or call("ZCOUNT", key, "-inf", beyond)
  return ahead, call("ZCOUNT", ties, "-inf", beyond), count
end

-- Gives the rows from that place, counted from 0, up to `stop` or to the end of their tie.
---@param board string MODE/BOARD
---@param place integer
---@param stop integer
---@return integer next_place
local function give_tie(board, place, stop)
  local key = "mt:board:" .. board
  local score =
    call(first.order == "low" and "ZREVRANGE" or "ZRANGE", key, place, place, "WITHSCORES")[2]
  local ahead, start, count = find_tie(board, score)
  stop = math.min(stop, ahead + count)
  local members =
    call("ZRANGE", "mt:ties:" .. board, start + place - ahead, start + stop - ahead - 1)
  for _, member in ipairs(members) do
    if call("ZSCORE", key, string.sub(member, -10)) ~= score then
      index_tie(board, score)
      return place
    end
  end
  for at, member in ipairs(members) do
    boards.give_score(board, player_of(member), score, nil, place + at)
  end
  return stop
end

---@param board string MODE/BOARD
---@param player string
---@return integer? place from 0
local function place_of(board, player)
  local score = call("ZSCORE", "mt:board:" .. board, boards.padded(player))
  if not score then
    return nil
  end
  local ties, member = "mt:ties:" .. board, tie_member(board, player)
  if call("ZSCORE", ties, member) ~= score then
    index_tie(board, score)
  end
  local ahead, start = find_tie(board, score)
  return ahead + call("ZRANK", ties, member) - start
end

function operations.board()
  local board, count = (first.mode or "") .. "/" .. (first.board or ""), number(first.serial)
  if is_board_lost(board) then
    return refusal(integrity.losses())
  end
  if not first.order and call("SISMEMBER", "mt:low_boards", board) == 1 then
    first.order = "low"
  end
  local size, middle =
    call("ZCARD", "mt:board:" .. board), first.player and place_of(board, first.player)
  if first.player and not middle then
    return
  end
  local place = math.max(math.min((middle or 0) - math.floor(count / 2), size - count), 0)
  local stop = math.min(place + count, size)
  while place < stop do
    place = give_tie(board, place, stop)
  end
end

function operations.boards()
  for _, board in ipairs(sorted(call("SMEMBERS", "mt:boards"))) do
    local mode, name = string.match(board, "^(.-)/(.*)$")
    give({ kind = kinds.SCORE, mode = mode, board = name })
  end
end

return boards
