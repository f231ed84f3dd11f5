--- The members of `game` that declare data, as a full load has them: each is checked at its line,
--- and merged into the draft. lua.cached has the same members for the loads that follow.
local cached = require "lua.cached"
local describe = require "lua.describe"
local game = require "lua.game"
local keys = require "lua.keys"
local native = require "lua.native"
local shapes = require "lua.shapes"
local validators = require "lua.validators"

local fail, format, here, merge = validators.fail, string.format, game.here, validators.merge

--- The names that no field may take. It must not grow, or modes would stop loading: a field hides
--- any other member of its name, as docs/script-api/fields.md says.
local BUILT_IN = {
  input = validators.set "move_x move_y move_z yaw pitch roll seq epoch view_tick x y z",
  player = validators.set "id name valid connected is_bot avatar camera group input state profile send kick act view",
  entity = validators.set "id kind valid owner parent target x y z vx vy vz yaw pitch roll speed radius state destroy",
  room = validators.set [[id tick time state players entities spawn broadcast after cancel raycast query
    set_map height add_bot close]],
}

--- What modes/declared.h keeps of a full load.
---@class Declared
---@field description string the schema, packed
---@field maps ProgramMap[]
---@field sites string `file:line` of each field, by owner and name, packed
---@field notes? string the Notes of lua.cached, packed; nil if no load may rely on this one

local declare = {}

---@param fields table<string, table>
---@param allowed boolean
local function check_predicted(fields, allowed)
  for name, field in pairs(fields) do
    if field.predicted and not allowed then
      fail('field "%s": only the outermost fields of an entity can be predicted', name)
    end
    check_predicted(field.fields or {}, false)
  end
end

---@param draft Draft
---@param target table
---@param given table
---@param owner? string whose built-in names the fields may not take
local function note_fields(draft, target, given, owner)
  check_predicted(given, owner == "entity")
  for name in pairs(given) do
    if owner and BUILT_IN[owner][name] then
      fail(
        'field "%s": every %s already has a built-in "%s"; choose another name',
        name,
        owner,
        name
      )
    end
    draft.sites[target[name]] = here()
  end
end

---@param draft Draft
---@param group table<string, table>
---@param name string
---@param given table
---@param owner? string
local function declare_named(draft, group, name, given, owner)
  local target = group[name] or {}
  group[name] = target
  merge(target, given)
  draft.sites[target] = here()
  note_fields(draft, target.fields, given.fields or {}, owner)
end

---@param draft Draft
---@param given any
function declare.mode(draft, given)
  given = shapes.mode(given or {}, "game.mode")
  merge(draft.mode, given)
  note_fields(draft, draft.mode.join_fields, given.join_fields or {})
  if given.look then
    draft.sites[draft.mode] = here()
  end
  if given.mods then
    draft.sites[draft.mode.mods] = here()
  end
end

---@param draft Draft
---@param given any
---@return table
function declare.settings(draft, given)
  draft.settings:declare(shapes.settings(given, "game.settings"))
  local site = here()
  for name in pairs(given) do
    draft.sites[draft.settings.declared[name]] = site
  end
  return draft.settings.view
end

for _, owner in ipairs { "input", "player", "room" } do
  local key = owner .. "_fields"
  declare[key] = function(draft, given)
    given = shapes.fields(given, "game." .. key)
    merge(draft[key], given)
    note_fields(draft, draft[key], given, owner)
    for name in pairs(owner == "input" and given or {}) do
      keys.note(draft, draft[key][name], format('input field "%s"', name))
    end
  end
end

---@param draft Draft
---@param name any
---@param given any
function declare.packet(draft, name, given)
  if native.is_reserved(validators.name(name, "a packet's name")) then
    fail('packet "%s": that name is built in or reserved; choose another', name)
  end
  declare_named(draft, draft.packets, name, shapes.packet(given or {}, format('packet "%s"', name)))
  keys.note(draft, draft.packets[name], format('packet "%s"', name))
end

---@param draft Draft
---@param kind any
---@param given any
function declare.entity(draft, kind, given)
  local what = format('entity "%s"', validators.name(kind, "an entity's kind"))
  given = shapes.entity(given or {}, what)
  declare_named(draft, draft.kinds, kind, given, "entity")
  draft.mover_sites[kind] = given.mover and here() or draft.mover_sites[kind]
end

---@param draft Draft
---@param name any
---@param given any
function declare.mover(draft, name, given)
  local what = format('mover "%s"', validators.name(name, "a mover's name"))
  if shapes.built_in_movers[name] then
    fail("%s: that name is built in; choose another", what)
  elseif type(given) == "function" then
    fail(
      "%s: clients are sent a mover, so it needs a file of its own: "
        .. 'return the function from %s.lua, and write { module = "%s" } here',
      what,
      name,
      name
    )
  end
  given = shapes.mover(given or {}, what)
  local mover = draft.movers[name] or {}
  if given.module or not mover.file then
    given.file = draft.files:locate(given.module or name)
  end
  merge(mover, given)
  draft.movers[name], draft.sites[mover] = mover, here()
