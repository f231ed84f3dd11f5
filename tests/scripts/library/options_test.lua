local options = require "lib.options"

local TYPES = { damage = "number", look = "table", list = "table", visible = "string|table" }

local function refusal(given)
  local ok, message = pcall(options.apply, {}, given, TYPES)
  assert(not ok)
  return message
end

test("named values merge, and lists are replaced", function()
  local target = { damage = 1, look = { color = "red", shape = "star" }, list = { 1, 2, 3 } }
  options.apply(target, { look = { color = "blue" }, list = { 9 } }, TYPES)
  assert(target.damage == 1 and target.look.color == "blue" and target.look.shape == "star")
  assert(#target.list == 1)
end)

test("a mistake says what was meant", function()
  assert(refusal { damge = 1 }:find('unknown option "damge"; did you mean "damage"?', 1, true))
  assert(refusal { strength = 1 }:find("choose from damage, list, look, visible"))
  assert(refusal { damage = "9" }:find('"damage" must be a number, not a string'))
  assert(refusal { visible = 9 }:find("must be a string or table"))
  assert(refusal(9):find("expected a table of options"))
end)

test("the error names the caller's line, not the library's", function()
  local _, message = pcall(function()
    require("lib.weapons").define("pistol", { damge = 1 })
  end)
  assert(message:find("options_test.lua:%d+: unknown option"), message)
end)
