-- Moontick for nvim-dap. Copy this into your configuration, open a script, and use :DapContinue.
local dap = require "dap"

--- The folder of the open script's mode.
---@return string
local function mode()
  local found = vim.fs.find("init.lua", { path = vim.fn.expand "%:p:h", upward = true })[1]
  return found and vim.fs.dirname(found) or vim.fn.getcwd()
end

---@return string
local function recording()
  return vim.fn.input("Recording: ", "", "file")
end

---@return string
local function link()
  return vim.fn.inputsecret "The console's link: "
end

dap.adapters.moontick = { type = "executable", command = "moontick", args = { "debug" } }
dap.configurations.lua = vim.list_extend(dap.configurations.lua or {}, {
  { type = "moontick", request = "launch", name = "Tests", test = mode },
  { type = "moontick", request = "launch", name = "Bots", sim = mode, bots = 4 },
  { type = "moontick", request = "launch", name = "Recording", replay = recording },
  { type = "moontick", request = "attach", name = "Live room", url = link },
})

-- The thread's name is the tick and the time, so it must be asked for at each stop.
function dap.listeners.before.event_stopped.moontick(session)
  if session.config.type == "moontick" then
    session.dirty.threads = true
  end
end

vim.keymap.set("n", "<S-F10>", dap.step_back, { desc = "Debug: step back" })
vim.keymap.set("n", "<S-F5>", dap.reverse_continue, { desc = "Debug: reverse continue" })
