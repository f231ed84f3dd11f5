-- Calls bindings with whatever arguments the bytes of a `run` packet spell out, also from inside
-- filters, metamethods and event handlers.
game.mode { max_players = 5 }
game.map("yard", { walls = { { min = { x = 3, y = -2 }, max = { x = 4, y = 2 } } } })

local fields = {
  n = "i16",
  v = "vec3",
  any = "any",
  who = { type = "player", list = true },
  pair = { fields = { e = "entity", s = "string" } },
}
game.room_fields(fields)
game.player_fields(fields)
game.input_fields { n = "i16", fire = "bool" }
game.packet("news", { from = "server", fields = fields })
game.packet("ask", { from = "client", fields = fields })
game.packet("run", { from = "client", fields = { code = "bytes" } })

local tape = { code = "", at = 0 }

local function pick(list)
  tape.at = tape.at + 1
  return list[(tape.code:byte(tape.at) or 0) % #list + 1]
end

local function words(text)
  local list = {}
  for word in text:gmatch("%S+") do
    list[#list + 1] = word
  end
  return list
end

local names = words [[x y z vx vz yaw speed radius owner parent target state avatar camera group
  input profile n v any who pair e s from dir range kind ignore filter entities as_seen_by center box
  min max except about move_x view_tick fire walls bounds walk fly seek ballistic client news ask
  yard my.event sum %b() (.-)%1 %s%q%5d]]
local methods = words [[players player entities entity spawn broadcast after cancel raycast query
  set_map height add_bot close submit leaderboard send act kick sees view destroy teleport]]
local plain =
  { 0, 1, 2, -1, 0.5, 1e9, -1e9, 1e300, 0 / 0, 1 / 0, math.maxinteger, true, false, "\255" }
local library = {
  table.sort,
  table.concat,
  table.move,
  table.insert,
  table.remove,
  table.unpack,
  string.rep,
  string.gsub,
  string.find,
  string.format,
  next,
  tostring,
  print,
  math.random,
  game.emit,
}

local step, value

local function meddle()
  if tape.at < #tape.code then
    pcall(step)
  end
  return value()
end

local function known()
  return pick(room.state.known)
end

local function record()
  local result = {}
  for _ = 1, pick { 0, 1, 2, 3, 4 } do
    result[pick(names)] = value()
  end
  return result
end

local makers = {
  function() end,
  known,
  record,
  function()
    return pick(plain)
  end,
  function()
    return pick(names)
  end,
  function()
    return { x = pick(plain), y = pick(plain) }
  end,
  function()
    return { value(), value() }
  end,
  function()
    return meddle
  end,
  function()
    return setmetatable({}, { __index = meddle, __len = meddle })
  end,
}

function value()
  return pick(makers)()
end

local point = { x = 0, y = 0 }
local actions = {
  function()
    return known()[pick(names)]
  end,
  function()
    known()[pick(names)] = value()
  end,
  function()
    local subject = known()
    return subject[pick(methods)](subject, value(), value(), value(), value())
  end,
  function()
    return pick(library)(value(), value(), value(), value())
  end,
  function()
    return room:spawn(pick { "walk", "fly", "seek", "ballistic", "client" }, record())
  end,
  function()
    return room:query { center = point, radius = 9, ignore = value(), filter = meddle }
  end,
  function()
    return room:raycast { from = point, dir = value(), as_seen_by = value(), filter = meddle }
  end,
  function()
    room:broadcast("news", record(), record())
  end,
}

function step()
  table.insert(room.state.known, (pick(actions)()))
end

for _, mover in ipairs { "walk", "fly", "seek", "ballistic", "client" } do
  local visible = mover == "seek" and meddle or { range = 5, sight = true }
  game.entity(mover, { mover = mover, speed = 5, fields = fields, visible = visible })
end

for _, event in ipairs(words "spawn destroy touch hit leave map input tick my.event") do
  game.on(event, meddle)
end

game.on("start", function()
  room.state.known = { room }
end)

game.on("join", function(player)
  table.insert(room.state.known, player)
  player.avatar = room:spawn("walk")
  table.insert(room.state.known, player.avatar)
end)

game.on_packet("run", function(_, packet)
  tape.code, tape.at = packet.code, 0
  while tape.at < #tape.code * 0.8 do -- the rest is for the handlers of the ticks that follow
    pcall(step)
  end
end)
