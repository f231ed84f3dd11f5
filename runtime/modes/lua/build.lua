--- `game.build`: runs a file's function once for a version, and gives each room a copy of the results.
---
--- The file runs with globals of its own, so its results can depend only on the version and the
--- arguments. They wait in the bundle's memo (modes/memo.h), and a large member of one stays there
--- until a script reads it (vm/lazy.h).
local native = require "lua.native"

local format, pairs = string.format, native.pairs

--- The members that a table still lacks, by their numbers in the memo.
---@alias Unread table<string, integer>

---@class Built
---@field count integer
---@field results table<integer, any> without their large members
---@field unread table<integer, Unread>

local build = {}

--- In bytes of MessagePack.
build.LARGE = 4096

---@param pass Pass
---@return table globals
local function new_globals(pass)
  local globals = require("lua.environment").new()
  globals.game = setmetatable({}, {
    __index = function(_, name)
      native.fail(format("a file that game.build runs has no game.%s; it only returns data", name))
    end,
  })
  for name in pairs(require "lua.data") do
    globals.game[name] = pass.globals.game[name]
  end
  return globals
end

---@param pass Pass
---@param file string
---@param arguments table
---@return table results with their number as `n`
local function run(pass, file, arguments)
  local random = native.swap_random(0)
  local _ <close> = setmetatable({}, {
    __close = function()
      native.swap_random(random)
      native.metatable("").__index = pass.globals.string
    end,
  })
  local files = require("lua.files").new(pass.files.mode, new_globals(pass))
  files.reach = pass.files.reach
  local fn = files:run(file, file)
  if type(fn) ~= "function" then
    native.fail(format("game.build: %s must return a function", native.path(file)))
  end
  return table.pack(fn(table.unpack(arguments, 1, arguments.n)))
end

---@param results table
---@param what string
---@return string built a Built, packed
local function put_away(results, what)
  local built, numbers = { count = results.n, results = {}, unread = {} }, {}
  local function number_of(member, key)
    if numbers[member] == nil then
      local packed = native.pack(member, format("%s.%s", what, key))
      numbers[member] = #packed >= build.LARGE and native.keep(packed) or false
    end
    return numbers[member]
  end
  for index = 1, results.n do
    local result, rest, unread = results[index], {}, {}
    for key, member in pairs(type(result) == "table" and result or {}) do
      unread[key] = type(key) == "string" and type(member) == "table" and number_of(member, key)
        or nil
      if not unread[key] then
        rest[key] = member
      end
    end
    built.unread[index] = next(unread) and unread
    built.results[index] = next(unread) and rest or result
    native.pack(built.results[index], what) -- so that an error names its place as the script would
  end
  return native.pack(built, what)
end

---@param draft Draft
---@param value table
---@param key string
local function read_member(draft, value, key)
  local unread = draft.unread[value]
  local member = native.unpack(unread[key])
  if draft.name_member then
    draft.name_member(value, key, member)
  end
  native.set_member(value, key, member)
  unread[key] = nil
end

---@param draft Draft
---@param value table
---@param unread Unread
local function make_lazy(draft, value, unread)
  local function read(key)
    if unread[key] then
      native.leniently(read_member, draft, value, key)
    end
  end
  local metatable = {}
  function metatable.__index(_, key)
    if unread[key] then
      read(key)
      return value[key]
    end
  end
  function metatable.__newindex(_, key, member)
    native.set_member(value, key, member)
    unread[key] = nil
  end
  draft.unread = draft.unread or {}
  draft.unread[value] = unread
  native.set_lazy(value, metatable, function()
    if not draft.leaves_unread then
      for key in pairs(unread) do
        read(key)
      end
      native.set_lazy(value)
    end
  end)
end

---@param pass Pass
---@param module any
---@param ... any
---@return any ...
function build.call(pass, module, ...)
  local file = pass.files:locate(module)
  local call = { file = file, folder = native.calling_folder(), arguments = table.pack(...) }
  local asked = native.pack(call, "game.build")
  local question = native.keep(asked)
  ---@type integer|string?
  local answer = question and native.answer(question)
  if not answer then
    answer = put_away(run(pass, file, native.unpack(asked).arguments), "game.build: the result")
    native.set_answer(question, native.keep(answer))
  end
  local built = native.unpack(answer) --[[@as Built]]
  for index, unread in pairs(built.unread) do
    make_lazy(pass.draft, built.results[index], unread)
  end
  return table.unpack(built.results, 1, built.count)
end

--- Takes a table apart without reading what is unread.
---@param draft Draft
---@param value any
---@return any present
---@return Unread
function build.split(draft, value)
  local unread = draft.unread[value]
  if not unread or not next(unread) then
    return value, {}
  end
  local present = {}
  draft.leaves_unread = true
  for key, member in pairs(value) do
    present[key] = member
  end
  draft.leaves_unread = nil
  return present, unread
end

return build
