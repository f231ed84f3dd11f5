-- For task_differential_test.c: makes random tasks, and runs them as coroutines in stock Lua.
local format, concat = string.format, table.concat

-- Both sides have these. `note` adds to the trace, and the rest show the order of evaluation.
local PRELUDE = [[
local function note(...)
  local parts = table.pack(...)
  for i = 1, parts.n do parts[i] = tostring(parts[i]) end
  room.state.trace = room.state.trace .. room.tick .. ":" .. table.concat(parts, ",") .. " "
  return ...
end
local function count() room.state.count = room.state.count + 1 return room.state.count end
local function fuel() return count() < 150 end
local function first(x) return x end
local function upto(limit, i) if i < limit then return i + 1, i * i end end
local lib = { add = function(a, b) note("add", a, b) return a + b end }
local Box = game.define("Box", { add = function(self, n) self.n = self.n + n return self.n end })
Box.__index = Box
game.task("echo", function(...) if count() % 3 > 0 then wait() end return ... end)
]]

local NAMES = { "a", "b", "c" }

local function pick(list)
  return list[math.random(#list)]
end

-- In a template, N is an expression that gives a number, C a condition, B a block, S a flat one,
-- L a loop's, V a variable, and U a number that is used nowhere else.
local NUMBERS = {
  "(@N + @N)",
  "((@N - @N) % 7)",
  "- @N",
  "note(@N)",
  "(note(@N, @N))",
  "lib.add(@N, @N)",
  "box:add(@N)",
  "(wait_task('echo', @N))",
  "first(wait_task('echo', @N, @N))",
  "(wait() or @N)",
  "(@C and @N or @N)",
  "select('#', @N, wait_task('echo', @N, nil, nil))",
  "select('#', wait())",
  "#{ @N, wait_task('echo', 1, 2) }",
  "({ x = @N, [@N] = 1,\n y = @N }).x",
  "wait_task('echo', { @N, 5 })[1]",
  "#(@N .. 'x' .. @N)",
  "(t[@N % 3 + 1])",
  "math.max(@N, @N)",
  "select('#', @N, ...)",
  "('%d'):format(@N):len()",
  "(function(x) return x + @V end)(1)",
  "wait_task('echo', box):add(@N)",
}
local LEAVES =
  { "1", "2", "5", "@V", "@V", "count()", "room.state.count", "box.n", "t[1]", "(...)" }
local CONDITIONS = {
  "@N > @N",
  "@N % 2 == 0",
  "not (@C)",
  "(@C and @C)",
  "(@C or @C)",
  "wait()",
  "wait_task('echo', @C)",
}
local SIMPLE = {
  "note(@V, @V)",
  "note(@N, @C)",
  "wait()",
  "wait(0.25)",
  "@V = @N",
  "@V, @V = @N, @N",
  "local @V = @N",
  "local @V, @V = wait_task('echo', @N, @N)",
  "local @V, none = @N note(none)",
  "t[@N % 3 + 1], @V = @N, @N",
  "box.n = box.n + @N",
  "note(@N, ...)",
  "note(wait_task('echo', @N, ...))",
  "local k <const> = @N wait() note(k)",
  "do local function bump() @V = count() return 1 end note(a + bump(), b, bump(), c) end",
  "do local x = 1 local function bump() x = x + 1 return x end note(x, x + first(wait_task('echo', bump())), x) end",
  "local fs = {} for i = 1, 2 do fs[i] = function() return i + @V end end note(fs[1](), fs[2]()) fs = nil",
  "note(pcall(error, @N))",
  "if count() % 23 == 0 then return @N, @N end",
  "room.state.count = room.state.count + @N % 2",
}
local COMPOUND = {
  "do @B end",
  "if @C then @B end",
  "if @C then @B elseif @C then @B else @B end",
  "while fuel() and @C do @L end",
  "repeat local r = @N do @L end until not fuel() or r > @N",
  "repeat local @V = @N @S until not fuel() or @C",
  "for @V = @N % 3, 3 do @L end",
  "for @V = 3, @N % 3, -1 - @N % 2 do @L end",
  "for x = 0.1, 0.35, 0.1 do note(x) @L end",
  "for i = math.maxinteger - 1, math.maxinteger do note(i) @L end",
  "for @V, @V in ipairs { @N, @N } do @L end",
  "for @V, @V in ipairs(t) do @L end",
  "for key, @V in pairs(t) do t[3] = @N note(key) @L end",
  "do local u = { 1, 2, 3 } for _, @V in pairs(u) do u[2] = nil @L end end",
  "for @V, @V in upto, @N % 3, 0 do @L end",
  "for @V, @V in next, t do @L end",
  "for w, d in ('a1 b2'):gmatch '(%a)(%d)' do note(w, d) @L end",
  "for @V, @V in utf8.codes 'é!' do @L end",
  "do ::again@U:: local @V = @N do @B end if fuel() and @C then goto again@U end end",
  "do do @B end if @C then goto skip@U end do @B end ::skip@U:: note(@V) end",
}
local JUMPS =
  { "if @C then break end", "if @C then goto continue@U end", "if @C then @S goto continue@U end" }

local unique = 0
local expand

local function statements(depth, loop)
  local list = {}
  for i = 1, math.random(3) do
    local jumps = loop and math.random(4) == 1
    list[i] = expand(
      pick(jumps and JUMPS or math.random(5) <= depth and COMPOUND or SIMPLE),
      depth,
      jumps and loop
    )
  end
  return concat(list, ";\n")
end

function expand(template, depth, id, nesting)
  unique, nesting = unique + 1, nesting or 0
  id = id or unique
  return (
    template:gsub("@(%u)", function(hole)
      if hole == "N" then
        return expand(
          pick(math.random(4) > nesting + 1 and NUMBERS or LEAVES),
          depth,
          nil,
          nesting + 1
        )
      elseif hole == "C" then
        return expand(
          nesting < 2 and pick(CONDITIONS) or "count() % 2 == 0",
          depth,
          nil,
          nesting + 1
        )
      elseif hole == "L" then
        return format("%s\n::continue%d::", statements(depth - 1, id), id)
      end
      return hole == "V" and pick(NAMES)
        or hole == "U" and id
        or statements(hole == "B" and depth - 1 or 0)
    end)
  )
end

-- What the manual says of tasks, in terms of coroutines.
local function run_as_coroutine(source)
  local bodies, room = {}, { tick = 0, state = { trace = "", count = 0 } }
  local env = setmetatable({ room = room, game = {} }, { __index = _G })
  function env.game.task(name, body)
    bodies[name] = body
  end
  function env.game.define(_, value)
    return value
  end
  function env.wait(seconds)
    for _ = 1, (seconds or 0.125) * 8 do
      coroutine.yield()
    end
  end
  function env.wait_task(name, ...)
    return bodies[name](...)
  end
  assert(load(source, "=body", "t", env))()
  local task = coroutine.create(bodies.main)
  assert(coroutine.resume(task))
  while coroutine.status(task) ~= "dead" do
    room.tick = room.tick + 1
    assert(coroutine.resume(task))
  end
  return room.state.trace, room.tick
end

return function(seed)
  math.randomseed(seed)
  local source = format(
    "%sgame.task('body', function(a, b, ...)\n"
      .. "local c, t, box = 3, { 4, 5, 6 }, setmetatable({ n = 0 }, Box)\n%s;\n%s;\n"
      .. "note(a, b, c, t[1], t[2], t[3], box.n)\nend)\n"
      .. "game.task('main', function() note('end', wait_task('body', 1, 2, 7, nil, 9)) end)\n",
    PRELUDE,
    statements(3),
    statements(3)
  )
  return source, run_as_coroutine(source)
end
