local party = require "lib.party"
local queue = require "lib.queue"
local rating = require "lib.rating"

--- Queues a party with these ratings, which are also its members' names.
local function enter(match, name, ...)
  local leader
  for _, points in ipairs { ... } do
    local player = match:join(tostring(points), nil, { rating = rating.new(points) })
    assert(not leader or match:require("lib.party").add(leader, player))
    leader = leader or player
  end
  assert(match:require("lib.queue").join(leader, name))
  return leader
end

local function describe(teams)
  local sides = {}
  for index, team in ipairs(teams) do
    local names = {}
    for place, player in ipairs(team) do
      names[place] = player.is_bot and "bot" or player.name
    end
    table.sort(names)
    sides[index] = table.concat(names, " ")
  end
  table.sort(sides)
  return table.concat(sides, " v ")
end

test("the nearest in rating meet, in even teams", function(match)
  for _, points in ipairs { 1500, 1510, 2500, 1540, 1590, 1550 } do
    enter(match, "here", points)
  end
  match:advance(1)
  expect(room.state.matches):to_have_length(1)
  expect(describe(room.state.matches[1])):to_equal("1500 1550 v 1510 1540")
  expect(queue.count("here")):to_equal(2)
end)

test(
  "the window widens, and both sides' must take in the other",
  { settings = { size = 1 } },
  function(match)
    local first = enter(match, "here", 1500)
    match:advance(20)
    enter(match, "here", 1800)
    match:advance(3.9)
    assert(not room.state.matches and first.queued == "here" and queue.waited(first) > 23)
    match:advance(1)
    assert(#room.state.matches == 1 and not first.queued and not queue.waited(first))
  end
)

test("parties stay whole, even if one who doesn't fit is nearer", function(match)
  enter(match, "here", 1499, 1501)
  local odd = enter(match, "here", 1510)
  enter(match, "here", 1519, 1521)
  match:advance(1)
  expect(describe(room.state.matches[1])):to_equal("1499 1501 v 1519 1521")
  expect(odd.queued):to_equal("here")
end)

test("a party that changes, or loses someone, is out of the queue", function(match)
  local leader = enter(match, "here", 1500, 1501)
  local friend = party.members(leader)[2]
  expect(select(2, queue.join(friend, "here"))):to_contain("leader")
  match:disconnect(friend)
  assert(
    not leader.queued and room.state.reason == "1501 is away" and not queue.join(leader, "here")
  )
  match:reconnect(friend)
  assert(queue.join(leader, "here") and party.add(leader, match:join("Cy")))
  assert(queue.count("here") == 0 and room.state.reason == "the party has changed")
  expect(select(2, queue.join(leader, "here"))):to_contain("too large")
end)

for seed, shape in ipairs {
  { teams = 2, size = 5 },
  { teams = 5, size = 3 },
  { teams = 1, size = 4 },
} do
  local name = ("%d teams of %d are full, and split no party"):format(shape.teams, shape.size)
  test(name, { settings = shape, seed = seed, reloads = false }, function(match)
    for _ = 1, 60 do
      local ratings = {}
      for index = 1, math.random(3) do
        ratings[index] = math.random(1000, 2000)
      end
      enter(match, "here", table.unpack(ratings))
    end
    match:advance(25)
    local team_of = {}
    for _, teams in ipairs(room.state.matches) do
      expect(teams):to_have_length(shape.teams)
      for _, team in ipairs(teams) do
        expect(team):to_have_length(shape.size)
        for _, player in ipairs(team) do
          assert(not team_of[player])
          team_of[player] = team
        end
      end
    end
    local left_over = 0 -- parties of three may be, once there is nobody to fill up their teams
    for _, player in ipairs(room:players()) do
      left_over = left_over + (player.queued and #party.members(player) < 3 and 1 or 0)
      assert(team_of[player] == team_of[party.leader(player)])
      assert((team_of[player] == nil) == (player.queued == "here"))
    end
    expect(left_over):to_be_below(shape.teams * shape.size)
  end)
end

test("bots come after the wait, and give their seats to those who queue later", function(match)
  enter(match, "away", 1500)
  enter(match, "away", 1520)
  match:advance(4.5)
  expect(match:rooms()):to_have_length(1)
  match:advance(2)
  local _, there = match:follow("1500")
  expect(describe(there:require("lib.queue").teams())):to_equal("1500 bot v 1520 bot")
  enter(match, "away", 1490, 1530)
  enter(match, "away", 1480)
  local far = enter(match, "away", 2500)
  match:advance(4.5)
  expect(describe(there:require("lib.queue").teams())):to_equal("1480 1500 v 1520 bot")
  assert(queue.count("away") == 3 and far.queued)
  there:leave((match:follow("1520")))
  match:advance(0.2)
  expect(describe(there:require("lib.queue").teams())):to_equal("1480 1500 v bot bot")
end)

local function match_of(match, name)
  return describe(select(2, match:follow(name)):require("lib.queue").teams())
end

test("parties in different rooms meet by rating, in even teams", function(match)
  local second, third = match:open("matchmaking"), match:open("matchmaking")
  enter(third, "wide", 1500)
  local far = enter(second, "wide", 2500)
  enter(match, "wide", 1510)
  match:advance(1.5)
  enter(second, "wide", 1540)
  enter(match, "wide", 1550)
  match:advance(2.5)
  expect(match_of(match, "1540")):to_equal("1500 1550 v 1510 1540")
  assert(#match:rooms() == 4 and far.queued)
end)

test("no two rooms count on the same party", { reloads = false }, function(match)
  local lobbies = {}
  for index = 1, 8 do
    lobbies[index] = match:open("matchmaking")
  end
  for index = 1, 40 do
    enter(lobbies[math.random(#lobbies)], "duel", 1000 + 25 * (index * 17 % 40))
    match:advance(index % 8 == 0 and 1.3 or index > 16 and 0.1 or 0)
  end
  match:advance(15)
  local sizes = {}
  for _, each in ipairs(match:rooms()) do
    sizes[#sizes + 1] = each.room.state["queue.match"] and #each.room:players()
  end
  expect(table.concat(sizes)):to_equal(("2"):rep(20))
end)

test("a room that claims a party, and never calls it, holds it up only briefly", function(match)
  local leader = enter(match, "duel", 1500)
  match:advance(1)
  local claim = { number = 1, leaders = { leader.id } }
  match:publish("queue.duel", { mode = "matchmaking", claims = { claim } })
  enter(match, "duel", 1510)
  match:advance(2.5)
  assert(leader.valid)
  match:advance(2)
  expect(match_of(match, "1500")):to_equal("1500 v 1510")
end)

test("whoever has waited for bots takes along those of other rooms", function(match)
  enter(match:open("matchmaking"), "wide", 1500)
  match:advance(2)
  enter(match, "wide", 1510, 1520)
  match:advance(5)
  expect(match_of(match, "1500")):to_equal("1500 bot v 1510 1520")
end)

test("a party that gives up before it is called stays, and a bot has its seat", function(match)
  local second = match:open("matchmaking")
  local first = enter(second, "wide", 1500, 1501)
  match:advance(1)
  local leader = enter(match, "wide", 1502, 1503)
  while first.valid and not first.travelling do
    match:advance(0.1)
  end
  queue.leave(leader)
  match:advance(11)
  assert(leader.valid and match_of(match, "1500") == "1500 1501 v bot bot")
end)

test("where no bot takes the seat of one who gave up, the next in the queue does", function(match)
  local first = enter(match:open("matchmaking"), "duel", 1500)
  match:advance(1)
  local quitter = enter(match, "duel", 1502)
  while first.valid and not first.travelling do
    match:advance(0.1)
  end
  queue.leave(quitter)
  match:advance(11)
  assert(quitter.valid and not quitter.queued and match_of(match, "1500") == " v 1500")
  enter(match, "duel", 1504)
  match:advance(4)
  expect(match_of(match, "1500")):to_equal("1500 v 1504")
  local _, there = match:follow("1500")
  there:leave((match:follow("1504")))
  assert(queue.join(quitter, "duel"))
  match:advance(8)
  assert(quitter.valid and quitter.queued, "a seat that was taken once is not offered again")
end)

test("another game's queue of the same name takes nobody", function(match)
  local leader = enter(match, "away", 1500)
  match:publish("queue.away", { mode = "chess", free = { 1, 1 }, rating = 1500 })
  match:advance(2)
  assert(leader.queued and not room.state.matches)
end)

test(
  "a match that can't open is tried again, but not for ever",
  { settings = { destination = "nowhere" } },
  function(match)
    local leader = enter(match, "away", 1500, 1501)
    enter(match, "away", 1502, 1503)
    match:advance(4)
    assert(#room.state.matches == 3 and not leader.queued)
    expect(room.state.reason):to_contain("nowhere")
  end
)
