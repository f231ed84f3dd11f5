test("a player is of the class that they chose, also after a death", function(match)
  local ada, bo = match:join("Ada", { class = "scout" }), match:join("Bo")
  expect({ ada.avatar.health, bo.avatar.health }):to_equal { 60, 150 }
  require("lib.health").damage(ada.avatar, 60)
  match:advance(5.5)
  expect(ada.avatar.kind):to_equal("scout")
  expect(room:add_bot().avatar.kind):to_equal("knight")
end)
