--- Finds the globals that a file uses, even on lines that have never run, by reading its compiled
--- form. The layout is that of lua_dump, which is the same in every release of Lua 5.4.
local unpack = string.unpack

local HEADER_BYTES = 32
local GETTABUP, SETTABUP = 11, 15
local INTEGER, FLOAT, SHORT_STRING, LONG_STRING = 3, 19, 4, 20
local LINE_IS_LISTED = -128

---@class GlobalUse
---@field name string
---@field line integer
---@field writes boolean

---@class CodeReader
---@field code string
---@field at integer
---@field uses GlobalUse[]
local Reader = {}
Reader.__index = Reader

---@param size integer
---@return string
function Reader:bytes(size)
  self.at = self.at + size
  return string.sub(self.code, self.at - size, self.at - 1)
end

---@return integer
function Reader:size()
  local size = 0
  repeat
    local byte = string.byte(self:bytes(1))
    size = size << 7 | byte & 0x7f
  until byte >= 0x80
  return size
end

---@return string
function Reader:text()
  return self:bytes(math.max(self:size() - 1, 0))
end

---@param read fun(reader: CodeReader): any
---@return any[] items from 0, as instructions count them
function Reader:list(read)
  local items = {}
  for index = 0, self:size() - 1 do
    items[index] = read(self)
  end
  return items
end

---@return string?
function Reader:constant()
  local tag = string.byte(self:bytes(1))
  if tag == SHORT_STRING or tag == LONG_STRING then
    return self:text()
  end
  self:bytes((tag == INTEGER or tag == FLOAT) and 8 or 0)
end

function Reader:prototype()
  self:text()
  local line = self:size()
  self:size()
  self:bytes(3)
  local code = self:bytes(4 * self:size())
  local constants = self:list(Reader.constant)
  self:bytes(3 * self:size())
  self:list(Reader.prototype)
  local steps, listed = self:bytes(self:size()), {}
  for _ = 1, self:size() do
    local pc = self:size()
    listed[pc] = self:size()
  end
  for _ = 1, self:size() do -- each local's name and range
    self:text()
    self:size()
    self:size()
  end
  local upvalues = self:list(Reader.text)

  for pc = 0, #steps - 1 do
    local step, instruction = unpack("b", steps, pc + 1), unpack("I4", code, 4 * pc + 1)
    local operation, a, b, c =
      instruction & 0x7f, instruction >> 7 & 0xff, instruction >> 16 & 0xff, instruction >> 24
    line = step == LINE_IS_LISTED and listed[pc] or line + step
    if operation == GETTABUP and upvalues[b] == "_ENV" then
      table.insert(self.uses, { name = constants[c], line = line, writes = false })
    elseif operation == SETTABUP and upvalues[a] == "_ENV" then
      table.insert(self.uses, { name = constants[b], line = line, writes = true })
    end
  end
end

local bytecode = {}

---@param code string
---@return GlobalUse[]
function bytecode.globals(code)
  local reader = setmetatable({ code = code, at = HEADER_BYTES + 1, uses = {} }, Reader)
  reader:prototype()
  return reader.uses
end

return bytecode
