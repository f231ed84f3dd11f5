local tiled = require "lib.tiled"

local function map(...)
  local source = { orientation = "orthogonal", width = 4, height = 3, layers = { ... } }
  source.tilewidth, source.tileheight = 10, 10
  return source
end

local function tiles(name, data, properties)
  return { type = "tilelayer", name = name, width = 4, data = data, properties = properties }
end

local function objects(...)
  return { type = "objectgroup", name = "things", objects = { ... } }
end

local function box(extra)
  local object = { id = 7, name = "", shape = "rectangle", x = 10, y = 0, width = 20, height = 10 }
  for key, value in pairs(extra or {}) do
    object[key] = value
  end
  return object
end

local function walls(level)
  local all = {}
  for index, wall in ipairs(level.walls) do
    all[index] = ("%g,%g-%g,%g"):format(wall.min.x, wall.min.y, wall.max.x, wall.max.y)
  end
  return table.concat(all, " ")
end

local SHAPE = { 1, 1, 0, 5, 1, 1, 0, 0, 1, 0, 0, 0 }

test("marked tile layers become a few walls, with y up", function()
  assert(walls(tiled.read(map(tiles("Walls", SHAPE)))) == "0,1-2,3 3,2-4,3 0,0-1,1")
  assert(#tiled.read(map(tiles("rock", SHAPE, { walls = true }))).walls == 3)
  assert(#tiled.read(map(tiles("floor", SHAPE))).walls == 0)
end)

test("rectangles become walls, scaled and moved with their group", function()
  local group = { type = "group", name = "east", offsetx = 10, layers = { objects(box()) } }
  local level = tiled.read(map(group), 2)
  assert(walls(level) == "4,4-8,6" and level.bounds.max.x == 8)
end)

test("named objects are kept at their centres, and decoration is skipped", function()
  local level = tiled.read(
    map(
      objects(
        box { name = "zone", type = "goal", properties = { team = "red" } },
        box { name = "chest", gid = 3, y = 30 },
        box { gid = 3 },
        box { shape = "text" }
      )
    )
  )
  local zone, chest = level.objects[1], level.objects[2]
  assert(#level.walls == 0 and #level.objects == 2)
  assert(zone.x == 2 and zone.y == 2.5 and zone.width == 2 and chest.y == 0.5)
  assert(zone.class == "goal" and zone.properties.team == "red")
end)

test("a class makes an object, and a reference leads to one", function()
  local links = { leads_to = { id = 9 }, opens = { id = 3 }, unset = { id = 0 } }
  local level = tiled.read(
    map(
      objects(
        box { id = 4, class = "portal", properties = links },
        box { id = 9, name = "exit", x = 20, properties = { back = { id = 4 } } },
        box { id = 3, y = 20 }
      )
    )
  )
  local portal, exit = table.unpack(level.objects)
  assert(#level.objects == 2 and #level.walls == 1 and portal.name == "")
  assert(portal.properties.leads_to == exit and exit.properties.back == portal)
  assert(portal.properties.opens.y == 0.5 and portal.properties.unset == nil)
end)

test("what can't be used says what to change", function()
  local function advice(source)
    return select(2, tiled.read(source))
  end
  local bow = { { x = 0, y = 0 }, { x = 9, y = 9 }, { x = 9, y = 0 }, { x = 0, y = 9 } }
  local crossed = advice(map(objects(box { shape = "polygon", polygon = bow })))
  assert(crossed:find('object 7 in the layer "things" crosses itself'))
  assert(advice(map(objects(box { width = 0 }))):find("no size"))
  local short = tiles("walls", "AAAA")
  short.encoding, short.height = "base64", 3
  assert(advice(map(short)):find('the layer "walls": its tiles are damaged'))
  assert(advice(map(tiles("rock", SHAPE, { walls = "true" }))):find("type bool"))
  assert(advice(true):find("not a Tiled map"))
  assert(advice("cave.tmx"):find("there is no Tiled file cave.tmx"))
end)

test("a missing object is named", function()
  assert(select(2, pcall(tiled.object, "exit")):find('needs an object named "exit"'))
end)
