--- Every hint of docs/hints.md, for `moontick check`. The play page passes over one that is wrong.
local Shapes = require "lua.hint_paths"
local native = require "lua.native"
local validators = require "lua.validators"
local values = require "lua.hint_values"

local format, match, pairs, set = string.format, string.match, native.pairs, validators.set
local color, condition, number = values.color, values.condition, values.number
local path, text, value, within = values.path, values.text, values.value, values.within

local CUSTOM = "; if it is for a client of your own, list it in the mode's look.custom"

-- Sorts of hint ---------------------------------------------------------------------------------

---@type HintCheck
local function anything() end

---@param kinds string Lua's types
---@param wanted string
---@return HintCheck
local function constant(kinds, wanted)
  return function(hint, place)
    return set(kinds)[type(hint)] or values.refuse(hint, place, wanted)
  end
end

local flag, word = constant("boolean", "true or false"), constant("string", "a string")
local fixed_number = constant("number", "a number")

---@param noun string
---@param words string
---@return HintCheck
local function one_of(noun, words)
  return values.name(noun, function()
    return set(words), "; choose from " .. string.gsub(words, "%s+", ", ")
  end)
end

--- A table of hints. A later declaration may switch any of them off with false.
---@param checks table<string, HintCheck>
---@return HintCheck
local function keys(checks)
  return function(look, place)
    if type(look) ~= "table" then
      return look and values.refuse(look, place, "a table")
    end
    for key, hint in pairs(look) do
      values.expect(within(place, { key = tostring(key) }), "hint", tostring(key), checks, CUSTOM)
      if checks[key] and hint then
        checks[key](hint, within(place, { key = key, look = look }))
      end
    end
  end
end

--- One stands for a list of one.
---@param check HintCheck
---@return HintCheck
local function each(check)
  return function(hint, place)
    local is_list = type(hint) == "table" and (hint[1] ~= nil or next(hint) == nil)
    for _, item in ipairs(is_list and hint or { hint }) do
      check(item, place)
    end
  end
end

---@param subject "player"|"room"|"ANYTHING"
---@param check HintCheck
---@return HintCheck
local function about(subject, check)
  return function(hint, place)
    check(hint, within(place, { subject = place.shapes[subject] }))
  end
end

---@param ... table<string, HintCheck>
---@return table<string, HintCheck>
local function joined(...)
  local all = {}
  for _, part in ipairs { ... } do
    validators.merge(all, part)
  end
  return all
end

---@param noun "sprite"|"sound"
---@return HintCheck
local function declared(noun)
  return value(values.name(noun, function(place)
    local names = {}
    for _, item in ipairs(place.schema[noun .. "s"] or {}) do
      names[item.name] = true
    end
    return names, "; declare it with game." .. noun
  end))
end

local sprite, sound = declared "sprite", declared "sound"

local clip = value(values.name("clip", function(place)
  local names, own = { idle = true }, place.look.sprite
  for _, sheet in ipairs(place.schema.sprites or {}) do
    for name in pairs((type(own) ~= "string" or own == sheet.name) and sheet.clips or {}) do
      names[name] = true
    end
  end
  return names, "; give the sprite that clip, in game.sprite"
end))

-- Effects ---------------------------------------------------------------------------------------

---@param shape Shape
---@return boolean
local function is_point(shape)
  local members = shape.members or {}
  return (shape.is_open or shape.item or members.avatar or members.x and members.y) ~= nil
end

---@type HintCheck
local function point(hint, place)
  local shape = path(hint, place)
  if shape and not is_point(shape) then
    place:report(hint, true, 'the path "%s" leads to %s, which is no point', hint, shape.noun)
  end
end

local PARTICLES = {
  color = color,
  seconds = number,
  when = condition,
  size = number,
  speed = number,
  gravity = number,
  angle = number,
  spread = number,
  glow = number,
  sprite = sprite,
  clip = clip,
}

