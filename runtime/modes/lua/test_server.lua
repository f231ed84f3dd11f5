--- Stands in for the server in a script test: it has the people and their profiles, the
--- leaderboards, and all the test's rooms, which it runs on one clock and takes travellers between.
local native = require "lua.native"
local validators = require "lua.validators"

local fail = validators.fail

local FIRST_BOT_ID = 2000000001
local SLACK = 1e-7

--- The runner's side of one room. Each of these hands what the room sent to `listener`.
---@class Driver
---@field join fun(id: integer, request: string)
---@field leave fun(id: integer, reason: string)
---@field disconnect fun(id: integer)
---@field reconnect fun(id: integer)
---@field answer fun(request: integer, results: string)
---@field reserve fun(tag: integer, party: string)
---@field hear fun(number: integer, message: string)
---@field unpack fun(packed: string): any
---@field flush fun()
---@field save_profiles fun()
---@field step fun()
---@field reload fun()
---@field visit fun() makes it the room whose program and globals are in use
---@field player fun(id: integer): any
---@field open fun(mode: string, mods: string[], settings: string, tags: string): Driver?, string?
---@field room any
---@field mode string
---@field realm string whose profiles it uses
---@field tick_rate number
---@field methods table<string, function> more for players
---@field listener table<string, function>

---@class Person
---@field id integer
---@field name string
---@field profiles table<string, table> by realm
---@field room? TestRoom where they sit
---@field refusal? { message: string, code: string } of their last join
---@field ticket? string

---@class TestRoom
---@field driver Driver
---@field id string
---@field time number
---@field seats table<integer, { listening: boolean, inbox: table[] }> of all who were ever there
---@field people integer
---@field answers table[]
---@field heard integer how many of the messages
---@field fetches table[] that have yet to meet their stubs
---@field log string[]
---@field pooled boolean whether travel by mode may pick it
---@field closed? boolean
---@field refusal? string of the last reservation
---@field match? table what the test has of it

---@class TestServer
---@field services TestServices
---@field people Person[]
---@field rooms TestRoom[]
---@field boards table<string, table<integer, table>> by mode and name
---@field submitted? integer how many scores have been
---@field settings table<string, table> for the new rooms of each mode
---@field trips { room: TestRoom, id: integer, request: table }[]
---@field time number
local Server = {}
Server.__index = Server

