--- Runs a bundle's files: the mode, whatever it extends, and then its mods.
---
--- Every room keeps its `Program`, so nothing in that should lead back to the code that checks
--- declarations, which is most of a small mode's memory.
local defined = require "lua.defined"
local describe = require "lua.describe"
local environment = require "lua.environment"
local files = require "lua.files"
local game = require "lua.game"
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
---@field get_room? function
---@field emit? function
---@field open_waits? fun(): table<string, function>

---@class Program
---@field description string
---@field handlers Handler[]
---@field tasks table<string|Outline, Task>
---@field maps table[]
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
---@field draft Draft
---@field globals table
---@field files Files
---@field folders table<string, string> the role of each that has loaded
---@field stack { name: string, role: "mode"|"base"|"mod", declared: boolean? }[]
---@field mods string[]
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
end

---@param given any
function Pass:mod(given)
  local folder = self.stack[#self.stack]
  local title = validators.mod(given or {}, "game.mod").title
  if folder.role == "base" then
    fail(
      '"%s" is a mod, so it can\'t be extended; list it in game.mode { mods = ... }',
      folder.name
    )
  elseif folder.role == "mode" then
    native.found_mod(title or folder.name)
    fail('"%s" is a mod, not a mode; a room needs a mode to pair it with', folder.name)
  end
  folder.declared = true
end

function Pass:load_mods()
  local listed = self.draft.mode.mods or {}
  local site = self.draft.sites[listed]
  local function load(name, ...)
    if (self.folders[name] or "mod") ~= "mod" then
      error(
        format('%s"%s" is a mode and can\'t be used as a mod', site and site .. ": " or "", name),
        0
      )
    elseif not self.folders[name] then
      self:load_folder(name, "mod", ...)
      table.insert(self.mods, name)
    end
  end
  for _, name in ipairs(listed) do
    load(name, match(site, "^[^/]*"), site)
  end
  for _, name in ipairs(self.request.mods) do
    load(name)
  end
end

---@param request Request
---@param finals table<string, any>
---@return Pass
local function run_pass(request, finals)
  native.begin_pass()
  local overrides = type(request.overrides) == "table" and request.overrides or {}
  local globals = environment.new()
  local pass = setmetatable({
    request = request,
    draft = game.new_draft(request.events, settings.new(overrides, finals)),
    globals = globals,
    files = files.new(request.mode, globals),
    folders = {},
    stack = {},
    mods = {},
  }, Pass)
  globals.game = game.new(pass.draft, {
    mode = function(draft, given)
      pass:claim_mode("game.mode")
      game.declare.mode(draft, given or {})
    end,
    extend = function(_, name)
      pass:extend(name)
    end,
    mod = function(_, given)
      pass:mod(given)
    end,
  }, request.emit)
  pass:load_folder(request.mode, "mode")
  pass:load_mods()
  return pass
end

---@param pass Pass
---@return Program
local function finish(pass)
  local request, draft = pass.request, pass.draft
  local schema = describe.schema(draft, request.mode, table.move(pass.mods, 1, #pass.mods, 1, {}))
  draft.defined["[settings]"] = draft.settings.view
  local name_of, by_name = defined.index(draft.defined)
  local tasks = next(draft.tasks) and require "lua.tasks"
  if tasks then
    tasks.link(draft, request.open_waits and request.open_waits() or {})
  end
  local program = {
    description = native.pack(schema, "the mode"),
    handlers = describe.handlers(draft),
    maps = describe.maps(draft, request.first_load),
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
  local finals, unsettled = {}, nil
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
