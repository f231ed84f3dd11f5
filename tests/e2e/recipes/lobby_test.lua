test("the match starts once all are ready, and then they are asked again", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  ada:act("ready")
  match:advance(4)
  expect(room.phase):to_equal("warmup")
  bo:act("ready")
  match:advance(4)
  expect({ room.phase, room.joinable }):to_equal { "playing", false }
  require("lib.rounds").finish()
  match:advance(4)
  expect({ room.phase, room.joinable, ada.ready }):to_equal { "warmup", true, false }
end)
