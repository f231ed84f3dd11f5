test("a sound reaches everyone, or all but some, or one player", function(match)
  local ada, bob = match:join("Ada"), match:join("Bob")
  room:play("hit")
  room:play("coin", { except = ada, volume = 0.5, pitch = 2 })
  ada:play("coin", { at = { x = 1, y = 2 } })
  match:advance()
  expect(ada:received("mt.play")):to_equal {
    { sound = "hit" },
    { sound = "coin", at = { x = 1, y = 2, z = 0 } },
  }
  expect(bob:received("mt.play")):to_equal {
    { sound = "hit" },
    { sound = "coin", volume = 0.5, pitch = 2 },
  }
end)

test("what a hidden entity does is neither heard nor seen", function(match)
  local ada, bob = match:join("Ada"), match:join("Bob")
  match:advance()
  room:play("hit", { at = ada.avatar })
  bob:play("hit", { at = ada.avatar })
  ada.avatar:animate("swing")
  match:advance()
  expect(ada:received("mt.play")):to_equal { { sound = "hit", at = { x = 100, y = 0, z = 0 } } }
  expect(ada:received("mt.animate")):to_equal { { entity = ada.avatar, clip = "swing" } }
  expect(bob:received("mt.play")):to_equal {}
  expect(bob:received("mt.animate")):to_equal {}
end)

test("a slip is an error with advice", function(match)
  local ada = match:join("Ada")
  local function refuses(advice, method, ...)
    local arguments = { ... }
    expect(function()
      method(table.unpack(arguments))
    end):to_fail(advice)
  end
  refuses('unknown sound "coim"; did you mean "coin"?', room.play, room, "coim")
  refuses("declare it with game.sound", ada.play, ada, "thunder")
  refuses('did you mean "volume"?', room.play, room, "hit", { volum = 1 })
  refuses("must be a point", room.play, room, "hit", { at = 5 })
  refuses('unknown clip "swung"; did you mean "swing"?', ada.avatar.animate, ada.avatar, "swung")
end)
