for mode, first in pairs { blindspot = "rifle", space = "laser" } do
  test("in " .. mode .. ", it comes beside the " .. first, { mode = mode }, function(match)
    local ada = match:join("Ada")
    for _, name in ipairs { "railgun", first } do
      ada:act("equip_" .. name)
      match:advance()
      expect(ada.avatar.weapon):to_equal(name)
    end
  end)
end
