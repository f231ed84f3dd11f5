--- Runs a bundle's files: the mode, whatever it extends, and then its mods.
---
--- Every room keeps its `Program`, so nothing in that should lead back to the code that checks
--- declarations, which is most of a small mode's memory.
local defined = require "lua.defined"
local environment = require "lua.environment"
local files = require "lua.files"
local game = require "lua.game"
local handlers = require "lua.handlers"
local native = require "lua.native"
local settings = require "lua.settings"
local validators = require "lua.validators"

local fail, format, match = validators.fail, string.format, string.match
local MAX_PASSES = 5

---@class Request
---@field mode string
---@field mods string[]
---@field events string[]
---@field first_load boolean
---@field overrides? table
---@field notes? Notes of a full load with the same settings, which makes this a cached one
---@field get_room? function
---@field emit? function
---@field open_waits? fun(): table<string, function>

---@class Program
---@field declared? Declared of a full load, until C has taken it
---@field handlers Handler[]
---@field tasks table<string|Outline, Task>
---@field rules table
---@field globals table
---@field files Files
---@field name_of table<table, string>
---@field by_name table<string, table>
---@field draft Draft
---@field file_level? table<table, Variable> set by lua.audit
---@field reached? (table|function)[] likewise
---@field audit? table
---@field lists? Lists a cache of lua.pointers
---@field console? table

--- One run over the files.
---@class Pass
---@field request Request
---@field data table what declares data: lua.declarations or lua.cached
---@field draft Draft
---@field globals table
---@field files Files
---@field folders table<string, string> the role of each that has loaded
---@field stack { name: string, role: "mode"|"base"|"mod", declared: boolean? }[]
---@field mods string[]
---@field listed_mods? string[] by the mode, before any mod could change that
---@field order string[] every folder, as each finished loading
---@field manifests table<string, Manifest>
---@field short_settings table<string, { names: table<string, string>, view: table }> by mod
---@field history? History
local Pass = {}
Pass.__index = Pass

---@param name string
---@param role "mode"|"base"|"mod"
---@param from? string the folder that asks for it
---@param site? string where it does so, unless that line is running now
function Pass:load_folder(name, role, from, site)
  local problem = native.open_folder(name, from)
  if problem and role == "base" then
    fail("game.extend: %s", problem)
  elseif problem then
    error(site and site .. ": " .. problem or problem, 0)
  end
  local file, folder = name .. "/init.lua", { name = name, role = role }
  table.insert(self.stack, folder)
  self.files:run(file, "init")
  table.remove(self.stack)
  self.folders[name] = role
  table.insert(self.order, name)
  if not folder.declared then
    error(file .. ":1: this folder calls none of game.mode, game.extend and game.mod", 0)
  end
end

