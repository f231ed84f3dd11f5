-- The store, as it runs inside Redis (Lua 5.1): its keys, importing, and the choice of operation.
--
--   mt:meta                hash: format, last_player, importing, salt, found_empty (in ms),
--                          lost_up_to (the ids that were given out before everything was lost)
--   mt:lost                set of the losses that the operator has yet to accept
--   mt:credentials         hash: credential -> player
--   mt:player:ID           hash: credential, profile:MODE -> data, name:MODE/BOARD -> name,
--                          lost (its member of mt:lost); from format 2, since:MODE/BOARD -> time
--   mt:bans                hash: target -> "UNTIL REASON"
--   mt:ban_notes           hash: target -> "SINCE NAME"; since format 2
--   mt:boards              set of MODE/BOARD
--   mt:board:MODE/BOARD    sorted set of padded ids; scores are negated
--   mt:ties:MODE/BOARD     the same, of padded times and ids; since format 2
--   mt:low_boards          set of each MODE/BOARD whose latest score was "low"; since format 2
--   mt:rooms               set of the rooms that have a checkpoint
--   mt:room:ID             hash: mode, fence, serial, bundle, reason, data; or fence, serial, ended
--   mt:bundle:HASH         hash: data, uses
--   mt:modes               hash: MODE/NAME -> "BUNDLE DATA"; since format 2
--   mt:spaces              set of the spaces of storage that have a value; like the rest, since 2
--   mt:values:SPACE        hash: key -> data
--   mt:versions:SPACE      hash: key -> version; "" -> the highest that was deleted
--   mt:weights             hash: space -> the bytes that count against its quota
--   mt:keys:SPACE          sorted set of its keys, to list them in order
--   mt:outcomes:ROOM       hash: a request's id -> the version or the serial that it made
--   mt:messages            sorted set of "SERIAL SIZE TOPICDATA", by serial; SIZE is the topic's
--
-- The cluster's script raises `fence` in mt:room:ID, reads mt:rooms, and notes each node's
-- `format` in mt:node:ID.

local boards = require("store.redis.boards")
local integrity = require("store.redis.integrity")
local players = require("store.redis.players")
local request = require("store.redis.request")
local rooms = require("store.redis.rooms")
local shared = require("store.redis.shared")

local call, number, refusal, kinds = request.call, request.number, request.refusal, request.kinds
local input, operations = request.input, request.operations

-- Importing a SQLite store. One that was cut short may be run again.

function operations.begin_import()
  local state = call("HMGET", "mt:meta", "importing", "last_player")
  local has_data = number(state[2]) > 0
    or call("EXISTS", "mt:rooms", "mt:bans", "mt:nodes", "mt:spaces") > 0
  if not state[1] and has_data then
    return refusal(
      "it holds Moontick data already; copy into an empty database, such as redis://HOST/1"
    )
  end
  if integrity.eviction() then
    return refusal(integrity.eviction())
  end
  call("HSET", "mt:meta", "format", integrity.FORMAT, "importing", "1")
end

function operations.import()
  local put = {
    [kinds.PLAYER] = players.put_player,
    [kinds.BAN] = players.put_ban,
    [kinds.PROFILE] = players.put_profile,
    [kinds.SCORE] = boards.put_score,
    [kinds.ROOM] = rooms.put_room,
    [kinds.BUNDLE] = rooms.put_bundle,
    [kinds.VALUE] = shared.put_value,
    [kinds.OUTCOME] = shared.put_outcome,
    [kinds.MESSAGE] = shared.put_message,
    [kinds.SALT] = function(salt)
      call("HSET", "mt:meta", "salt", salt.data)
    end,
    [kinds.MODE] = function(entry)
      rooms.use_bundle(rooms.put_mode_entry(entry), -1)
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

local ONLY_LOOKS = { check = true, has_player = true, sample = true }

local meta = call("HMGET", "mt:meta", "format", "importing")
local importing = string.find(request.operation, "import")
if number(meta[1]) > integrity.FORMAT then
  return refusal("its data is from a newer version of Moontick; run that version")
elseif meta[2] and not importing then
  return refusal("a copy into it is unfinished; run `moontick copy-store` again")
elseif not importing and not ONLY_LOOKS[request.operation] then
  if not meta[1] or call("EXISTS", "mt:credentials") == 0 then
    integrity.rebuild_index()
    integrity.write_format()
  end
  integrity.skip_lost_ids(request.heard_of)
end
return operations[request.operation]() or request.output
