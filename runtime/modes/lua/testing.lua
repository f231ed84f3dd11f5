--- What a `*_test.lua` file sees: `test`, and the `match` that each test is given.
local environment = require "lua.environment"
local expect = require "lua.expect"
local native = require "lua.native"
local validators = require "lua.validators"

local fail = validators.fail

--- The runner's side of a match. Each of these hands what the room sent to `listener`.
---@class Driver
---@field join fun(id: integer, request: string)
---@field leave fun(id: integer, reason: string)
---@field disconnect fun(id: integer)
---@field reconnect fun(id: integer)
---@field answer fun(request: integer, results: string)
---@field flush fun()
---@field step fun()
---@field reload fun()
---@field player fun(id: integer): any
---@field tick_rate number
---@field methods table<string, function> more for players
---@field listener table<string, function>

---@class Case
---@field name string
---@field line integer
---@field mode? string
---@field mods string[]
---@field settings string MessagePack
---@field seed integer
---@field reloads boolean
---@field run fun(driver: Driver)

--- Stands in for the server: it has each person's inbox and profile, and the leaderboards.
---@param driver Driver
---@return table
local function new_server(driver)
  local server = { people = {}, boards = {}, answers = {}, log = {} }
  local listener, people, boards = {}, server.people, server.boards

  function listener.message(id, name, fields)
    for _, person in ipairs(id == 0 and people or { people[id] }) do
      if person.listening then
        table.insert(person.inbox, { name = name, fields = fields })
      end
    end
  end
  function listener.joined(id)
    people[id].listening, people[id].seated, people[id].inbox = true, true, {}
  end
  function listener.left(id)
    people[id].listening, people[id].seated = false, false
  end
  function listener.refused(id, _, refusal)
    people[id].refusal = refusal
  end
  function listener.profile(id, profile)
    people[id].profile = profile
  end
  function listener.log(_, text)
    table.insert(server.log, text)
  end
  function listener.submit(id, entry)
    boards[entry.board] = boards[entry.board] or {}
    local old, score = boards[entry.board][id], entry.score
    if old and entry.keep ~= "last" then
      score = entry.keep == "sum" and old.score + score or math.max(old.score, score)
    end
    boards[entry.board][id] = { player = id, name = entry.name, score = score }
  end
  function listener.read_board(id, request)
    local rows = server.ranking(request.board)
    rows = table.move(rows, 1, math.min(#rows, request.count), 1, {})
    table.insert(server.answers, { id, native.pack({ rows }, "the board") })
  end

  function server.ranking(board)
    local rows = {}
    for _, row in pairs(boards[board] or {}) do
      rows[#rows + 1] = row
    end
    table.sort(rows, function(a, b)
      return a.score > b.score
    end)
    for rank, row in ipairs(rows) do
      row.rank = rank
    end
    return rows
  end

  driver.listener = listener
  return server
end

---@param player any
---@param call string
---@return integer
local function id_of(player, call)
  if native.type(player) ~= "player" then
    fail("%s needs a player, not %s", call, native.type(player))
  elseif not player.valid then
    fail("%s: %s has left", call, player.name)
  end
  return player.id
end

---@param people table[]
---@param id integer
---@param listening boolean
---@return integer id
local function set_listening(people, id, listening)
  if not people[id] then
    fail("a bot has no connection to lose or regain")
  end
  people[id].listening = listening
  return id
end

--- Whoever had this name and has left comes back, with the same id and profile.
---@param people table[]
---@param name string
---@return integer
local function enrol(people, name)
  for id, person in ipairs(people) do
    if person.name == name and not person.seated then
      return id
    end
  end
  people[#people + 1] = { name = name, inbox = {} }
  return #people
end

---@param driver Driver
---@return table
local function new_match(driver)
  local server = new_server(driver)
  local people, methods, match = server.people, {}, {}

  function methods.join(name, data, profile)
    name = validators.name(name or ("player" .. #people + 1), "match:join: the name")
    local id = enrol(people, name)
    local request = { name = name, data = data, profile = profile or people[id].profile }
    driver.join(id, native.pack(request, "match:join"))
    if people[id].seated then
      return driver.player(id)
    end
    local refusal = people[id].refusal or { message = "was kicked at once", code = "refused" }
    return nil, refusal.message, refusal.code
  end
  function methods.leave(player, reason)
    driver.leave(id_of(player, "match:leave"), reason or "left")
  end
  function methods.disconnect(player)
    driver.flush()
    driver.disconnect(set_listening(people, id_of(player, "match:disconnect"), false))
  end
  function methods.reconnect(player)
    driver.flush()
    driver.reconnect(set_listening(people, id_of(player, "match:reconnect"), true))
  end
  function methods.advance(seconds)
    local ticks = seconds
      and validators.amount(seconds, "match:advance: the time") * driver.tick_rate
    for _ = 1, ticks and math.ceil(ticks - 1e-6) or 1 do
      for _ = 1, #server.answers do
        driver.answer(table.unpack(table.remove(server.answers, 1)))
      end
      driver.step()
    end
  end
  methods.reload = driver.reload
  function methods.log()
    driver.flush()
    return server.log
  end
  function methods.leaderboard(board)
    driver.flush()
    return server.ranking(board)
  end

  driver.methods.received = native.wrap(function(player, name)
    local packets, known = native.program().draft.packets, name == "error"
    if not known and not packets[validators.name(name, "received: the packet's name")] then
      fail('unknown packet "%s"%s', name, native.suggest(name, packets))
    end
    driver.flush()
    local found = {}
    for _, message in ipairs((people[player.id] or { inbox = {} }).inbox) do
      found[#found + 1] = message.name == name and message.fields or nil
    end
    return found
  end)

  for name, method in pairs(methods) do
    match[name] = native.wrap(function(self, ...)
      if self ~= match then
        fail("write match:%s(...), with a colon", name)
      end
      return method(...)
    end)
  end
  return setmetatable(match, {
    __index = function(_, name)
      fail("there is no match:%s%s", name, native.suggest(tostring(name), methods))
    end,
  })
end

--- A reload makes every module anew, so a test holds a stand-in that always reaches the latest.
---@param file string
---@return any
local function live_module(file)
  local function module()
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

local testing = {}

---@param program Program
---@param file string
---@return Case[]
function testing.collect(program, file)
  local scope, cases, modules = environment.scope(), {}, {}
  scope.expect = expect.expect
  scope.assert = native.wrap(expect.assert(scope))
  scope.require = native.wrap(function(name)
    local found = program.files:locate(name)
    if modules[found] == nil and program.files.results[found] ~= nil then
      modules[found] = live_module(found)
    elseif modules[found] == nil then
      modules[found] = assert(native.load_file(found, scope))(name) or true
    end
    return modules[found]
  end)
  scope.test = native.wrap(function(name, options, fn)
    if fn == nil then
      options, fn = {}, options
    end
    local case = validators.test(options, "test")
    case.name, case.line = validators.text(name, "a test's name"), select(2, native.site())
    case.settings, case.mods = native.pack(case.settings or {}, "settings"), case.mods or {}
    case.seed, case.reloads = math.floor(case.seed or 1), case.reloads ~= false
    validators.fn(fn, "a test's body")
    function case.run(driver)
      local match = new_match(driver)
      driver.flush()
      fn(match)
      driver.flush()
    end
    cases[#cases + 1] = case
  end)
  assert(native.load_file(file, scope))()
  return cases
end

return testing
