--- `game.screen` and `game.change_screen`. A screen becomes a handler, and an entry of the schema.
--- Players open and close screens with two ordinary packets, so that is ordered, resumed and
--- replayed like the rest of what they do.
local handlers = require "lua.handlers"
local native = require "lua.native"
local validators = require "lua.validators"
local widgets = require "lua.widgets"

local fail, format = validators.fail, string.format

local REQUESTS_PER_SECOND = 20

---@class Draft
---@field screens? table<string, Screen> once there is one, like the next
---@field screen_changes? ScreenChange[]

---@class Handler
---@field always? boolean of a screen, like the next
---@field parts? function[] the scripts' functions that `fn` calls

---@class ScreenChange
---@field screen string
---@field id string
---@field fn function
---@field site string

---@class Screen
---@field name string
---@field options table what clients are told
---@field build function
---@field changes ScreenChange[]
---@field source? string
---@field line integer

local check_options = validators.options {
  bind = validators.name,
  label = validators.text,
  icon = validators.text,
  modal = validators.boolean,
  closable = validators.boolean,
  always = validators.boolean,
  place = validators.choice "center left right top bottom",
}

local screens = {}

---@param draft Draft
---@param name any
---@param given any
---@param build any
function screens.declare(draft, name, given, build)
  local what = format('screen "%s"', validators.name(name, "a screen's name"))
  if type(given) == "function" and build == nil then
    given, build = {}, given
  end
  draft.screens = draft.screens or {}
  local screen = draft.screens[name] or { name = name, options = { name = name }, changes = {} }
  local options = screen.options
  validators.merge(options, check_options(given or {}, what))
  if options.always and (options.bind or options.modal) then
    fail("%s is always open, so it can't be modal or have a bind", what)
  end
  if build ~= nil or not screen.build then
    screen.build = validators.fn(build, what .. ": the last argument")
    screen.source, screen.line = native.site()
    if draft.history then
      draft.history:note_function("screen", name, build)
    end
  end
  draft.screens[name], draft.sites[options] = screen, format("%s:%d", native.site())
  if draft.bindings then
    require("lua.keys").note(draft, options, what)
  end
end

---@param draft Draft
---@param name any
---@param id any
---@param fn any
function screens.change(draft, name, id, fn)
  draft.screen_changes = draft.screen_changes or {}
  table.insert(draft.screen_changes, {
    screen = validators.name(name, "game.change_screen: the screen"),
    id = validators.name(id, "game.change_screen: the widget's id"),
    fn = validators.fn(fn, "game.change_screen: the last argument"),
    site = format("%s:%d", native.site()),
  })
end

---@param draft Draft
---@param name string
---@param site string of what names it
local function check_name(draft, name, site)
  if not draft.screens[name] then
    error(format('%s: unknown screen "%s"%s', site, name, native.suggest(name, draft.screens)), 0)
  end
end

---@param draft Draft
---@param screen Screen whose line errors and profiles name
---@param handler table
local function add_handler(draft, screen, handler)
  draft.added = draft.added + 1
  handler.source, handler.line, handler.added = screen.source, screen.line, draft.added
  table.insert(draft.handlers, handler)
end

--- `screen.open` or `screen.close`, for the screens that players may do that to.
---@param draft Draft
---@param verb "open"|"close"
---@param names string[]
local function add_request(draft, verb, names)
  local name, screen = "screen." .. verb, draft.screens[names[1]]
  if not screen then
    return
  elseif draft.packets[name] or draft.player_fields[verb] then
    local taken = draft.packets[name] or draft.player_fields[verb]
    local noun = draft.packets[name] and "packet" or "field"
    local message = "%s: a mode with screens needs this %s's name for itself; choose another"
    error(format(message, draft.sites[taken], noun), 0)
  end
  draft.packets[name] = {
    fields = { screen = { type = "string", one_of = names } },
    rate = REQUESTS_PER_SECOND,
    look = { when = false },
  }
  draft.sites[draft.packets[name]] = draft.sites[screen.options]
end

--- Once all files of a full load have run: what clients are told.
---@param draft Draft
function screens.describe(draft)
  draft.screens = draft.screens or {}
  for _, change in ipairs(draft.screen_changes or {}) do
    check_name(draft, change.screen, change.site)
  end
  for _, packet in pairs(draft.packets) do
    for _, name in ipairs(packet.screen or {}) do
      check_name(draft, name, draft.sites[packet])
    end
  end
  local list, openable, closable = {}, {}, {}
  for name, screen in pairs(draft.screens) do
    local options = screen.options
    options.closable = not options.always and options.closable ~= false
    options.openable = not options.always and (options.bind or options.label) ~= nil
    list[#list + 1] = options
    openable[#openable + 1] = options.openable and name or nil
    closable[#closable + 1] = options.closable and name or nil
  end
  add_request(draft, "open", openable)
  add_request(draft, "close", closable)
  draft.mode.screens = list[1] and list
end

--- After that, in every load: their handlers.
---@param draft Draft
function screens.link(draft)
  for _, change in ipairs(draft.screen_changes or {}) do
    table.insert(draft.screens[change.screen].changes, change)
  end
  local first = {}
  for name, screen in pairs(draft.screens) do
    local options, parts = screen.options, { screen.build }
    for _, change in ipairs(screen.changes) do
      parts[#parts + 1] = change.fn
    end
    add_handler(draft, screen, {
      kind = handlers.KINDS.screen,
      event = "screen " .. name,
      fn = widgets.builder(draft, screen),
      parts = parts,
      always = options.always,
    })
    first.open = first.open or options.openable and screen or nil
    first.close = first.close or options.closable and screen or nil
  end
  for verb, screen in pairs(first) do
    local fn = widgets.requests[verb]
    add_handler(draft, screen, { kind = handlers.KINDS.packet, event = "screen." .. verb, fn = fn })
  end
end

return screens
