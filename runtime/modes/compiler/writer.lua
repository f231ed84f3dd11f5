--- Writes one task's new text, and knows at each point of it what a wait there must keep.
---
--- In the templates given to `write`, these stand for the compiled function's own variables:
---   $at      the number of the wait that it is on its way back to, and nil once it is there
---   $frame   the saved locals. It also holds, under keys in brackets, what Lua would keep in
---            registers: a loop's position, and values worked out ahead of a wait
---   $do      the runtime's functions (modes/lua/tasks.lua)
---   $1, ...  scratch values, which no wait keeps
local Flow = require "compiler.liveness"
local lexer = require "compiler.lexer"

local format = string.format

--- Output that is yet to be written: text, a token, or a list of pieces.
---@alias CodePiece string|Token|CodePiece[]

--- A local in scope.
---@class Slot
---@field variable Local
---@field key string in the frame; `x#2` for an `x` that shadows another
---@field code? string reads it, even while it is shadowed; nil if it needn't be kept

---@class Writer
---@field tokens Token[]
---@field fn Node the task's function
---@field is_wait table<Node, true>
---@field waits_through table<integer, integer> by token: how many waits end there or earlier
---@field waits { node: Node, slots: Slot[], live: table<Local, true> }[] those written
---@field out string[]
---@field line integer
---@field scratch integer how many scratch values there are
---@field slots Slot[]
---@field held string[] the keys in brackets that are in use
---@field is_held table<string, true> the same
---@field labels table<string, FlowPoint> those in scope
---@field exits table<Node, FlowPoint> by loop
---@field flow Flow
local Writer = { PREFIX = "__task_" }
Writer.__index = Writer

---@param tokens Token[]
---@param fn Node
---@param waits Node[]
---@return Writer
function Writer.new(tokens, fn, waits)
  local is_wait, waits_through = {}, { [fn.first - 1] = 0 }
  for number, wait in ipairs(waits) do
    is_wait[wait], waits_through[wait.last] = true, number
  end
  for index = fn.first, fn.last do
    waits_through[index] = waits_through[index] or waits_through[index - 1]
  end
  return setmetatable({
    tokens = tokens,
    fn = fn,
    is_wait = is_wait,
    waits_through = waits_through,
    waits = {},
    out = {},
    line = tokens[fn.first].line,
    scratch = 1,
    slots = {},
    held = {},
    is_held = {},
    labels = {},
    exits = {},
    flow = Flow.new(),
  }, Writer)
end

--- Refuses the file.
---@param node Node
---@param message string
---@param ... any
function Writer:refuse(node, message, ...)
  error { line = self.tokens[node.first].line, message = format(message, ...) }
end

--- Waits are numbered in the order in which they end, so those inside a node are a range.
---@param node Node
---@return integer
function Writer:last_wait(node)
  return self.waits_through[node.last]
end

---@param node Node
---@return boolean
function Writer:has_wait(node)
  return self.waits_through[node.last] > self.waits_through[node.first - 1]
end

---@param first integer
---@param last integer
---@return Token[]
function Writer:range(first, last)
  return table.move(self.tokens, first, last, 1, {})
end

