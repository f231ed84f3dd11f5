-- Leaderboards.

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

---@param board string MODE/BOARD
---@return boolean
local function is_board_lost(board)
  if call("EXISTS", "mt:board:" .. board) == 0 and call("SREM", "mt:boards", board) == 1 then
    call("SADD", "mt:lost", "leaderboard " .. board)
  end
  return call("SISMEMBER", "mt:lost", "leaderboard " .. board) == 1
end

---@param row StoreRow
function boards.put_score(row)
  local board, member = row.mode .. "/" .. (row.board or ""), boards.padded(row.player)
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
---@param keep? string
function boards.give_score(board, player, stored_score, keep)
  local mode, name = string.match(board, "^(.-)/(.*)$")
  give({
    kind = kinds.SCORE,
    mode = mode,
    board = name,
    player = player,
    name = call("HGET", "mt:player:" .. player, "name:" .. board),
    score = negated(number(stored_score)),
    keep = keep,
  })
end

-- Puts back a score that the caller remembers, unless the board has one.
---@param row StoreRow
function boards.restore_score(row)
  local key = "mt:board:" .. row.mode .. "/" .. (row.board or "")
  if not call("ZSCORE", key, boards.padded(row.player)) then
    boards.put_score(row)
  end
end

function operations.board()
  local board, count = (first.mode or "") .. "/" .. (first.board or ""), number(first.serial)
  if is_board_lost(board) then
    return refusal(integrity.losses())
  end
  local top = count > 0 and call("ZRANGE", "mt:board:" .. board, 0, count - 1, "WITHSCORES") or {}
  for at = 1, #top, 2 do
    boards.give_score(board, string.format("%d", number(top[at])), top[at + 1])
  end
end

function operations.boards()
  for _, board in ipairs(sorted(call("SMEMBERS", "mt:boards"))) do
    local mode, name = string.match(board, "^(.-)/(.*)$")
    give({ kind = kinds.SCORE, mode = mode, board = name })
  end
end

return boards
