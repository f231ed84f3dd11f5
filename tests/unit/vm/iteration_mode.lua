-- Changes a table at random while several loops walk it, and holds each answer to a plain model.
game.mode {}

local INTEGERS = 1200
local FEW = 32 -- up to so many keys, `next(t, key)` sees additions at once

-- Every key that a table may have, in order. The model knows each by its place here.
local KEYS = {}
for key = 1, INTEGERS do
  KEYS[key] = key
end
for index = 1, 100 do
  KEYS[#KEYS + 1] = INTEGERS + index + 0.5
end
for index = 1, 600 do
  KEYS[#KEYS + 1] = string.format("key%04d", index) .. string.rep("x", index % 3 * 20)
end
KEYS[#KEYS + 1] = false
KEYS[#KEYS + 1] = true

local function copy(has)
  return table.move(has, 1, #KEYS, 1, {})
end

local function walk(steps, is_sequence)
  local t, has, count, loops, cursor = {}, {}, 0, {}, nil
  for place = 1, #KEYS do
    has[place] = false
  end

  local function set(place, value)
    local key, way = KEYS[place], math.random(4)
    if way == 1 then
      rawset(t, key, value)
    elseif way == 2 and place <= INTEGERS then
      t[key + 0.0] = value
    elseif way == 3 and place <= INTEGERS then
      table.move({ value }, 1, 1, key, t)
    else
      t[key] = value
    end
    count = count + (value and 1 or 0) - (has[place] and 1 or 0)
    has[place] = value or false
  end

  -- The answer must be the first key past `place` that both `had` and the table have.
  local function check(had, place, key, value)
    repeat
      place = place + 1
    until place > #KEYS or had[place] and has[place]
    assert(key == KEYS[place] and math.type(key or 0) == math.type(KEYS[place] or 0))
    assert(value == has[place])
    return place
  end

  local function first()
    cursor = nil
    return check(has, 0, next(t))
  end

  local function advance(index, turns)
    local loop = loops[index]
    for _ = 1, loop and turns or 0 do
      loop.place = check(loop.had, loop.place, loop.iterate(t, KEYS[loop.place]))
      if loop.place > #KEYS then
        loops[index] = nil
        return
      end
    end
  end

  local function change(grows)
    local near, adds = loops[math.random(3)], math.random() < (grows and 0.9 or 0.1)
    if is_sequence and math.random(1500) > 1 then
      set(math.max(1, math.min(INTEGERS, adds and #t + 1 or #t)), adds and math.random(9) or nil)
    elseif near and math.random(3) == 1 then -- just ahead of a loop
      set(math.min(#KEYS, near.place + math.random(3)), math.random(2) == 1 and 1 or nil)
    elseif not adds and count > 0 and math.random(4) == 1 then
      set(first(), nil)
    else
      set(math.random(#KEYS), adds and math.random(9) or nil)
    end
  end

  for step = 1, steps do
    local action, index = math.random(20), math.random(3)
    if action <= 8 then
      for _ = 1, math.random(40) == 1 and 300 or math.random(20) do
        change(step <= steps / 3 or step > steps * 0.9)
      end
    elseif action <= 10 then
      loops[index] = { iterate = pairs(t), had = copy(has), place = 0 }
    elseif action <= 16 then
      advance(index, math.random(20) == 1 and #KEYS or math.random(4))
    elseif action <= 18 or is_sequence then
      first()
    else
      local place = math.random(#KEYS)
      cursor = cursor or count > FEW and copy(has) or nil
      check(count > FEW and cursor or has, place, next(t, KEYS[place]))
    end
  end
  while count > 0 do
    set(first(), nil)
  end
  set(7, 1)
  first()
  for index = 1, 3 do
    advance(index, #KEYS)
  end
end

game.on("start", function()
  walk(1200, false)
  walk(600, true)
end)
