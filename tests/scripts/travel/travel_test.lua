local CAVE = "travel_cave"

local function send(match, players, options)
  room:travel(players, options)
  match:advance(0.2)
end

local function last_failure()
  return room.state.failures[#room.state.failures]
end

test("a party arrives with its profiles and its data, and comes back", function(match)
  local ada, bo = match:join("Ada", nil, { gold = 5 }), match:join("Bo")
  room:travel({ bo, ada }, { mode = CAVE, settings = { depth = 7 }, data = { quest = { id = 3 } } })
  expect(ada.travelling):to_be(true)
  ada.profile.gold = 6
  match:advance(0.2)
  expect(room.state.left):to_equal { Ada = "travel", Bo = "travel" }

  local there, cave = match:follow(ada)
  expect(ada.valid):to_be(false)
  expect(cave.mode):to_be(CAVE)
  expect(there.profile.gold):to_be(6)
  expect(there.profile.left_at).never:to_be(nil)
  expect(there.state.data):to_equal { torch = true, quest = { id = 3 } }
  expect(there.state.from):to_equal { room = room.id, mode = "travel", index = 2, count = 2 }
  expect(there.avatar.x):to_be(7)
  there:act("dig")
  match:advance(0.1)
  expect(there:received("dug")):to_equal { { gold = 13 } }

  cave.room:travel(cave.room:players(), { room = there.state.from.room })
  cave.room:close()
  match:advance(0.2)
  local back, town = match:follow("Ada")
  expect(town):to_be(match)
  expect(back.profile.gold):to_be(13)
  expect(match:rooms()):to_equal { match }
end)

test("all rooms run on one clock, each at its own rate", function(match)
  local cave = match:open(CAVE)
  match:advance(1)
  expect({ room.tick, cave.room.tick }):to_equal { 30, 20 }
  cave:advance(1)
  expect({ room.tick, cave.room.tick }):to_equal { 60, 40 }
end)

test("each room has its own things, modules and random numbers", function(match)
  match:configure(CAVE, { depth = 2 })
  local ada, cave = match:join("Ada"), match:open(CAVE)
  send(match, match:join("Bo"), { mode = CAVE })
  local bo = match:follow("Bo")
  cave:require("rules").pay(bo)
  expect(bo.profile.gold):to_be(2)
  expect({ #room:entities(), #cave.room:entities() }):to_equal { 0, 1 }
  expect(function()
    cave.room:travel(ada, { mode = CAVE })
  end):to_fail("belongs to another room")
  expect(function()
    match:leave(bo)
  end):to_fail("in another room")
end)

test("seats are reserved for all or none", function(match)
  local cave = match:open(CAVE)
  send(match, { match:join("Ada"), match:join("Bo") }, { room = cave.room.id })
  local cy, di = match:join("Cy"), match:join("Di")
  send(match, { cy, di }, { room = cave.room.id })
  expect(last_failure()):to_equal {
    players = { cy, di },
    reason = "the room has no space for them all",
  }
  expect(cy.travelling):to_be(false)
  expect(cave.room:players()):to_have_length(2)

  send(match, { cy, di }, { room = cave.room.id, mode = CAVE })
  expect(select(2, match:follow(cy))):to_be(match:rooms(CAVE)[2])
end)

test("one refusal by admit keeps the whole party at home", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  bo.profile.cursed = true
  send(match, { ada, bo }, { mode = CAVE })
  expect(last_failure().reason):to_be("Bo of travel is cursed")
  expect(room:players()):to_equal { ada, bo }
  expect(match:rooms(CAVE)):to_have_length(0)
end)

test("by mode, a room must be joinable, have the tags, and not be private", function(match)
  local function room_for(name, options)
    options.mode = CAVE
    send(match, match:join(name), options)
    return (select(2, match:follow(name)))
  end
  local hidden, red = room_for("A", { private = true }), room_for("B", { tags = { team = "red" } })
  expect(red).never:to_be(hidden)
  expect(red.room.tags):to_equal { team = "red" }
  expect(room_for("C", {})):to_be(red)
  local blue = room_for("D", { tags = { team = "blue" } })
  expect(blue).never:to_be(red)
  blue.room.tags.level = 2
  expect(room_for("E", { tags = { level = 2.0 } })):to_be(blue)
  red.room.joinable = false
  expect(room_for("F", { tags = { team = "red" } })).never:to_be(red)
  expect(red.room.joinable):to_be(false)
end)

test("bots go along with a person, and never alone", function(match)
  local ada, bot = match:join("Ada"), room:add_bot("Rex")
  send(match, bot, { mode = CAVE })
  expect(last_failure().reason):to_be("bots travel only along with a person")
  send(match, { bot, ada }, { mode = CAVE, data = { teams = { "red", "blue" } } })
  local cave = select(2, match:follow(ada))
  local rex = cave.room:players()[2]
  expect(cave.room.state.arrivals):to_equal { "Ada", "Rex" }
  expect(rex.is_bot):to_be(true)
  expect(rex.state.data.teams[rex.state.from.index]):to_be("red")
  expect(room:players()):to_have_length(0)
end)

test("a second press fails, and the first travel goes on", function(match)
  local ada = match:join("Ada")
  room:travel(ada, { mode = CAVE })
  room:travel(ada, { mode = CAVE, private = true })
  match:advance(0.2)
  expect(match:rooms(CAVE)):to_have_length(1)
  expect(match:follow(ada).state.from.count):to_be(1)
end)

test("whoever leaves meanwhile stays behind, and a dropped player is taken along", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  room:travel({ ada, bo }, { mode = CAVE })
  match:leave(ada)
  match:disconnect(bo)
  match:advance(0.2)
  expect(match:follow("Ada")):to_be(nil)
  local there, cave = match:follow(bo)
  expect({ there.connected, there.state.from.count }):to_equal { false, 1 }
  expect(cave.room:add_bot()).never:to_be(nil)
  expect(cave.room:add_bot()):to_be(nil) -- Ada's seat is still kept
  match:advance(31)
  expect(cave.room:add_bot()).never:to_be(nil)
end)

test("a stop handler can send everyone on", function(match)
  match:join("Ada")
  room.state.evacuate = true
  room:close()
  match:advance(0.2)
  expect(select(2, match:follow("Ada")).mode):to_be(CAVE)
  expect(match:rooms("travel")):to_have_length(0)
end)

test("what can't be had is a travel_failed, which a task can wait for", function(match)
  local ada = match:join("Ada")
  ada:run("errand", ada)
  match:advance(0.2)
  expect(ada.state.heard):to_contain("nowhere")
  send(match, ada, { room = "gone" })
  expect(last_failure().reason):to_be('there is no room "gone"')
  send(match, ada, { room = room.id })
  expect(last_failure().reason):to_be("they are in that room already")
  send(match, ada, { mode = CAVE, settings = { dept = 2 } })
  expect(last_failure().reason):to_contain('did you mean "depth"')
end)

test("mistakes are errors that say what to do", function(match)
  local ada = match:join("Ada")
  local mistakes = {
    ["needs a mode or a room"] = { ada, {} },
    ['did you mean "private"'] = { ada, { mode = CAVE, privat = true } },
    ["`private` goes with `mode`"] = { ada, { room = "x", private = true } },
    ["in the list twice"] = { { ada, ada }, { mode = CAVE } },
    ["a player or a list"] = { { leader = ada }, { mode = CAVE } },
    ["data must be a table"] = { ada, { mode = CAVE, data = 3 } },
    ["data.who"] = { ada, { mode = CAVE, data = { who = ada } } },
    ["a string, a number or a boolean"] = { ada, { mode = CAVE, tags = { a = {} } } },
  }
  for message, arguments in pairs(mistakes) do
    expect(function()
      room:travel(table.unpack(arguments))
    end):to_fail(message)
  end
  expect(ada.travelling):to_be(false)
  expect(function()
    room.tags = { motto = string.rep("x", 300) }
  end):to_fail("256 bytes")
  expect(function()
    room.joinable = "no"
  end):to_fail("true or false")
end)
