local party = require "lib.party"

local function names(player)
  local list = {}
  for index, member in ipairs(player and party.members(player) or {}) do
    list[index] = member.name
  end
  return table.concat(list, " ")
end

local function gather(match, ...)
  local players = {}
  for index, name in ipairs { ... } do
    players[index] = match:join(name)
    assert(index == 1 or party.add(players[1], players[index]))
  end
  return table.unpack(players)
end

test("an invitation is sent, accepted and left by the screen", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  ada:open("party")
  bo:open("party")
  ada:click("party", "Invite")
  match:advance()
  expect(bo:received("party_told")[1].text):to_contain("Ada invites you")
  bo:click("party", "Accept")
  match:advance()
  assert(names(bo) == "Ada Bo" and bo.party_leader == ada)
  ada:click("party", "Leave")
  match:advance()
  assert(names(bo) == "Bo" and not bo.party_leader and not ada.party_leader)
end)

test("the screen tells someone who is alone how to invite", function(match)
  local ada = match:join("Ada")
  local function hint()
    return ada:screen("party").children[2].text
  end
  ada:open("party")
  match:advance()
  expect(hint()):to_contain("Send them its link")
  match:join("Bo")
  match:advance()
  expect(hint()):to_contain("Invite someone")
end)

test("nobody gets in without an invitation that stands", function(match)
  local ada, bo, cy = match:join("Ada"), match:join("Bo"), match:join("Cy")
  assert(not party.accept(bo, ada) and not party.invite(ada, ada))
  assert(party.invite(ada, bo) and party.invite(ada, cy))
  party.decline(cy, ada)
  assert(not party.accept(cy, ada))
  match:advance(61)
  assert(#party.invitations(bo) == 0 and not party.accept(bo, ada))
  party.invite(ada, bo)
  match:leave(ada)
  assert(not party.accept(bo, ada))
  for _, verb in ipairs { "invite", "accept", "decline", "kick", "promote", "leave" } do
    bo:act("party_" .. verb)
  end
  match:advance()
  expect(bo:received("party_told")):to_have_length(6) -- two invitations, and four refusals
end)

test("a party that has filled since takes nobody more", function(match)
  local ada, bo = gather(match, "Ada", "Bo", "Cy")
  local di, ed = match:join("Di"), match:join("Ed")
  expect(select(2, party.invite(bo, di))):to_equal("Only the leader invites.")
  assert(party.invite(ada, di) and party.invite(ada, ed) and party.accept(di, ada))
  expect(select(2, party.accept(ed, ada))):to_equal("The party is full.")
end)

test("the lead is handed over, or passes to the longest-standing person", function(match)
  local ada, bo, cy = gather(match, "Ada", "Bo", "Cy")
  assert(not party.promote(bo, cy) and not party.kick(bo, cy) and party.promote(ada, cy))
  expect(names(bo)):to_equal("Cy Ada Bo")
  assert(party.kick(cy, ada) and party.invite(cy, room:add_bot("Bot")) and party.add(cy, ada))
  match:leave(cy)
  expect(names(ada)):to_equal("Bo Ada Bot")
end)

test("a party that travels arrives as one, under the same leader", function(match)
  local ada, bo, cy = gather(match, "Ada", "Bo", "Cy")
  party.promote(ada, cy)
  room:travel({ ada, bo, cy }, { mode = "matchmaking", private = true })
  match:advance(0.5)
  for _, name in ipairs { "Ada", "Bo", "Cy" } do
    local player, there = match:follow(name)
    assert(there ~= match and player.party_leader.name == "Cy" and next(player.profile) == nil)
  end
end)
