--- What a `*_test.lua` file sees: `test`, and the `match` that each test is given.
local cached = require "lua.cached"
local environment = require "lua.environment"
local expect = require "lua.expect"
local native = require "lua.native"
local shapes = require "lua.shapes"
local test_server = require "lua.test_server"
local validators = require "lua.validators"

local fail = validators.fail

---@class Case
---@field name string
---@field line integer
---@field mode? string
---@field mods string[]
---@field settings string MessagePack
---@field seed integer
---@field reloads boolean
---@field run fun(driver: Driver)

--- A reload makes every module anew, so a test holds a stand-in that always reaches the latest.
---@param file string
---@param visit fun() of the room whose module it is
---@return any
local function live_module(file, visit)
  local function module()
    visit()
    return native.program().files.results[file]
  end
  if type(module()) ~= "table" then
    return module()
  end
  return setmetatable({}, {
    __index = function(_, key)
      return module()[key]
    end,
    __newindex = function(_, key, value)
      module()[key] = value
    end,
    __call = function(_, ...)
      return module()(...)
    end,
    __len = function()
      return #module()
    end,
    __pairs = function()
      local latest = module()
      local iterate = pairs(latest)
      return function(_, key)
        return iterate(latest, key)
      end
    end,
  })
end

---@param player any
---@param call string
---@param room TestRoom
---@return integer
local function id_of(player, call, room)
  if native.type(player) ~= "player" then
    fail("%s needs a player, not %s", call, native.type(player))
  elseif not player.valid then
    fail("%s: %s has left", call, player.name)
  elseif room.driver.player(player.id) ~= player then
    fail("%s: %s is in another room; match:follow gives its match", call, player.name)
  end
  return player.id
end

---@param room TestRoom
---@param id integer
---@param listening boolean
---@return integer id
local function set_listening(room, id, listening)
  if not room.seats[id] then
    fail("a bot has no connection to lose or regain")
  end
  room.seats[id].listening = listening
  return id
end

