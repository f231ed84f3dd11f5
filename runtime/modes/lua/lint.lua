--- Finds the slips that raise no error, for `moontick check`: a name that is nearly right, or a
--- declaration that nothing uses.
local bytecode = require "lua.bytecode"
local environment = require "lua.environment"
local handlers = require "lua.handlers"
local hints = require "lua.hints"
local native = require "lua.native"
local validators = require "lua.validators"

local format, pairs = string.format, native.pairs

---@alias Finding fun(site: string, message: string, ...: any)

--- Names that portable libraries try, to see which Lua they are on.
local PROBES =
  validators.set "unpack loadstring setfenv getfenv newproxy jit bit bit32 module package love ngx arg"

--- What a pattern captures in any file, once the matches of another have been taken out.
---@param pattern string
---@param except? string
---@return table<string, true>
local function mentions(pattern, except)
  local names = {}
  for file in pairs(native.file_names()) do
    local text = native.file_text(file) or ""
    for name in string.gmatch(except and string.gsub(text, except, "") or text, pattern) do
      names[name] = true
    end
  end
  return names
end

---@param program Program
---@param add Finding
local function find_loose_ends(program, add)
  local draft, handled = program.draft, {}
  -- An event is taken to be raised if its name stands in quotes anywhere but in a `game.on`.
  local mentioned = mentions("[\"']([%w_]+%.[%w_.]+)[\"']", "game%.on%s*%(%s*[\"'][^\"']*[\"']")
  for _, handler in ipairs(program.handlers) do
    local event = handler.event
    if handler.kind == handlers.KINDS.packet then
      handled[event] = true
    elseif
      handler.kind == handlers.KINDS.event
      and not draft.events[event]
      and not mentioned[event]
    then
      -- A library or a mod may listen for what only some modes raise, so only a near miss counts.
      local advice = native.suggest(event, mentioned)
      if advice ~= "" and not string.find(handler.source, "^lib/") then
        add(
          format("%s:%d", handler.source, handler.line),
          'nothing raises the event "%s"%s',
          event,
          advice
        )
      end
    end
  end
  for name, packet in pairs(draft.packets) do
    if packet.from == "client" and not handled[name] then
      add(
        draft.sites[packet],
        'client packet "%s" has no handler; add one with game.on_packet',
        name
      )
    end
  end
end

---@param program Program
---@param add Finding
local function find_unknown_names(program, add)
  local globals, values = program.globals, program.draft.settings.values
  for file in pairs(program.files.results) do
    local text, code = native.file_text(file)
    local reported = {}
    for _, use in ipairs(bytecode.globals(code)) do
      local name, site = use.name, format("%s:%d", file, use.line)
      if globals[name] ~= nil and globals[name] == environment.WAITS[name] then
        add(site, "%s", environment.misplaced_wait(name))
      elseif globals[name] == nil and not PROBES[name] and not reported[name] then
        reported[name] = true
        local advice = native.suggest(name, globals)
        add(
          site,
          'unknown global "%s"%s',
          name,
          use.writes and '; write "local" before it' or advice
        )
      end
    end
    -- A mod may look for a setting that only some modes have, so only a near miss counts.
    for at, name in string.gmatch(text or "", "()%f[%w_.]settings%.([%w_]+)") do
      local own = values[string.match(file, "^[^/]*") .. "." .. name]
      local advice = values[name] == nil and own == nil and native.suggest(name, values) or ""
      if advice ~= "" and not string.find(file, "^lib/") then
        local _, above = string.gsub(string.sub(text or "", 1, math.tointeger(at)), "\n", "")
        add(format("%s:%d", file, above + 1), 'unknown setting "%s"%s', name, advice)
      end
    end
  end
end

--- A mod that misspells what it means to change adds something new instead, which nothing uses.
---@param declared table<string, any>
---@param mentioned table<string, true>
---@return table<string, string> advice for each unused name that is near a used one
local function strays(declared, mentioned)
  local used, found = {}, {}
  for name in pairs(declared) do
    used[name] = mentioned[name]
  end
  for name in pairs(declared) do
    local advice = type(name) == "string" and not used[name] and native.suggest(name, used) or ""
    found[name] = advice ~= "" and advice or nil
  end
  return found
end

---@param program Program
---@param add Finding
local function find_strays(program, add)
  local draft = program.draft
  local settings = draft.settings.declared
  local read = mentions("[.\"']([%w_]+)")
  for name in pairs(settings) do -- a mod reads its own by their short names
    read[name] = read[string.match(name, "[^.]*$")]
  end
  for name, advice in pairs(strays(settings, read)) do
    add(draft.sites[settings[name]], 'nothing reads the setting "%s"%s', name, advice)
  end

  local asked = mentions("rules%.([%w_]+)%s*[,(){]", "function%s+[%w_.]+")
  local rules = { admit = true }
  for name in pairs(program.rules) do
    rules[name] = true
  end
  asked.admit = true -- by the core
  for name, advice in pairs(strays(rules, asked)) do
    local rule = program.rules[name]
    if type(rule) == "function" and native.origin(rule) then
      add(format("%s:%d", native.origin(rule)), 'nothing asks the rule "%s"%s', name, advice)
    end
  end
