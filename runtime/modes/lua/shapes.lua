--- What each declaration of data may contain.
local native = require "lua.native"
local validators = require "lua.validators"

local format, pairs = string.format, native.pairs
local fail, refuse = validators.fail, validators.refuse
local boolean, name, text = validators.boolean, validators.name, validators.text
local amount, number, range = validators.amount, validators.number, validators.range
local choice, container, data = validators.choice, validators.table, validators.data
local list, named, options = validators.list, validators.named, validators.options

local bound = range(-math.huge, math.huge, "a number")

local shapes = {}

--- From anything with x, y and perhaps z, or a list of those.
---@type Validator
local function point(value, what)
  if type(value) ~= "table" and native.type(value) ~= "entity" then
    refuse(value, what, "a point, such as { x = 0, y = 0 }")
  end
  local x, y, z = value.x, value.y, value.z
  if x == nil then
    x, y, z = value[1], value[2], value[3]
  end
  return { number(x, what .. ".x"), number(y, what .. ".y"), z and number(z, what .. ".z") }
end

local audience = choice "all owner group none"
local nearness = options { range = amount, sight = boolean }

---@type Validator
local function visible(value, what)
  if type(value) == "function" then
    return value
  end
  return type(value) == "table" and nearness(value, what) or audience(value, what)
end

local field_type =
  choice "bool u8 u16 u32 i8 i16 i32 float angle string bytes vec3 quat entity player any record"

--- Any deeper, and the mode's description could not be packed.
---@param value any
---@param what string
---@param depth integer
local function check_nesting(value, what, depth)
  if type(value) ~= "table" or type(value.fields) ~= "table" then
    return
  elseif depth >= 10 then
    fail("%s nests records too deeply, or holds itself", what)
  end
  for _, inner in pairs(value.fields) do
    check_nesting(inner, what, depth + 1)
  end
end

local field_options
---@type Validator
local function field(value, what)
  if type(value) == "string" then
    return { type = field_type(value, what .. ": type") }
  end
  check_nesting(value, what, 1)
  local copy = field_options(value, what)
  if copy.fields and (copy.type or "record") ~= "record" then
    fail("%s has both a type and fields; a record needs only fields", what)
  end
  copy.type = copy.fields and "record" or copy.type
  return copy
end

local fields = named(field, "field")
shapes.fields = fields

field_options = options {
  type = field_type,
  fields = fields,
  default = data,
  min = bound,
  max = bound,
  step = amount,
  optional = boolean,
  predicted = boolean,
  list = boolean,
  one_of = list(data),
  visible = visible,
  was = name,
  show = choice "hud bar score countdown banner list",
  bind = name,
  source = choice "cursor target text choice charge",
  label = text,
  look = data,
}

local cadence = choice "tick on_change"

---@type Validator
local function profile_name(value, what)
  if #name(value, what) > 63 or string.find(value, "/", 1, true) then
    refuse(value, what, 'a name of up to 63 bytes, with no "/"')
  end
  return value
end

shapes.mode = options {
  title = text,
  tick_rate = range(1, 240, "from 1 to 240"),
  snapshot_rate = range(0.1, 240, "from 0.1 to 240"),
  max_players = range(1, 65535, "from 1 to 65535"),
  join_fields = fields,
  mods = list(name),
  custom_rooms = choice "unsaved saved none",
  profile = profile_name,
  listed = boolean,
  input = cadence,
  up = choice "y z",
  look = data,
}

---@type Validator
local function name_or_names(value, what)
  return list(name)(type(value) == "string" and { value } or value, what)
end

shapes.packet = options {
  was = name,
  from = choice "client server",
  fields = fields,
  reliable = boolean,
  rate = amount,
  screen = name_or_names,
  bind = name,
  label = text,
  look = data,
}

local MOVERS = "walk fly seek ballistic physics client none"
shapes.built_in_movers = validators.set(MOVERS)
shapes.mover = options { module = name, turns = boolean }