---@param mode string
---@param name string
---@return table[]
function Server:ranking(mode, name)
  local rows = {}
  for _, row in pairs(self.boards[mode .. "/" .. name] or {}) do
    rows[#rows + 1] = row
  end
  table.sort(rows, function(a, b)
    if a.merit ~= b.merit then
      return a.merit > b.merit
    end
    return a.since < b.since
  end)
  for rank, row in ipairs(rows) do
    rows[rank] = { rank = rank, player = row.player, name = row.name, score = row.score }
  end
  return rows
end

---@param room TestRoom
---@return table<string, function>
function Server:listener_for(room)
  local listener, people, seats, driver = {}, self.people, room.seats, room.driver

  function listener.message(id, name, fields)
    for _, seat in pairs(id == 0 and seats or { seats[id] }) do
      if seat.listening then
        table.insert(seat.inbox, { name = name, fields = fields })
      end
    end
  end
  function listener.joined(id)
    people[id].room, room.people = room, room.people + 1
    seats[id] = { listening = true, inbox = {} }
  end
  function listener.left(id)
    people[id].room, room.people, seats[id].listening = nil, room.people - 1, false
  end
  function listener.refused(id, _, refusal)
    people[id].refusal = refusal
  end
  function listener.profile(id, profile)
    people[id].profiles[driver.realm] = profile
  end
  function listener.log(_, text)
    table.insert(room.log, text)
  end
  function listener.closed()
    room.closed = true
  end
  function listener.submit(id, entry)
    local key = driver.mode .. "/" .. entry.board
    self.boards[key] = self.boards[key] or {}
    local old, score = self.boards[key][id], entry.score
    local low = entry.order == "low"
    if old and entry.keep ~= "last" then
      local best = (low and math.min or math.max)(old.score, score)
      score = entry.keep == "sum" and old.score + score or best
    end
    self.submitted = (self.submitted or 0) + 1
    self.boards[key][id] = {
      player = id,
      name = entry.name,
      score = score,
      merit = low and -score or score,
      since = old and old.score == score and old.since or self.submitted,
    }
  end
  function listener.read_board(id, request)
    local rows = self:ranking(driver.mode, request.board)
    local first, count = not request.around and 1 or #rows + 1, request.count
    for rank, row in ipairs(rows) do
      if row.player == request.around then
        first = math.max(math.min(rank - count // 2, #rows - count + 1), 1)
      end
    end
    rows = table.move(rows, first, math.min(#rows, first + count - 1), 1, {})
    table.insert(room.answers, { id, native.pack({ rows }, "the board") })
  end
  function listener.travel(id, request)
    table.insert(self.trips, { room = room, id = id, request = request })
  end
  function listener.reserved(_, refusal)
    room.refusal = refusal ~= "" and refusal or nil
  end
  function listener.ticket(id, ticket)
    people[id].ticket = ticket ~= "" and ticket or nil
  end
  self.services:listen(listener, room)
  return listener
end

---@param driver Driver
---@param pooled boolean
---@return TestRoom
function Server:add_room(driver, pooled)
  local room = { driver = driver, id = driver.room.id, time = self.time, pooled = pooled }
  room.seats, room.people, room.answers, room.log = {}, 0, {}, {}
  driver.listener = self:listener_for(room)
  table.insert(self.rooms, room)
  driver.flush()
  return room
end

---@param options { mode: string, settings: table?, mods: string[]?, tags: table?, private: boolean? }
---@return TestRoom?, string? problem
function Server:open(options)
  local settings, mods = {}, options.mods or {}
  validators.merge(settings, self.settings[options.mode] or {})
  validators.merge(settings, options.settings or {})
  local driver, problem = self.rooms[1].driver.open(
    options.mode,
    mods,
    native.pack(settings, "settings"),
    native.pack(options.tags or {}, "tags")
  )
  return driver and self:add_room(driver, not options.private and #mods == 0), problem
end

--- Whoever had this name and is in no room comes back, with the same id and profiles.
---@param name string
---@return Person
function Server:enrol(name)
  for _, person in ipairs(self.people) do
    if person.name == name and not person.room then
      return person
    end
  end
  table.insert(self.people, { id = #self.people + 1, name = name, profiles = {} })
  return self.people[#self.people]
end

---@param room TestRoom
---@param person Person
---@param data? table
---@param profile? table in place of the stored one
local function join(room, person, data, profile)
  profile = profile or person.profiles[room.driver.realm]
  local request = { name = person.name, data = data, profile = profile, ticket = person.ticket }
  person.refusal = nil
  room.driver.join(person.id, native.pack(request, "match:join"))
end

-- Travel

--- Why not, or nil once the seats are reserved.
---@param room TestRoom
---@param trip table
---@param by_mode boolean
---@return string?
function Server:reserve(room, trip, by_mode)
  local request, players = trip.request, {}
  for index, player in ipairs(request.players) do
    local person = self.people[player.id]
    local profile = person and person.profiles[room.driver.realm]
    players[index] = { id = player.id, name = player.name }
    players[index].profile = profile and native.pack(profile, "the profile")
  end
  local party = { players = players, data = request.data, by_mode = by_mode }
  party.from_room, party.from_mode = trip.room.id, trip.room.driver.mode
  party.tags = by_mode and request.tags or nil
  room.driver.reserve(0, native.pack(party, "room:travel"))
  return room.refusal
end

--- The rooms that travel by mode may pick, fullest first.
---@param trip table
---@return TestRoom[]
function Server:candidates(trip)
  local request, rooms = trip.request, {}
  if request.private or request.settings or #(request.mods or {}) > 0 then
    return rooms
  end
  for _, room in ipairs(self.rooms) do
    if room.pooled and not room.closed and room ~= trip.room then
      rooms[#rooms + 1] = room.driver.mode == request.mode and room or nil
    end
  end
  table.sort(rooms, function(a, b)
    return a.people > b.people
  end)
  return rooms
end

---@param trip table
---@return TestRoom?, string? refusal
function Server:find_seats(trip)
  local request = trip.request
  local refusal = string.format('there is no room "%s"', request.room) ---@type string?
  for _, room in ipairs(self.rooms) do
    if room.id == request.room and room ~= trip.room and not room.closed then
      refusal = self:reserve(room, trip, false)
      if not refusal then
        return room
      end
    end
  end
  if not request.mode then
    return nil, refusal
  end
  for _, room in ipairs(self:candidates(trip)) do
    if not self:reserve(room, trip, true) then
      return room
    end
  end
  local room, problem = self:open(request)
  refusal = problem or self:reserve(room --[[@as TestRoom]], trip, false)
  if room and refusal then
    room.driver.room:close("empty")
    room.driver.flush()
  end
  return not refusal and room or nil, refusal
end

---@param trip table
function Server:travel(trip)
  local origin, away = trip.room, {}
  origin.driver.save_profiles()
  local room, refusal = self:find_seats(trip)
  for id, seat in pairs(origin.seats) do
    away[id] = not seat.listening
  end
  local results = room and { { room = room.id, mode = room.driver.mode } } or { false, refusal }
  origin.driver.answer(trip.id, native.pack(results, "room:travel"))
  for _, player in ipairs(trip.request.players) do
    local person = player.id < FIRST_BOT_ID and self.people[player.id]
    if room and person and person.ticket then
      join(room, person)
      if person.ticket then -- the room has closed on them
        join(origin, person)
      end
      if person.room and away[person.id] then
        person.room.seats[person.id].listening = false
        person.room.driver.disconnect(person.id)
      end
    end
  end
end

-- The clock

--- Moves the clock on by a tick of that room. Each room takes the ticks that fall within it.
---@param pace TestRoom
function Server:tick(pace)
  if #self.rooms > 1 then -- for what the test has called directly
    for _, room in ipairs(self.rooms) do
      room.driver.flush()
    end
  end
  for _ = 1, #self.trips do
    self:travel(table.remove(self.trips, 1))
  end
  self.time = self.time + 1 / pace.driver.tick_rate
  for _, room in ipairs(self.rooms) do
    local driver = room.driver
    while not room.closed and room.time + 1 / driver.tick_rate <= self.time + SLACK do
      room.time = room.time + 1 / driver.tick_rate
      self.services:deliver(room)
      for _ = 1, #room.answers do
        driver.answer(table.unpack(table.remove(room.answers, 1)))
      end
      driver.step()
    end
  end
end

-- Shared storage, topics and the network

---@class TestServices
---@field values table<string, { data: string, version: integer }> by space and key; "" if deleted
---@field messages string[] packed, as rooms hear them
---@field stubs { prefix: string, reply: table|function }[]
---@field fetched table[]
local Services = {}
Services.__index = Services

---@param space string
---@param key string
---@return string data, integer version
function Services:read(space, key)
  local value = self.values[space .. "/" .. key]
  if value and value.data ~= "" then
    return value.data, value.version
  end
  return "", 0
end

---@param space string
---@param key string
---@param data string
---@return integer version
function Services:write(space, key, data)
  local name = space .. "/" .. key
  local version = (self.values[name] and self.values[name].version or 0) + 1
  self.values[name] = { data = data, version = version }
  return version
end

---@param reply any
---@return table
local function complete(reply)
  local headers = {}
  for name, value in pairs(validators.table(reply, "match:on_fetch: the reply").headers or {}) do
    headers[string.lower(name)] = value
  end
  return {
    status = reply.status or 200,
    headers = headers,
    body = reply.body or "",
    json = reply.json,
  }
end

--- The results, or nil to let it time out.
---@param request table
---@return table?
function Services:fetch(request)
  table.insert(self.fetched, request)
  for index = #self.stubs, 1, -1 do
    local stub, reason = self.stubs[index], nil
    if string.sub(request.url, 1, #stub.prefix) == stub.prefix then
      local reply = stub.reply
      if type(reply) == "function" then
        reply, reason = reply(request)
      end
      return reply and { complete(reply) } or reason and { nil, reason } or nil
    end
  end
  return { nil, "a test has no network; answer " .. request.url .. " with match:on_fetch" }
end

--- Adds a room's listeners.
---@param listener table<string, function>
---@param room TestRoom
function Services:listen(listener, room)
  local driver = room.driver
  local function answer(id, results)
    table.insert(room.answers, { id, native.pack(results, "the answer") })
  end
  room.heard, room.fetches = #self.messages, {}

  function listener.read(id, request)
    local data, version = self:read(driver.realm, request.key)
    answer(id, { driver.unpack(data), version })
  end
  function listener.write(id, request)
    local _, version = self:read(driver.realm, request.key)
    if (request.version or version) == version then
      answer(id, { true, self:write(driver.realm, request.key, request.value) })
    else
      answer(id, { nil, "conflict" })
    end
  end
  function listener.publish(id, request)
    table.insert(self.messages, request.message)
    answer(id, { true })
  end
  function listener.fetch(id, request)
    table.insert(room.fetches, { id = id, request = request }) -- a stub may drive the match
  end
end

--- Before a room's tick, and its other answers.
---@param room TestRoom
function Services:deliver(room)
  for _ = 1, #room.fetches do
    local fetch = table.remove(room.fetches, 1)
    local results = fetch and self:fetch(fetch.request)
    if results then
      table.insert(room.answers, { fetch.id, native.pack(results, "match:on_fetch: the reply") })
    end
  end
  for number = room.heard + 1, #self.messages do
    room.heard = number
    room.driver.hear(number, self.messages[number])
  end
end

---@param methods table<string, function> of a match
---@param driver Driver
function Services:add_methods(methods, driver)
  function methods.read(key)
    driver.flush()
    local data, version = self:read(driver.realm, validators.text(key, "match:read: the key"))
    return driver.unpack(data), version
  end
  function methods.write(key, value)
    driver.flush()
    local data = value == nil and "" or native.pack(value, "match:write: the value")
    return self:write(driver.realm, validators.text(key, "match:write: the key"), data)
  end
  function methods.publish(topic, data)
    driver.flush()
    local message = { validators.text(topic, "match:publish: the topic"), data, "elsewhere" }
    table.insert(self.messages, native.pack(message, "match:publish: the data"))
  end
  function methods.published(topic)
    driver.flush()
    local found = {}
    for _, packed in ipairs(self.messages) do
      local message = driver.unpack(packed)
      if message[1] == validators.text(topic, "match:published: the topic") then
        found[#found + 1] = message[2]
      end
    end
    return found
  end
  function methods.on_fetch(prefix, reply)
    if type(reply) ~= "table" and type(reply) ~= "function" then
      fail("match:on_fetch needs a reply, such as { status = 200, json = {} }, or a function")
    end
    prefix = validators.text(prefix, "match:on_fetch: the prefix")
    table.insert(self.stubs, { prefix = prefix, reply = reply })
  end
  function methods.fetched()
    return self.fetched
  end
end

local test_server = { join = join }

---@return TestServer
function test_server.new()
  local server = { people = {}, rooms = {}, boards = {}, settings = {}, trips = {}, time = 0 }
  server.services = setmetatable({ values = {}, messages = {}, stubs = {}, fetched = {} }, Services)
  return setmetatable(server, Server)
end

return test_server
