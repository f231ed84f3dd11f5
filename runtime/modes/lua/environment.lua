--- The globals that scripts see: a fresh copy of the sandbox for each load.
local native = require "lua.native"
local validators = require "lua.validators"

local fail = validators.fail

local environment = {}

--- What Lua has and scripts don't, with what to use instead.
local ABSENT = {
  io = "scripts can't use files; require a data file, log with print, store in player.profile",
  os = "use room.time for the time, and math.random, which is already seeded",
  debug = "errors are logged with a traceback, and print shows values",
  coroutine = "a paused function can't survive a reload; use game.task, in which wait(2) pauses, "
    .. "or room:after",
  load = "use require to run another file",
  loadfile = "use require to run another file",
  dofile = "use require to run another file",
}
local ABSENT_LIBRARIES = validators.set "io os debug coroutine"

--- Libraries often look these up as they load, so only a call is an error.
---@param name string
---@param advice string
---@return function
local function refusal(name, advice)
  return native.wrap(function()
    fail("%s is not available: %s", name, advice)
  end)
end

---@param name string
---@return table|function
local function stand_in(name)
  if not ABSENT_LIBRARIES[name] then
    return refusal(name, ABSENT[name])
  end
  return setmetatable({}, {
    __index = function(_, key)
      return refusal(name .. "." .. tostring(key), ABSENT[name])
    end,
  })
end

--- Inside a task these are compiled away, so only a call from anywhere else reaches one.
---@type table<string, function>
environment.WAITS = {}
for _, name in ipairs { "wait", "wait_for", "wait_task" } do
  environment.WAITS[name] = native.wrap(function()
    fail("%s", environment.misplaced_wait(name))
  end)
end

---@param name string
---@return string
function environment.misplaced_wait(name)
  return name
    .. " only works directly in the body of a game.task; make this function a task, "
    .. "and run it with wait_task from another, or with room:run"
end

---@return table globals
function environment.new()
  local globals = {}
  for name, value in pairs(_G) do
    if type(value) == "table" and value ~= _G then
      globals[name] = {}
      for key, member in pairs(value) do
        globals[name][key] = member
      end
    else
      globals[name] = value
    end
  end
  for name in pairs(ABSENT) do
    globals[name] = stand_in(name)
  end
  for name, refuse in pairs(environment.WAITS) do
    globals[name] = refuse
  end
  globals._G = globals
  native.metatable("").__index = globals.string
  return setmetatable(globals, {
    __metatable = "globals",
    __index = function(_, name)
      if name == "room" then
        fail("room is the live match, so it belongs in a handler; there is none while files load")
      end
    end,
  })
end

--- Lua sees a write only to a key that is absent, so the globals move to a table behind this one.
---@param globals table
---@return table behind
function environment.freeze(globals)
  local behind = {}
  for name, value in pairs(globals) do
    behind[name], globals[name] = value, nil
  end
  local guard = native.metatable(globals)
  guard.__index = behind
  function guard.__pairs()
    return pairs(behind)
  end
  function guard.__newindex(_, name)
    fail(
      'a handler can\'t set the global "%s": write "local %s", or keep it in room.state',
      name,
      name
    )
  end
  return behind
end

---@return table
function environment.scope()
  return setmetatable({}, {
    __index = function(_, name)
      return native.program().globals[name]
    end,
  })
end

return environment
