-- A call's arguments and reply. ARGV is an operation's name, the highest player id that the caller
-- has heard of, then rows (see row.h) as field, value, field, value..., each ended by "". Zero and
-- empty fields are left out. The reply is a list of rows, or a phrase.

---@type table, string[]
local redis, ARGV = redis, ARGV ---@diagnostic disable-line: undefined-global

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

---@param list string[]
---@return string[]
local function sorted(list)
  table.sort(list)
  return list
end

---@param problem string|false|nil
---@return table|nil
local function refusal(problem)
  return problem and redis.error_reply("ERR " .. problem) or nil
end

return {
  call = redis.call,
  pcall = redis.pcall,
  operation = ARGV[1],
  heard_of = number(ARGV[2]),
  input = input,
  output = output,
  give = give,
  number = number,
  sorted = sorted,
  refusal = refusal,
  kinds = {
    PLAYER = "1",
    BAN = "2",
    PROFILE = "3",
    SCORE = "4",
    ROOM = "5",
    BUNDLE = "6",
    MODE = "7",
    SALT = "8",
    VALUE = "9",
    OUTCOME = "10",
    MESSAGE = "11",
  },
  ---@type table<string, fun(): any>
  operations = {}, -- the other modules add theirs
}