end

---@param draft Draft
---@param name any
---@param given any
function declare.map(draft, name, given)
  local is_new = not draft.maps[validators.name(name, "a map's name")]
  local map = require("lua.maps").check(draft, name, given or {}, here())
  declare_named(draft, draft.maps, name, map)
  if is_new then -- last, since a file may catch a refusal
    table.insert(draft.map_names, name)
  end
end

---@param draft Draft
---@param name any
---@param given any
function declare.board(draft, name, given)
  local what = format('board "%s"', validators.name(name, "a board's name"))
  if #name > 64 then
    fail("%s: the name must be 64 bytes at most", what)
  end
  local options = validators.options { order = validators.choice "high low" }
  declare_named(draft, draft.boards, name, options(given or {}, what))
end

for _, sort in ipairs { "sprite", "sound" } do
  declare[sort] = function(draft, name, given)
    require("lua.assets")[sort](draft, name, given, here())
  end
end

-- Once all files have run

--- A clash refuses a new bundle, but not a stored one: its rooms must be able to come back.
---@param pass Pass
local function review(pass)
  local purpose, lines = native.purpose(), {}
  local function add(site, message, ...)
    lines[#lines + 1] = format("%s: %s\n", native.path(site), format(message, ...))
  end
  keys.settle(pass.draft, pass.mods, purpose == "findings" and add or nil)
  if purpose == "bundle" and pass.mods[2] then
    require("lua.clashes").find(pass.history, pass.manifests, function(site, message, ...)
      error(format("%s: %s", site, format(message, ...)), 0)
    end)
  elseif purpose == "findings" then
    local clashes = require "lua.clashes"
    clashes.find(pass.history, pass.manifests, add)
    clashes.find_undone(pass.history, pass.manifests, add)
    clashes.find_taken_settings(pass.history, pass.manifests, add)
    native.report(table.concat(lines))
  elseif purpose == "history" then
    native.report(require("lua.explain").text(pass))
  end
end

--- A mover in Lua has keys of its own, since older clients refuse a `mover` that they don't know.
---@param draft Draft
local function resolve_movers(draft)
  for name, kind in pairs(draft.kinds) do
    local problem = kind.mover and shapes.mover_problem(draft.movers, kind.mover)
    local mover = draft.movers[kind.mover]
    if problem then
      error(format('%s: entity "%s": %s', draft.mover_sites[name], name, problem), 0)
    elseif mover then
      kind.lua_mover, kind.lua_file, kind.lua_turns = kind.mover, mover.file, mover.turns
      kind.mover = nil
    end
  end
end

---@param draft Draft
local function check_up(draft)
  for name, map in pairs(draft.mode.up == "y" and draft.maps or {}) do
    if map.heights then
      local why = 'heights rise along z, so a mode with up = "y" can\'t have them'
      error(format('%s: map "%s": %s; make its ground of walls', draft.sites[map], name, why), 0)
    end
  end
end

---@param draft Draft
---@return boolean
local function names_screens(draft)
  for _, packet in pairs(draft.packets) do
    if packet.screen then
      return true
    end
  end
  return draft.screens ~= nil or draft.screen_changes ~= nil
end

local declarations = { declare = {}, check_settings = shapes.settings }

for call, fn in pairs(declare) do
  declarations.declare[call] = function(draft, first, second)
    local result = fn(draft, first, second)
    draft.has_metatables = draft.has_metatables or native.has_metatables { first, second }
    return result
  end
end

---@param draft Draft
function declarations.begin(draft)
  draft.bindings = {}
  draft.history = native.purpose() and require("lua.history").new(draft)
  draft.files.history = draft.history
end

---@param pass Pass
---@return Declared
function declarations.finish(pass)
  local request, draft = pass.request, pass.draft
  review(pass)
  draft.bindings, draft.history, draft.files.history = nil, nil, nil
  resolve_movers(draft)
  check_up(draft)
  if draft.assets then
    require("lua.assets").describe(draft)
  end
  if names_screens(draft) then
    require("lua.screens").describe(draft)
  end
  local mods = table.move(pass.mods, 1, #pass.mods, 1, {})
  local schema, visible_paths = describe.schema(draft, request.mode, mods)
  local description = native.pack(schema, "the mode")
  describe.check_packet_handlers(draft)
  return {
    description = description,
    maps = draft.map_names[1] and require("lua.maps").describe(draft, request.first_load) or {},
    sites = native.pack(describe.field_sites(draft), "the mode"),
    notes = cached.take_notes(draft, pass.listed_mods, visible_paths),
  }
end

return declarations