---@param methods table<string, function>
---@param server TestServer
---@param room TestRoom
local function add_room_methods(methods, server, room)
  local driver = room.driver

  function methods.join(name, data, profile)
    name = validators.name(name or ("player" .. #server.people + 1), "match:join: the name")
    local person = server:enrol(name)
    test_server.join(room, person, data, profile)
    if person.room then
      return driver.player(person.id)
    end
    local refusal = person.refusal or { message = "was kicked at once", code = "refused" }
    return nil, refusal.message, refusal.code
  end
  function methods.leave(player, reason)
    driver.leave(id_of(player, "match:leave", room), reason or "left")
  end
  function methods.disconnect(player)
    driver.flush()
    driver.disconnect(set_listening(room, id_of(player, "match:disconnect", room), false))
  end
  function methods.reconnect(player)
    driver.flush()
    driver.reconnect(set_listening(room, id_of(player, "match:reconnect", room), true))
  end
  function methods.advance(seconds)
    local ticks = seconds
      and validators.amount(seconds, "match:advance: the time") * driver.tick_rate
    for _ = 1, ticks and math.ceil(ticks - 1e-6) or 1 do
      server:tick(room)
    end
  end
  methods.reload = driver.reload
  function methods.log()
    driver.flush()
    return room.log
  end
  function methods.leaderboard(board)
    driver.flush()
    return server:ranking(driver.mode, board)
  end
  function methods.require(name)
    driver.visit()
    local path = string.gsub(validators.name(name, "match:require: the name"), "%.", "/")
    for _, stem in ipairs { driver.mode .. "/" .. path, (string.gsub(path, "^@", "")) } do
      for _, file in ipairs { stem .. ".lua", stem .. "/init.lua" } do
        if native.program().files.results[file] ~= nil then
          return live_module(file, driver.visit)
        end
      end
    end
    fail('match:require: %s has not loaded "%s"', driver.mode, name)
  end

  driver.methods.received = native.wrap(function(player, name)
    driver.visit()
    local packets, known = cached.schema(native.program()).packets, name == "error"
    if not known and not packets[validators.name(name, "received: the packet's name")] then
      fail('unknown packet "%s"%s', name, native.suggest(name, packets))
    end
    driver.flush()
    local found = {}
    for _, message in ipairs((room.seats[player.id] or { inbox = {} }).inbox) do
      found[#found + 1] = message.name == name and message.fields or nil
    end
    return found
  end)
end

---@type fun(server: TestServer, room: TestRoom): table
local match_of

--- These are the same on every match.
---@param methods table<string, function>
---@param server TestServer
local function add_server_methods(methods, server)
  function methods.open(mode, given)
    local options = shapes.test(given or {}, "match:open")
    options.mode = validators.name(mode, "match:open: the mode")
    local room, problem = server:open(options)
    if not room then
      fail("match:open: %s", problem)
    end
    return match_of(server, room --[[@as TestRoom]])
  end
  function methods.configure(mode, settings)
    local options = shapes.test({ mode = mode, settings = settings }, "match:configure")
    server.settings[validators.name(mode, "match:configure: the mode")] = options.settings
  end
  function methods.rooms(mode)
    local matches = {}
    for _, room in ipairs(server.rooms) do
      if not room.closed and (mode or room.driver.mode) == room.driver.mode then
        matches[#matches + 1] = match_of(server, room)
      end
    end
    return matches
  end
  function methods.follow(who)
    if type(who) ~= "string" and native.type(who) ~= "player" then
      fail("match:follow needs a player or a name, not %s", native.type(who))
    end
    for _, person in ipairs(server.people) do
      if person.room and (person.name == who or type(who) ~= "string" and person.id == who.id) then
        return person.room.driver.player(person.id), match_of(server, person.room)
      end
    end
  end
end

function match_of(server, room)
  if room.match then
    return room.match
  end
  local methods, match = {}, { room = room.driver.room, mode = room.driver.mode }
  add_room_methods(methods, server, room)
  add_server_methods(methods, server)
  server.services:add_methods(methods, room.driver)
  for name, method in pairs(methods) do
    match[name] = native.wrap(function(self, ...)
      if self ~= match then
        fail("write match:%s(...), with a colon", name)
      end
      return method(...)
    end)
  end
  room.match = setmetatable(match, {
    __index = function(_, name)
      fail("there is no match:%s%s", name, native.suggest(tostring(name), methods))
    end,
  })
  return match
end

local testing = {}

---@param program Program
---@param file string
---@return Case[]
function testing.collect(program, file)
  local globals, cases, modules, first = environment.scope(), {}, {}, nil
  local function visit() -- globals and modules are the first room's
    return first and first.visit()
  end
  local scope = setmetatable({}, {
    __index = function(_, name)
      visit()
      return globals[name]
    end,
  })
  scope.expect = expect.expect
  scope.assert = native.wrap(expect.assert(scope))
  scope.require = native.wrap(function(name)
    visit()
    local found = program.files:locate(name)
    if modules[found] == nil and program.files.results[found] ~= nil then
      modules[found] = live_module(found, visit)
    elseif modules[found] == nil then
      modules[found] = assert(native.load_file(found, scope))(name) or true
    end
    return modules[found]
  end)
  scope.test = native.wrap(function(name, options, fn)
    if fn == nil then
      options, fn = {}, options
    end
    local case = shapes.test(options, "test")
    case.name, case.line = validators.text(name, "a test's name"), select(2, native.site())
    local settings = case.settings --[[@as table]]
    case.settings, case.mods = native.pack(case.settings or {}, "settings"), case.mods or {}
    case.seed, case.reloads = math.floor(case.seed or 1), case.reloads ~= false
    validators.fn(fn, "a test's body")
    function case.run(driver)
      local server = test_server.new()
      first, server.settings[driver.mode] = driver, settings
      fn(match_of(server, server:add_room(driver, #case.mods == 0)))
      for _, room in ipairs(server.rooms) do
        room.driver.flush()
      end
    end
    cases[#cases + 1] = case
  end)
  assert(native.load_file(file, scope))()
  return cases
end

return testing