end

local SERVER_ONLY = validators.set "room game state"

--- A mover's files have globals of their own: the sandbox's, and those that they set as they load.
---@param program Program
---@param add Finding
---@param files table<string, string>
local function find_mover_slips(program, add, files)
  local known, uses = { require = true }, {}
  for file in pairs(files) do
    uses[file] = bytecode.globals((select(2, native.file_text(file))))
    for _, use in ipairs(uses[file]) do
      known[use.name] = known[use.name] or use.writes
    end
  end
  for file, list in pairs(uses) do
    for _, use in ipairs(string.find(file, "^lib/") and {} or list) do
      local name, site = use.name, format("%s:%d", file, use.line)
      if SERVER_ONLY[name] and not known[name] then
        add(site, "a mover has no `%s`, since it also runs on its owner's client", name)
      elseif not known[name] and _G[name] == nil and not PROBES[name] then
        add(site, 'unknown global "%s"%s', name, native.suggest(name, _G))
      end
    end
  end

  local draft, used = program.draft, {}
  for _, kind in pairs(draft.kinds) do
    used[kind.lua_mover or ""] = true
  end
  for name, mover in pairs(draft.movers) do
    if not used[name] then
      add(draft.sites[mover], 'no kind has the mover "%s"; give one mover = "%s"', name, name)
    end
  end
end

---@param program Program
---@param add Finding
local function find_endless_waits(program, add)
  local declared = program.draft.tasks
  local events = mentions("[\"']([%w_]+%.[%w_.]+)[\"']", "wait_for%s*%(?%s*[\"'][^\"']*[\"']")
  for _, handler in pairs(declared) do
    for _, wait in ipairs(handler.compiled.waits) do
      local site, name = format("%s:%d", handler.source, wait.line), wait.subject
      if name and wait.call == "wait_task" and not declared[name] then
        add(site, 'unknown task "%s"%s', name, native.suggest(name, declared))
      elseif name and wait.call == "wait_for" and not events[name] then
        local advice = program.draft.events[name] and "" or native.suggest(name, events)
        if advice ~= "" then
          add(site, 'nothing raises the event "%s"%s', name, advice)
        end
      end
    end
  end
end

--- A script's own objects may have a `run` too, so only a near miss counts.
---@param program Program
---@param add Finding
local function find_unknown_tasks(program, add)
  local declared = program.draft.tasks
  for file in pairs(program.files.results) do
    local text = native.file_text(file) or ""
    for at, name in string.gmatch(text, "():run%s*%(?%s*[\"']([^\"']*)[\"']") do
      local advice = not declared[name] and native.suggest(name, declared) or ""
      if advice ~= "" then
        local _, above = string.gsub(string.sub(text, 1, math.tointeger(at)), "\n", "")
        add(format("%s:%d", file, above + 1), 'unknown task "%s"%s', name, advice)
      end
    end
  end
end

--- An event that a script emits may be there for mods, but one that it sets a timer for is its own.
---@param program Program
---@param add Finding
local function find_idle_timers(program, add)
  local awaited = mentions "wait_for%s*%(?%s*[\"']([^\"']*)[\"']"
  for _, handler in ipairs(program.handlers) do
    awaited[handler.event] = awaited[handler.event] or handler.kind == handlers.KINDS.event or nil
  end
  for file in pairs(program.files.results) do
    local number = 0
    for line in string.gmatch(native.file_text(file) or "", "[^\n]*") do
      number = number + 1
      local event = string.match(line, ":after%s*%([^\"']-,%s*[\"']([%w_]+%.[%w_.]+)[\"']%s*[,)]")
      if event and not awaited[event] and not string.find(line, "%-%-.*:after") then
        local advice = native.suggest(event, awaited)
        add(
          format("%s:%d", file, number),
          'nothing handles the timer\'s event "%s"%s',
          event,
          advice ~= "" and advice or "; add a game.on for it"
        )
      end
    end
  end
end

--- An id may be made as the screen is built, so only a near miss counts.
---@param program Program
---@param add Finding
local function find_unknown_widgets(program, add)
  local changes = program.draft.screen_changes or {}
  local ids = changes[1] and mentions("%f[%w_]id%s*=%s*[\"']([^\"']*)[\"']") or {}
  for _, change in ipairs(changes) do
    local advice = not ids[change.id] and native.suggest(change.id, ids) or ""
    if advice ~= "" then
      add(change.site, 'no widget has the id "%s"%s', change.id, advice)
    end
  end
end

local lint = {}

---@param program Program
---@param add Finding
---@param mover_files table<string, string>
function lint.run(program, add, mover_files)
  find_mover_slips(program, add, mover_files)
  find_loose_ends(program, add)
  find_unknown_names(program, add)
  find_strays(program, add)
  find_endless_waits(program, add)
  find_unknown_tasks(program, add)
  find_idle_timers(program, add)
  find_unknown_widgets(program, add)
  hints.check(program, add)
end

return lint