---@param call string
---@return table folder the one that is loading
function Pass:claim_mode(call)
  local folder = self.stack[#self.stack]
  if folder.role == "mod" and not folder.declared then
    fail('"%s" calls %s, so it is a mode and can\'t be used as a mod', folder.name, call)
  end
  folder.declared = true
  return folder
end

---@param name any
function Pass:extend(name)
  local folder = self:claim_mode("game.extend")
  validators.name(name, "game.extend: the name")
  if folder.role == "mod" then
    fail("a mod loads after whichever mode a room has, so it can't call game.extend")
  end
  local chain = {}
  for _, above in ipairs(self.stack) do
    chain[#chain + 1] = (above.name == name or chain[1]) and above.name or nil
  end
  if chain[1] then
    fail("game.extend makes a cycle: %s extends %s", table.concat(chain, " extends "), name)
  elseif not self.folders[name] then
    self:load_folder(name, "base", folder.name)
  end
  self.files:allow(folder.name, name)
end

---@param name string
---@param from? string
---@param site? string
function Pass:load_mod(name, from, site)
  if (self.folders[name] or "mod") ~= "mod" then
    error(
      format('%s"%s" is a mode and can\'t be used as a mod', site and site .. ": " or "", name),
      0
    )
  elseif not self.folders[name] then
    self.files:allow(name, self.request.mode)
    self:load_folder(name, "mod", from, site)
    table.insert(self.mods, name)
  end
end

---@param mod Manifest
---@param need Need
function Pass:load_need(mod, need)
  local chain = {}
  for _, above in ipairs(self.stack) do
    local link = (above.name == need.name or chain[1]) and self.manifests[above.name]
    chain[#chain + 1] = link and format('"%s" (%s)', link.name, native.path(link.site)) or nil
  end
  local problem = not self.folders[need.name] and native.open_folder(need.name, mod.name)
  if chain[1] then
    fail('these mods need each other: %s needs "%s"', table.concat(chain, " needs "), need.name)
  elseif problem then
    fail('"%s" needs %s, but %s', mod.name, need.text, problem)
  elseif (self.folders[need.name] or "mod") ~= "mod" then
    fail('"%s" needs "%s", which is a mode; list that under modes', mod.name, need.name)
  end
  self:load_mod(need.name, mod.name, mod.site)
  local found = self.manifests[need.name]
  require("lua.manifest").check_version(mod, need, found, native.path(found.site))
  self.files:allow(mod.name, need.name)
end

---@param mod Manifest
function Pass:check_conflicts(mod)
  local manifest = require "lua.manifest"
  for _, other in pairs(self.manifests) do
    local refuser = manifest.refuses(mod, other) and mod or manifest.refuses(other, mod) and other
    if refuser and other ~= mod then
      native.found_conflict()
      local message = '"%s" can\'t be in one room with "%s" (%s): "%s" lists it under conflicts'
      fail(message, mod.name, other.name, native.path(other.site), refuser.name)
    end
  end
end

---@param given any
function Pass:mod(given)
  local folder, manifest = self.stack[#self.stack], require "lua.manifest"
  local mod = manifest.new(folder.name, given, game.here())
  if folder.role == "base" then
    fail(
      '"%s" is a mod, so it can\'t be extended; list it in game.mode { mods = ... }',
      folder.name
    )
  elseif folder.role == "mode" then
    native.found_mod(native.pack(manifest.summary(mod), "game.mod"))
    fail('"%s" is a mod, not a mode; a room needs a mode to pair it with', folder.name)
  end
  if mod.needs[1] and self.history and self.history:has_changes_by(mod.name) then
    fail("game.mod has needs, which must load first; move it above this mod's other declarations")
  end
  folder.declared, self.manifests[mod.name] = true, mod
  manifest.check_mode(mod, self.request.mode, self.folders)
  self:check_conflicts(mod)
  for _, need in ipairs(mod.needs) do
    self:load_need(mod, need)
  end
end

--- They are the room's settings like any other, with the mod's name in front.
---@param given any
---@return table
function Pass:mod_settings(given)
  local mod = native.calling_folder()
  if not self.manifests[mod] then
    fail("game.mod_settings is for a mod, after its game.mod; a mode has game.settings")
  end
  local own, named = self.short_settings[mod] or { names = {} }, {}
  for name, setting in native.pairs(self.data.check_settings(given, "game.mod_settings")) do
    own.names[name] = mod .. "." .. name
    named[own.names[name]] = setting
  end
  self.globals.game.settings(named)
  own.view = own.view or self.draft.settings:short_view(own.names)
  self.short_settings[mod], self.draft.defined["[settings] " .. mod] = own, own.view
  return own.view
end

function Pass:load_mods()
  local listed = self.draft.mode.mods or {}
  local site = self.draft.sites[listed]
  self.listed_mods = listed
  for _, name in ipairs(listed) do
    self:load_mod(name, site and match(site, "^[^/]*"), site)
  end
  for _, name in ipairs(self.request.mods) do
    self:load_mod(name)
  end
end

---@param request Request
---@param finals table<string, any>
---@return Pass
local function run_pass(request, finals)
  native.begin_pass()
  local overrides = type(request.overrides) == "table" and request.overrides or {}
  local globals, data =
    environment.new(), require(request.notes and "lua.cached" or "lua.declarations")
  local scripts = files.new(request.mode, globals)
  local pass = setmetatable({
    request = request,
    data = data,
    draft = game.new_draft(request.events, settings.new(overrides, finals), scripts),
    globals = globals,
    files = scripts,
    folders = {},
    stack = {},
    mods = {},
    order = {},
    manifests = {},
    short_settings = {},
  }, Pass)
  data.begin(pass.draft, request.notes)
  pass.history = pass.draft.history
  local own = {
    mode = function(draft, given)
      pass:claim_mode("game.mode")
      data.declare.mode(draft, given)
    end,
    define = game.define,
    screen = function(...)
      require("lua.screens").declare(...)
    end,
    change_screen = function(...)
      require("lua.screens").change(...)
    end,
    build = function(_, ...)
      return require("lua.build").call(pass, ...)
    end,
    extend = function(_, name)
      pass:extend(name)
    end,
    mod = function(_, given)
      pass:mod(given)
    end,
    mod_settings = function(_, given)
      return pass:mod_settings(given)
    end,
  }
  globals.game = game.new(pass.draft, { data.declare, handlers.declare, own }, request.emit)
  pass:load_folder(request.mode, "mode")
  pass:load_mods()
  return pass
end

---@param pass Pass
---@return Program
local function finish(pass)
  local request, draft = pass.request, pass.draft
  local declared = pass.data.finish(pass)
  if draft.screens then
    require("lua.screens").link(draft)
  end
  draft.defined["[settings]"] = draft.settings.view
  local name_of, by_name = defined.index(draft)
  local tasks = next(draft.tasks) and require "lua.tasks"
  if tasks then
    tasks.link(draft, request.open_waits and request.open_waits() or {})
  end
  local program = {
    declared = declared,
    handlers = handlers.finish(draft),
    rules = draft.rules,
    globals = environment.freeze(pass.globals),
    files = pass.files,
    name_of = name_of,
    by_name = by_name,
    draft = draft,
  }
  program.tasks = tasks and tasks.index(program.handlers) or {}
  program.globals.room = request.get_room and request.get_room()
  draft.start_running()
  return program
end

local loader = {}

---@param request Request
---@return Program
function loader.load(request)
  local finals, unsettled = request.notes and request.notes.settings or {}, nil
  for _ = 1, MAX_PASSES do
    local pass = run_pass(request, finals)
    finals, unsettled = pass.draft.settings.values, pass.draft.settings:settle()
    if not unsettled then
      return finish(pass)
    end
  end
  error(
    format('%s/init.lua:1: the default of setting "%s" depends on itself', request.mode, unsettled),
    0
  )
end

return loader