local EFFECTS = {
  line = { from = point, to = point, width = number },
  burst = { at = point, radius = number },
  ring = { at = point, radius = number },
  float = { at = point, text = text },
  flash = {},
  log = { text = text },
  toast = { text = text },
  banner = { text = text, sub = text },
  sound = { at = point },
  particles = joined(PARTICLES, { at = point, count = number }),
  sprite = { at = point, sprite = sprite, clip = clip, radius = number },
  animate = { at = point, clip = clip },
}
local ANY_EFFECT = {
  effect = word,
  color = color,
  seconds = number,
  when = condition,
  shake = number,
  sound = sound,
  volume = number,
  pitch = number,
}
local NEEDS = { sound = "sound", sprite = "sprite", animate = "clip", float = "text" }

--- The keys of the points that each is drawn at.
local PLACED =
  { line = "from", burst = "at", ring = "at", float = "at", particles = "at", sprite = "at" }

--- An effect that names no point takes the subject's first.
---@param subject Shape
---@return boolean
local function has_point(subject)
  for _, shape in pairs(subject.members or {}) do
    if is_point(shape) then
      return true
    end
  end
  return is_point(subject)
end

local effects = each(function(look, place)
  if type(look) ~= "table" or look.effect == nil then
    return keys(ANY_EFFECT)(look, place)
  end
  local name, need = tostring(look.effect), NEEDS[look.effect]
  place = within(place, { key = "effect" })
  values.expect(place, "effect", name, EFFECTS, CUSTOM)
  if need and not look[need] then
    place:report(
      format('"%s"', name),
      true,
      'the effect "%s" needs %s = "...", to say which',
      name,
      need
    )
  elseif PLACED[name] and not look[PLACED[name]] and not has_point(place.subject) then
    local message = 'the effect "%s" has nowhere to be drawn; give %s a vec3, an entity or a player'
    place:report(format('"%s"', name), true, message, name, place.subject.noun)
  end
  return EFFECTS[name] and keys(joined(ANY_EFFECT, EFFECTS[name]))(look, place)
end)

-- Looks -----------------------------------------------------------------------------------------

local named_shape = one_of(
  "shape",
  [[circle square triangle diamond hexagon star cross ship dart wing house flag gem runner tree dot
    bolt ring area none]]
)

---@type HintCheck
local function polygon(hint, place)
  for _, corner in ipairs(hint) do
    if type(corner) ~= "table" or not (tonumber(corner[1]) and tonumber(corner[2])) then
      local message =
        "a shape lists its corners as pairs, as in { { 1, 0 }, { -1, 1 }, { -1, -1 } }"
      return place:report(place.key, true, message)
    end
  end
end

local ENTITY = {
  shape = value(function(hint, place)
    return (type(hint) == "table" and polygon or named_shape)(hint, place)
  end),
  color = color,
  outline = color,
  radius = number,
  scale = number,
  opacity = value(function(hint, place)
    local is_beyond = type(hint) == "number" and (hint < 0 or hint > 1)
    return is_beyond and values.refuse(hint, place, "from 0 to 1") or number(hint, place)
  end),
  glow = number,
  material = value(one_of("material", "matte metal glow")),
  icon = text,
  label = function(hint, place) -- a bare word is its own text, if it is no path
    local is_path = type(hint) == "string" and match(hint, "^[%l_][%w_]*%.[%w_.]*[%w_]$")
    return (is_path and path or text)(hint, place)
  end,
  barrel = number,
  turn = flag,
  spin = number,
  trail = number,
  ring = keys { radius = number, color = color, when = condition },
  outside = color,
  layer = number,
  when = condition,
  minimap = flag,
  sprite = sprite,
  clip = clip,
  tint = color, -- true takes the look's own colour
  flip = condition,
  particles = each(keys(joined(PARTICLES, { rate = number }))),
}

local KIND = keys(joined(ENTITY, {
  sound = sound,
  emits = function(hint, place)
    for _, look in pairs(type(hint) == "table" and hint or { hint }) do
      effects(look, place)
    end
  end,
}))

---@type HintCheck
local function score_column(hint, place)
  local columns = {}
  for _, holder in ipairs { place.shapes.player, place.shapes.entity } do
    for name in pairs(holder.members) do
      columns[name] = true
    end
  end
  values.expect(place, "field", tostring(hint), columns, "; name a player's field")
end

---@type HintCheck
local function fixed_color(hint, place)
  return (type(hint) == "string" and color or word)(hint, place)
end

local THEME = { radius = anything, font = anything } -- lib.ui checks these
for name in pairs(set "background surface text muted accent border") do
  THEME[name] = fixed_color