--- The same however it is spaced, quoted or commented.
---@param node Node
---@return string
function Writer:text_of(node)
  local parts, after_word = {}, false
  for _, token in ipairs(self:range(node.first, node.last)) do
    local is_word = string.find(token.text, "^[%w_]") ~= nil
    parts[#parts + 1] = (is_word and after_word and " " or "") .. token.text
    after_word = is_word
  end
  return table.concat(parts)
end

-- Output

---@param template string
---@return string
function Writer.code(template)
  return (string.gsub(template, "%$", Writer.PREFIX))
end

---@param index integer of a token, on whose line what follows is written
function Writer:move_to(index)
  self:move_to_line(self.tokens[index].line)
end

---@param line integer
function Writer:move_to_line(line)
  if line > self.line then
    table.insert(self.out, string.rep("\n", line - self.line))
    self.line = line
  end
end

---@param token Token
function Writer:put_token(token)
  self:move_to_line(token.line)
  table.insert(self.out, token.output or token.text)
  local jump = token.fn == self.fn and (self.labels[token.label] or self.exits[token.loop])
  if jump then
    self.flow:branch(jump)
  elseif token.reads and token.reads.fn == self.fn then
    self.flow:read(token.reads)
  end
end

---@param piece CodePiece
function Writer:put(piece)
  if type(piece) ~= "table" then
    table.insert(self.out, tostring(piece))
  elseif piece.text then
    self:put_token(piece --[[@as Token]])
  else
    for _, part in ipairs(piece) do
      self:put(part)
    end
  end
end

--- Each `@` in the template stands for the next piece.
---@param template string
---@param ... CodePiece|integer
function Writer:write(template, ...)
  local pieces, used = { ... }, 0
  for text, mark in string.gmatch(Writer.code(template), "([^@]*)(@?)") do
    self:put(text)
    if mark == "@" then
      used = used + 1
      self:put(pieces[used])
    end
  end
end

---@param pieces CodePiece[]
---@return CodePiece
function Writer.commas(pieces)
  local list = {}
  for index, piece in ipairs(pieces) do
    list[index] = index > 1 and { ",", piece } or piece
  end
  return list
end

---@param count integer
---@return CodePiece list of so many scratch values
function Writer:scratch_list(count)
  local names = {}
  for index = 1, count do
    names[index] = Writer.PREFIX .. index
  end
  self.scratch = count > self.scratch and count or self.scratch
  return Writer.commas(names)
end

-- What a wait keeps

---@param key string
---@return string code
function Writer.in_frame(key)
  return format("%sframe[%s]", Writer.PREFIX, lexer.quote(key))
end

--- Has waits keep one more value, until `release`.
---@param name string
---@return string code
function Writer:hold(name)
  local key, same = format("(%s)", name), 1
  while self.is_held[key] do
    same = same + 1
    key = format("(%s)#%d", name, same)
  end
  self.held[#self.held + 1], self.is_held[key] = key, true
  return Writer.in_frame(key)
end

---@param count integer how many stay held
function Writer:release(count)
  while #self.held > count do
    self.is_held[table.remove(self.held)] = nil
  end
end

--- Call it just before the locals are declared. One that they shadow gets a function to read it by.
---@param variables Local[]
---@return CodePiece saved the list of their values in the frame
function Writer:declare(variables)
  local saved, outer = {}, #self.slots
  for index, variable in ipairs(variables) do
    local name, same = variable.name, 1
    for at, slot in ipairs(self.slots) do
      if slot.variable.name == name then
        same = same + 1
        if slot.code == name then
          local getter = at <= outer and slot.variable.read and Writer.PREFIX .. "get_" .. at
          if getter then
            self:write("local function @() return @ end", getter, name)
          end
          self.slots[at] =
            { variable = slot.variable, key = slot.key, code = getter and getter .. "()" or nil }
        end
      end
    end
    local key = same > 1 and format("%s#%d", name, same) or name
    table.insert(self.slots, { variable = variable, key = key, code = name })
    saved[index] = Writer.in_frame(key)
  end
  return Writer.commas(saved)
end

--- Runs `write`, and then forgets the locals, labels and held values that it added.
---@param write fun()
function Writer:scope(write)
  local slots, labels, held = self.slots, self.labels, #self.held
  self.slots = table.move(slots, 1, #slots, 1, {})
  self.labels = setmetatable({}, { __index = labels })
  write()
  self.slots, self.labels = slots, labels
  self:release(held)
end

--- The table that a wait at this point leaves behind.
---@return string code
function Writer:new_frame()
  local fields = {}
  for _, slot in ipairs(self.slots) do
    fields[#fields + 1] = slot.code and format("[%s] = %s", lexer.quote(slot.key), slot.code)
  end
  for _, key in ipairs(self.held) do
    fields[#fields + 1] = format("[%s] = %s", lexer.quote(key), Writer.in_frame(key))
  end
  return "{" .. table.concat(fields, ", ") .. "}"
end

return Writer