--- Checks a kind's mover once all of them have been declared.
---@param declared table<string, table>
---@param given string
---@return string? problem
function shapes.mover_problem(declared, given)
  local known = validators.set(MOVERS)
  for other in pairs(declared) do
    known[other] = true
  end
  if known[given] then
    return nil
  end
  local advice = native.suggest(given, known)
  return advice ~= "" and format('mover can\'t be "%s"%s', given, advice)
    or format(
      'mover must be one of "%s", not "%s"; game.mover declares one of your own',
      string.gsub(MOVERS, " ", '", "'),
      given
    )
end

shapes.entity = options {
  was = name,
  shape = choice "sphere capsule box",
  radius = amount,
  height = amount,
  size = function(value, what)
    return point(type(value) == "number" and { value, value, value } or value, what)
  end,
  body = choice "solid trigger none",
  mover = name,
  speed = amount,
  gravity = number,
  blocks = boolean,
  mass = range(1e-6, 1e9, "a number above 0"),
  bounce = range(0, 1, "from 0 to 1"),
  drag = range(0, 1e9, "a number, 0 or more"),
  layer = name,
  hits = name_or_names,
  predict = boolean,
  navigate = boolean,
  lifetime = amount,
  fields = fields,
  visible = visible,
  sync = cadence,
  look = data,
}

local corners = options { min = point, max = point, look = data, one_way = boolean }

---@type Validator
local function box(value, what)
  local copy = corners(value, what)
  if not copy.min or not copy.max then
    fail("%s needs two corners, min and max", what)
  end
  for axis, letter in ipairs { "x", "y", "z" } do
    if (copy.min[axis] or -math.huge) > (copy.max[axis] or math.huge) then
      fail("%s: min.%s is greater than max.%s", what, letter, letter)
    end
  end
  return copy
end

local wall_options = options {
  min = point,
  max = point,
  points = list(point),
  bottom = number,
  top = number,
  one_way = boolean,
  name = name,
  look = data,
}

---@type Validator
local function wall(value, what)
  local copy = wall_options(value, what)
  if copy.points and (copy.min or copy.max) then
    fail("%s is a box with min and max, or a polygon with points, but not both", what)
  elseif copy.points then
    for index, corner in ipairs(copy.points) do
      copy.points[index] = { corner[1], corner[2] }
    end
  elseif copy.bottom or copy.top then
    fail("%s: bottom and top are a polygon's; a box has a z in its min and max", what)
  else
    box({ min = copy.min, max = copy.max }, what)
  end
  return copy
end

--- Thousands long, so it names an item only once that is known to be wrong.
---@type Validator
local function numbers(value, what)
  local copy = table.move(container(value, what), 1, #value, 1, {})
  for i = 1, #copy do
    if type(copy[i]) ~= "number" or copy[i] * 0 ~= 0 then
      number(copy[i], format("%s[%d]", what, i))
    end
  end
  return copy
end

shapes.map = options {
  name = name,
  bounds = box,
  walls = list(wall),
  heights = options {
    origin = point,
    cell = amount,
    columns = amount,
    rows = amount,
    values = numbers,
  },
  look = data,
}

---@type Validator
local function scalar(value, what)
  if type(value) == "number" then
    return number(value, what)
  elseif type(value) == "string" then
    return text(value, what)
  elseif type(value) ~= "boolean" then
    refuse(value, what, "a number, a string, true or false")
  end
  return value
end

local setting = options {
  default = scalar,
  min = bound,
  max = bound,
  whole = boolean,
  one_of = list(scalar),
  doc = text,
  locked = boolean,
}

shapes.settings = named(function(value, what)
  return type(value) == "table" and setting(value, what) or { default = scalar(value, what) }
end, "setting")

shapes.test =
  options { settings = data, mods = list(name), seed = number, mode = name, reloads = boolean }

return shapes