end

local MODE = keys {
  about = word,
  help = each(text),
  icon = word,
  color = color,
  player_color = color,
  move = one_of("move", "keys cursor none"),
  aim = flag,
  span = number,
  fog = keys { range = number, sight = flag, color = color },
  allies = path,
  minimap = flag,
  scoreboard = keys { sort = score_column, order = one_of("order", "high low"), when = condition },
  banners = each(keys { text = text, sub = text, when = condition, color = color }),
  hud = each(keys { label = text, text = text, when = condition, color = color }),
  areas = about("room", each(keys(joined(ENTITY, { at = point, x = number, y = number })))),
  leaderboards = each(keys { board = word, label = word }),
  music = sound,
  theme = keys(THEME),
  custom = each(word),
}

local MAP = keys {
  ground = fixed_color,
  wall = fixed_color,
  outside = fixed_color,
  grid = fixed_number,
  stars = flag,
  bands = each(keys { height = fixed_number, color = fixed_color }),
  water = keys { height = fixed_number, color = fixed_color },
  scenery = anything, -- lib.tiled writes it
}

local CONTROL = keys {
  when = about("player", condition),
  hold = flag,
  icon = about("player", text),
  sub = about("player", text),
  order = fixed_number,
  preview = keys(ENTITY),
  arc = keys { speed = number, pitch = number, gravity = number, height = number },
}

local CARD = keys { text = text, sub = text, icon = text, color = color, when = condition }

local NUMBERS = "u8 u16 u32 i8 i16 i32 float angle"

--- The types of field that a `show` or a `source` works with, if not all.
local TYPES = {
  bar = { set(NUMBERS), "a number" },
  countdown = { set(NUMBERS), "a number" },
  charge = { set(NUMBERS), "a number" },
  text = { set "string", "a string" },
  cursor = { set(NUMBERS .. " vec3 record"), "a vec3, a record or a number" },
  target = { set "entity player u32", "an entity or a player" },
}

---@param field table
---@param place Place
local function check_use(field, place)
  for _, key in ipairs { "show", "source" } do
    local use, has_options = field[key], type(field.look) == "table" and field.look.options
    local types, problem = TYPES[use], nil
    if types and field.type ~= "any" and not types[1][field.type] then
      problem = format("needs %s, but its type is %s", types[2], field.type)
    elseif
      use == "choice" and not (has_options or field.one_of or set("player bool")[field.type])
    then
      problem = "has nothing to choose from; give it one_of or look.options"
    end
    if problem then
      local message = 'field "%s": %s = "%s" %s'
      within(place, { key = key }):report(
        format('"%s"', use),
        true,
        message,
        field.name,
        key,
        use,
        problem
      )
    end
  end
end

---@param field table
---@param place Place
local function check_field(field, place)
  check_use(field, place)
  local shapes, options = place.shapes, type(field.look) == "table" and field.look.options
  local list = type(options) == "string"
      and (shapes:follow(options, shapes.player) or shapes.ANYTHING)
    or shapes:of_field(field)
  local item = { subject = list.noun == "a list" and list.item or list }
  local function of_item(check)
    return function(hint, inner)
      check(hint, within(inner, item))
    end
  end
  keys {
    when = condition,
    order = fixed_number,
    color = color,
    icon = text,
    text = text,
    max = number,
    overhead = function(hint, inner)
      return hint == true or one_of("overhead", "hurt")(hint, inner)
    end,
    seconds = about("player", number),
    options = about("player", path),
    item = of_item(CARD),
    send = of_item(path),
    keys = each(constant("string number", "a key")),
  }(field.look, place)
end

-- Binds -----------------------------------------------------------------------------------------

local BINDS = set "mouse1 mouse2 mouse3 space shift ctrl enter up down left right"
local PAGE_KEYS = { tab = "the scoreboard", escape = "closing", h = "Help", n = "Network" }

---@param schema table
---@return table<string, true>
local function moving_keys(schema)
  local moves = type(schema.look) == "table" and schema.look.move or "keys"
  local words = ""
  for _, kind in ipairs(moves == "keys" and schema.kinds or {}) do
    if kind.lua_mover or kind.mover == "walk" or kind.mover == "client" or kind.mover == "fly" then
      -- Seen from the side, W is a usual key to jump with.
      words = words .. (schema.up == "y" and " a d left right" or " w a s d up down left right")
      words = words .. (kind.mover == "fly" and " r f" or "")
    end
  end
  return set(words)
