--- The console's prompt.
local environment = require "lua.environment"
local native = require "lua.native"

local inspect = {}

--- Globals that a line sets are the console's own, and last until the next reload.
---@param program Program
---@param source string
---@return string
function inspect.evaluate(program, source)
  if not program.console then
    program.console = environment.scope()
    program.console.settings = program.globals.settings or program.draft.settings.view
  end
  local chunk, problem = native.load_text("return " .. source, program.console)
  if not chunk then
    chunk, problem = native.load_text(source, program.console)
  end
  local results = table.pack(assert(chunk, problem)())
  for i = 1, results.n do
    results[i] = native.show(results[i])
  end
  return table.concat(results, ", ", 1, results.n)
end

return inspect
