--- Changes its state at random, in every way that a script has. Lists have no holes, since `#` of
--- one that has may change with a reload.
game.mode { tick_rate = 30 }
game.entity("crate", {})

local Class = game.define("Class", { kinds = { {}, {} } })
Class.__index = Class

local function pick(list)
  return list[math.random(#list)]
end

local function new_node(id)
  return { id = id, list = { 3, 1, 2 }, map = {} }
end

local function any_node()
  return pick(room.state.nodes)
end

local function any_key()
  local crate = pick(room:entities("crate"))
  return pick { "k" .. math.random(50), -math.random(50), 0.5, false, pick(Class.kinds), crate }
end

local function any_value()
  local node = any_node()
  return pick { math.random(9), math.random(), "s" .. room.tick, node, node.list, {}, any_key() }
end

local function rank(value)
  return math.type(value) and value or type(value) == "table" and rawget(value, "id") or 0
end

local CHANGES = {
  function(node)
    node.field = any_value()
  end,
  function(node)
    node.field = nil
  end,
  function(node)
    node.map[any_key()] = any_value()
  end,
  function(node)
    rawset(node.map, any_key(), math.random(2) == 1 and any_value() or nil)
  end,
  function(node)
    for index = 1, 40 do
      node.map["k" .. index] = index
    end
  end,
  function(node)
    for _ = 1, math.random(20) do
      node.map[next(node.map) or 0] = nil
    end
  end,
  function(node)
    node.list[math.random(#node.list + 1)] = any_value()
  end,
  function(node)
    table.insert(node.list, math.random(#node.list + 1), any_value())
  end,
  function(node)
    table.remove(node.list, math.random(#node.list + 1))
  end,
  function(node)
    table.move(node.list, 1, math.min(#node.list, 3), 1, any_node().list)
  end,
  function(node)
    table.sort(node.list, function(a, b)
      return rank(a) > rank(b)
    end)
  end,
  function(node)
    setmetatable(node.map, pick { Class, {}, any_node() })
  end,
  function(node)
    setmetatable(node.map, nil)
  end,
  function(node)
    setmetatable({}, { __newindex = node }).through = any_value()
  end,
  function(node)
    node.list = any_node().list
  end,
  function()
    room.state.nodes[math.random(#room.state.nodes)] = new_node(room.tick)
  end,
  function(node) -- enough that the cache drops what it no longer meets, and addresses are reused
    node.litter = math.random(2) == 1 and {} or nil
    for index = 1, node.litter and 200 or 0 do
      node.litter[index] = { room.tick }
    end
  end,
  function(node)
    pick(room:entities("crate")):destroy()
    room:spawn("crate", {}).state.node = node
  end,
  function(node)
    room:after(0.2, "my.later", node, any_value())
  end,
  function(node)
    room:run("change", node)
  end,
  function()
    local bag = pick(room:players()).profile.bag
    table.insert(bag, math.random(#bag + 1), { level = room.tick })
    table.remove(bag, math.random(#bag + 1))
  end,
  function()
    local bag = pick(room:players()).profile.bag
    room.state.item = bag[math.random(#bag + 1)]
  end,
  function()
    (room.state.item or {}).level = math.random(99)
  end,
}

game.task("change", function(node)
  local own = { count = 0 }
  for _ = 1, 4 do
    wait(0.1)
    own.count = own.count + 1
    node.count = own.count
  end
end)

game.on("my.later", function(node, value)
  node.later = value
end)

game.on("start", function()
  room.state.nodes = {}
  for id = 1, 5 do
    room.state.nodes[id] = new_node(id)
    room:spawn("crate", {})
  end
end)

game.on("join", function(player)
  player.profile.bag = {}
end)

game.on("tick", function()
  for _ = 1, math.random(0, 3) do
    pick(CHANGES)(any_node())
  end
end)
