local party = require "lib.party"
local queue = require "lib.queue"
local rating = require "lib.rating"

test("a wrong argument is named, at the line that gave it", function(match)
  local ada = match:join("Ada")
  for _, case in ipairs {
    { "queue.join needs a player, not a table", queue.join, { ada }, "here" },
    { 'queue.join needs a player, not "here"', queue.join, "here", ada },
    { "queue.leave needs a player, not nil", queue.leave },
    { 'did you mean "here"', queue.count, "hera" },
    { "party.invite needs a player, not 7", party.invite, ada, 7 },
    { "party.members needs a player, not the room", party.members, room },
    { 'rating.of needs a player, not "Ada"', rating.of, "Ada" },
    { "give a rating and a list of games", rating.update, 1500, {} },
    { "give a list of teams", rating.record, ada, ada },
  } do
    local _, message = pcall(function()
      case[2](table.unpack(case, 3))
    end)
    assert(message:find(case[1], 1, true) and message:find("mistakes_test.lua", 1, true), message)
  end
end)

test("a player who has left is still a player to refuse", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  match:leave(bo)
  expect(select(2, party.invite(ada, bo))):to_equal("They have left.")
end)
