local sandbox = require "init"

local function keys_of(t)
  local by_pairs, by_next = {}, {}
  for key in pairs(t) do
    by_pairs[#by_pairs + 1] = key
  end
  for key in next, t do
    by_next[#by_next + 1] = key
  end
  expect(#by_next):to_equal(#by_pairs)
  for index, key in ipairs(by_pairs) do
    expect(by_next[index]):to_be(key)
  end
  return by_pairs
end

test("keys come in one order", function(match)
  local a, b, thing = match:join(), match:join(), room:spawn("thing")
  local ordered = { -math.huge, math.mininteger, -1, 0.5, 1, 2, 10, math.maxinteger, 2 ^ 63 }
  for _, key in ipairs { "", "Z", "a", "a\0", "ab", "é", false, true, a, b, thing } do
    ordered[#ordered + 1] = key
  end
  table.move({ sandbox.keys.a, sandbox.keys.b, sandbox.keys.c, print }, 1, 4, #ordered + 1, ordered)
  local t = {}
  for index = #ordered, 1, -1 do
    t[ordered[index]] = true
  end
  for index, key in ipairs(keys_of(t)) do
    expect(key):to_be(ordered[index])
  end
end)

test("tables of any size and history are walked in order", function()
  for _, size in ipairs { 0, 1, 31, 32, 33, 300 } do
    local list, sparse, wanted, negated = {}, {}, {}, {}
    for index = size, 1, -1 do
      list[index], sparse[-index] = true, true
      wanted[index], negated[size - index + 1] = index, -index
    end
    expect(keys_of(list)):to_equal(wanted)
    expect(keys_of(sparse)):to_equal(negated)
  end
end)

test("a loop may remove keys, and a later one sees new keys", function()
  for _, walk in ipairs {
    pairs,
    function(t)
      return next, t
    end,
  } do
    for _, step in ipairs { 1, 2 } do
      local t, seen = {}, 0
      for index = 1, 100 do
        t[index * step] = index
      end
      for key in walk(t) do
        t[key], t[key + step], seen = nil, nil, seen + 1
      end
      expect(seen):to_equal(50)
      for index = 1, 40 do
        t["k" .. index] = true
      end
      expect(keys_of(t)):to_have_length(40)
    end
  end
end)

test("a large table is emptied by next in order, within the CPU budget", function()
  local jobs, last = {}, 0
  for index = 1, 5000 do
    jobs[index * 2] = index
  end
  while next(jobs) do
    local key, index = next(jobs)
    assert(index == last + 1)
    jobs[key], last = nil, index
  end
  expect(last):to_equal(5000)
end)

test("next and pairs follow a large table through additions and removals", function(match)
  local t = {}
  for step = 1, 1500 do
    local key = math.random(200) * 2
    if step % 300 >= 150 then
      t[step % 3 == 0 and next(t) or key] = nil
    elseif step % 2 == 0 then
      rawset(t, key, true)
    else
      t[key] = true
    end
    local wanted = {}
    for candidate = 2, 400, 2 do
      wanted[#wanted + 1] = t[candidate] and candidate
    end
    assert(next(t) == wanted[1] and next(t) == wanted[1])
    if step % 25 == 0 then
      expect(keys_of(t)):to_equal(wanted)
      match:advance()
    end
  end
end)

test("the iterator of pairs also works by hand, as next does", function()
  local t = { a = 1, b = 2, c = 3 }
  local iterate = pairs(t)
  expect({ iterate(t, "b") }):to_equal { "c", 3 }
  expect({ iterate(t) }):to_equal { "a", 1 }
  expect({ iterate(t) }):to_equal { "a", 1 }
end)

test("sort is stable, and ends whatever the comparison says", function()
  local rows = {}
  for index = 1, 500 do
    rows[index] = { rank = math.random(5), index = index }
  end
  table.sort(rows, function(a, b)
    return a.rank < b.rank
  end)
  for i = 2, #rows do
    local a, b = rows[i - 1], rows[i]
    assert(a.rank < b.rank or (a.rank == b.rank and a.index < b.index))
  end
  table.sort(rows, function()
    return true
  end)
  expect(rows):to_have_length(500)
end)

test("string.format refuses what would outlast a tick", function()
  local function format_many(count)
    return ("%d"):rep(count):format(("\1"):rep(count):byte(1, -1))
  end
  expect(format_many(5000)):to_equal(("1"):rep(5000))
  expect(function()
    format_many(5001)
  end):to_fail("table.concat")
  expect(function()
    return ("%q"):format(("\1"):rep((1 << 20) + 1))
  end):to_fail("1 MiB")
end)

test("no address is ever shown", function(match)
  expect(("%s %5.5s %d%% %s"):format({}, print, 3, nil)):to_equal("table funct 3% nil")
  expect(tostring(print) .. tostring(setmetatable({}, { __name = "x" }))):to_equal("functiontable")
  expect(function()
    return ("%p"):format({})
  end):to_fail("address")
  print({}, print, 1.5)
  expect(match:log()):to_equal { "{} function 1.5" }
end)

test("what is missing says what to use", function()
  local advice = {
    [os.time] = "room.time",
    [io.open] = "require",
    [debug.getinfo] = "traceback",
    [coroutine.wrap] = "room:after",
    [load] = "require",
    [dofile] = "require",
    [loadfile] = "require",
    [string.dump] = "source",
  }
  for fn, text in pairs(advice) do
    expect(fn):to_fail(text)
  end
  expect(package):to_be(nil)
end)

test("a handler can neither set globals nor declare", function()
  expect(sandbox.set_global):to_fail("room.state")
  expect(sandbox.replace_global):to_fail("room.state")
  expect(game.entity):to_fail("top level")
  expect(function()
    setmetatable(_G, nil)
  end):to_fail("protected")
end)

test("__gc and __mode do nothing, even when added late", function()
  local finalized, late = false, {}
  local weak, later = setmetatable({ {} }, { __mode = "v" }), setmetatable({ {} }, late)
  late.__mode = "v"
  setmetatable({}, {
    __gc = function()
      finalized = true
    end,
  })
  for index = 1, 200 do -- several times the room's memory, so that it must be collected
    assert(("x"):rep(1e6 + index))
  end
  assert(weak[1] and later[1] and not finalized)
  expect(getmetatable(weak).__mode):to_equal("v")
end)

test("pcall and xpcall pass on results and ordinary errors", function()
  expect({ pcall(math.max, 1, 2) }):to_equal { true, 2 }
  expect({ pcall(error, { code = 1 }) }):to_equal { false, { code = 1 } }
  expect({ xpcall(math.max, print, 1, 2) }):to_equal { true, 2 }
  expect({ xpcall(error, string.upper, "no", 0) }):to_equal { false, "NO" }
end)

test("random numbers cover their range and stay inside it", function()
  local seen = {}
  for _ = 1, 200 do
    seen[math.random(-2, 2)] = true
    assert(math.random() < 1 and math.random(1) == 1)
  end
  expect(keys_of(seen)):to_equal { -2, -1, 0, 1, 2 }
  assert(math.random(math.mininteger, math.maxinteger) ~= math.random(0))
  expect(function()
    math.random(2, 1)
  end):to_fail("empty")
end)