end

---@param bind? string
---@param place Place
local function check_bind(bind, place)
  local use = PAGE_KEYS[bind] or moving_keys(place.schema)[bind] and "moving"
  if use and not place.custom[bind] then
    place:report('"' .. bind .. '"', true, 'the page uses "%s" for %s; bind another key', bind, use)
  elseif bind and not match(bind, "^[%l%d]$") then
    local advice = "; use a small letter, a digit, space, shift, ctrl, enter or mouse1 to mouse3"
    values.expect(place, "bind", bind, BINDS, advice)
  end
end

-- The declarations ------------------------------------------------------------------------------

--- A look may be written far from the line that last declared its owner, or be handed to a library.
--- So this finds the nearest line that has the quote, and if it can, one that has the hint's key too.
---@param program Program
---@param site string
---@param quote string
---@param key string
---@return string site
local function locate(program, site, quote, key)
  local pattern = string.gsub(quote, "%p", "%%%0")
  pattern = match(quote, "^[%w_].*[%w_]$") and "%f[%w_]" .. pattern .. "%f[^%w_]" or pattern
  local home, first = match(site, "^(.*):(%d+)$")
  local best, least = site, math.huge
  for file in pairs(program.files.results) do
    local count = 0
    for line in string.gmatch(native.file_text(file) or "", "[^\n]*") do
      count = count + 1
      if string.find(line, pattern) and not match(line, "^%s*%-%-") then
        local below = count - tonumber(first)
        local distance = file == home and math.max(below, -10 * below) or 1e5
        distance = distance + (string.find(line, key, 1, true) and 0 or 1e6)
        if distance < least and (file == home or not match(file, "^lib/")) then
          best, least = format("%s:%d", file, count), distance
        end
      end
    end
  end
  return best
end

local hints = {}

---@param program Program
---@param add Finding
function hints.check(program, add)
  local draft = program.draft
  local schema, shapes = draft.mode, Shapes.new(draft.mode)
  local listed = type(schema.look) == "table" and schema.look.custom
  local custom, shared = {}, set("lib " .. table.concat(schema.mods, " "))
  for _, name in ipairs(type(listed) == "table" and listed or { listed }) do
    custom[tostring(name)] = true
  end

  ---@return Place
  local function place_of(declaration, subject)
    local function report(place, quote, is_certain, ...)
      local site =
        locate(program, draft.sites[declaration] or schema.mode .. "/init.lua:1", quote, place.key)
      -- A library or a mod may name what only some modes have.
      if is_certain or not shared[match(site, "^[^/]*")] then
        add(site, ...)
      end
    end
    return {
      shapes = shapes,
      schema = schema,
      custom = custom,
      report = report,
      subject = subject,
      key = "look",
      look = {},
    }
  end
  local function check_fields(fields, subject)
    for _, field in ipairs(fields or {}) do
      check_field(field, place_of(field, subject))
    end
  end

  MODE(schema.look, place_of(schema, shapes.player))
  check_fields(schema.join_fields, shapes.ANYTHING)
  check_fields(schema.input_fields, shapes.player)
  check_fields(schema.player_fields, shapes.player)
  check_fields(schema.room_fields, shapes.room)
  for _, kind in ipairs(schema.kinds) do
    KIND(kind.look, place_of(kind, shapes.kinds[kind.name]))
    check_fields(kind.fields, shapes.kinds[kind.name])
  end
  for _, map in pairs(draft.maps) do
    MAP(map.look, place_of(map, shapes.ANYTHING))
  end
  for _, packet in ipairs(schema.packets) do
    local subject = shapes:of_record(packet.fields, format('packet "%s"', packet.name));
    (packet.from == "server" and effects or CONTROL)(packet.look or {}, place_of(packet, subject))
    check_fields(packet.fields, subject)
  end
  for _, bound in ipairs { schema.input_fields, schema.packets, schema.screens } do
    for _, item in ipairs(bound) do
      check_bind(item.bind, within(place_of(item, shapes.player), { key = "bind" }))
    end
  end
end

return hints
