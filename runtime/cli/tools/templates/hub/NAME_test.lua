-- `moontick test` runs these, each in a room of its own.

--- Puts Ada on the first entity of that kind in her room. Returns her, wherever that takes her.
local function visit(match, kind)
  local ada, place = match:follow("Ada")
  ada.avatar:teleport(place.room:entities(kind)[1])
  match:advance(0.3)
  return match:follow("Ada")
end

test("gems that are carried home are kept", { settings = { gems = 1 } }, function(match)
  match:join("Ada")
  local _, cave = visit(match, "portal")
  expect(cave.room.id).never:to_equal(room.id)
  visit(match, "gem")
  local ada, camp = visit(match, "portal")
  expect(camp.room.id):to_equal(room.id)
  expect(ada.gems):to_equal(1)
end)

test("a ghost sends a hero home with nothing", function(match)
  match:join("Ada")
  local _, cave = visit(match, "portal")
  visit(match, "gem")
  cave.room:spawn("ghost", { y = 11 })
  local ada = visit(match, "ghost")
  expect(ada.gems):to_equal(0)
  expect(ada:received("news")[1].text):to_contain("A ghost")
end)

test("boots cost gems, and are faster", function(match)
  match:join("Ada", nil, { gems = 7 })
  local ada = visit(match, "shop")
  local before = ada.avatar.speed
  ada:click("shop", "Buy")
  ada:act("buy") -- she can't afford a second pair
  match:advance()
  expect(ada.gems):to_equal(2)
  expect(ada.avatar.speed):to_equal(before + 1)
end)
