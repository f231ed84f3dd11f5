--- Parses Lua 5.4 into a tree whose nodes are ranges of tokens, and finds what each name means.
local lexer = require "compiler.lexer"

---@class Local
---@field name string
---@field fn Node the function that declares it
---@field attribute? string "const" or "close"
---@field value? Node what it starts as
---@field read? boolean
---@field assigned? boolean after its declaration
---@field assigned_in_closure? boolean

--- Its place in the text is `first` to `last`. The array part has the expressions directly inside
--- it, in the order in which Lua evaluates them; a block has its statements there.
---@class Node
---@field kind string
---@field first integer
---@field last integer
---@field [integer] Node
---@field name? string of a name, a label, a `.name` index or a method
---@field variable? Local of a name, unless it is a global
---@field is_redefined? boolean of a global's name: the file sets it
---@field operator? string
---@field variables Local[] that it declares
---@field targets Node[] of an assignment
---@field body Node
---@field blocks Node[] of an `if`: one for each condition, and then any `else`
---@field fields table<string, Node> of a table: those that are given by name
---@field fn Node the function that a name or a call is in
---@field outer? Node the function that a function is in
---@field is_vararg? boolean

--- How tightly each binds to its left; `..` and `^` bind less tightly to their right.
local PRIORITY = {}
local LEVELS =
  { "or", "and", "< > <= >= ~= ==", "|", "~", "&", "<< >>", "..", "+ -", "* / // %", "", "^" }
for priority, operators in ipairs(LEVELS) do
  for operator in string.gmatch(operators, "%S+") do
    PRIORITY[operator] = priority
  end
end
local UNARY_PRIORITY = 11

---@param words string
---@return table<string, true>
local function set(words)
  local members = {}
  for word in string.gmatch(words, "%S+") do
    members[word] = true
  end
  return members
end

local UNARY = set "not - # ~"
local LITERAL = set "<number> <string> nil true false"
local ENDS_BLOCK = set "<eof> end else elseif until"
local STARTS_ARGUMENTS = set "( { <string>"

---@class Parser
---@field tokens Token[]
---@field at integer
---@field scope Local[] innermost last
---@field fn Node
---@field loop? Node
---@field calls Node[] every one, in the order in which they end
---@field globals Node[] every name that means no local
---@field assigned table<string, true> the globals that the file sets
local Parser = {}
Parser.__index = Parser

---@return string
function Parser:peek()
  return self.tokens[self.at].kind
end

---@param kind? string
---@return Token
function Parser:take(kind)
  local token = self.tokens[self.at]
  assert(not kind or token.kind == kind, "the parser disagrees with Lua")
  token.fn, self.at = self.fn, self.at + 1
  return token
end

---@param kind string
---@return Token?
function Parser:accept(kind)
  return self:peek() == kind and self:take() or nil
end

--- Makes a node of all that was taken from `first` on.
---@param kind string
---@param first integer
---@param node table
---@return Node
function Parser:finish(kind, first, node)
  node.kind, node.first, node.last = kind, first, self.at - 1
  return node
end

-- Names

---@return Local
function Parser:new_local()
  return { name = self:take("<name>").text, fn = self.fn }
end

---@param variables Local[]
function Parser:declare(variables)
  table.move(variables, 1, #variables, #self.scope + 1, self.scope)
end

---@param depth integer
function Parser:leave_scope(depth)
  for index = #self.scope, depth + 1, -1 do
    self.scope[index] = nil
  end
end

---@return Node
function Parser:name()
  local token = self:take("<name>")
  local node = self:finish("name", self.at - 1, { name = token.text, fn = self.fn })
  for index = #self.scope, 1, -1 do
    local variable = self.scope[index]
    if variable.name == token.text then
      node.variable, token.reads, variable.read = variable, variable, true
      return node
    end
  end
  table.insert(self.globals, node)
  return node
end

---@param target Node
function Parser:note_assignment(target)
  local variable = target.variable
  if variable then
    self.tokens[target.first].reads, variable.assigned = nil, true
    variable.assigned_in_closure = variable.assigned_in_closure or variable.fn ~= self.fn
  elseif target.kind == "name" then
    self.assigned[target.name] = true
  end
end

-- Expressions

---@param into table
---@return table into
function Parser:expressions(into)
  repeat
    into[#into + 1] = self:expression()
  until not self:accept(",")
  return into
end

---@return Node
function Parser:table()
  local first, node = self.at, { fields = {} }
  self:take("{")
  while not self:accept("}") do
    local name
    if self:accept("[") then
      node[#node + 1] = self:expression()
      self:take("]")
      self:take("=")
    elseif self:peek() == "<name>" and self.tokens[self.at + 1].kind == "=" then
      name = self:take().text
      self:take("=")
    end
    node[#node + 1] = self:expression()
    if name then
      node.fields[name] = node[#node]
    end
    if self:peek() ~= "}" then
      self:take()
    end
  end
  return self:finish("table", first, node)
end

--- From the parameters on.
---@param first integer
---@param is_method? boolean
---@return Node
function Parser:function_body(first, is_method)
  local node = { outer = self.fn, variables = {} }
  local depth, loop = #self.scope, self.loop
  self.fn, self.loop = node, nil
  node.variables[1] = is_method and { name = "self", fn = node } or nil
  self:take("(")
  while not self:accept(")") do
    node.is_vararg = self:accept("...") ~= nil
    if not node.is_vararg then
      table.insert(node.variables, self:new_local())
    end
    self:accept(",")
  end
  self:declare(node.variables)
  node.body = self:block()
  self:take("end")
  self:leave_scope(depth)
  self.fn, self.loop = node.outer, loop
  return self:finish("function", first, node)
end

---@param callee Node or, with `method`, the object
---@param method? string
---@return Node
function Parser:call(callee, method)
  local node = { callee, name = method, fn = self.fn }
  if not self:accept("(") then
    node[2] = self:simple()
  elseif not self:accept(")") then
    self:expressions(node)
    self:take(")")
  end
  table.insert(self.calls, node)
  return self:finish("call", callee.first, node)
end

---@return Node
function Parser:suffixed()
  local first = self.at
  local node
  if self:accept("(") then
    local inner = self:expression()
    self:take(")")
    node = self:finish("parentheses", first, { inner })
  else
    node = self:name()
  end
  while true do
    if self:accept(".") then
      node = self:finish("index", first, { node, name = self:take("<name>").text })
    elseif self:accept("[") then
      local key = self:expression()
      self:take("]")
      node = self:finish("index", first, { node, key })
    elseif self:accept(":") then
      node = self:call(node, self:take("<name>").text)
    elseif STARTS_ARGUMENTS[self:peek()] then
      node = self:call(node)
    else
      return node
    end
  end
end

---@return Node
function Parser:simple()
  local first, kind = self.at, self:peek()
  if LITERAL[kind] or kind == "..." then
    self:take()
    return self:finish(LITERAL[kind] and "literal" or kind, first, {})
  elseif self:accept("function") then
    return self:function_body(first)
  end
  return kind == "{" and self:table() or self:suffixed()
end

---@param above? integer it takes only operators of a higher priority
---@return Node
function Parser:expression(above)
  local first = self.at
  local node
  if UNARY[self:peek()] then
    local operator = self:take().kind
    node = self:finish("unary", first, { self:expression(UNARY_PRIORITY), operator = operator })
  else
    node = self:simple()
  end
  while (PRIORITY[self:peek()] or 0) > (above or 0) do
    local operator = self:take().kind
    local to_the_right = operator == ".." or operator == "^"
    local right = self:expression(PRIORITY[operator] - (to_the_right and 1 or 0))
    node = self:finish("binary", first, { node, right, operator = operator })
  end
  return node
end

-- Statements. Each is called after its first token, fills in the node, and may return its kind.

---@type table<string, fun(self: Parser, node: Node): string?>
local statements = {}

---@param node Node
---@param variables? Local[]
function Parser:loop_body(node, variables)
  local depth, outer = #self.scope, self.loop
  self:take("do")
  self:declare(variables or {})
  self.loop = node
  node.body = self:block()
  self.loop = outer
  self:leave_scope(depth)
  self:take("end")
end

statements[";"] = function() end

statements["::"] = function(self, node)
  node.name = self:take("<name>").text
  self:take("::")
  return "label"
end

statements["goto"] = function(self)
  local token = self:take("<name>")
  token.label = token.text
end

statements["break"] = function(self)
  self.tokens[self.at - 1].loop = self.loop
end

statements["return"] = function(self, node)
  if not ENDS_BLOCK[self:peek()] and self:peek() ~= ";" then
    self:expressions(node)
  end
  self:accept(";")
end

statements["do"] = function(self, node)
  node.body = self:block()
  self:take("end")
end

statements["if"] = function(self, node)
  node.blocks = {}
  repeat
    node[#node + 1] = self:expression()
    self:take("then")
    node.blocks[#node] = self:block()
  until not self:accept("elseif")
  node.blocks[#node + 1] = self:accept("else") and self:block()
  self:take("end")
end

statements["while"] = function(self, node)
  node[1] = self:expression()
  self:loop_body(node)
end

statements["repeat"] = function(self, node)
  local depth, outer = #self.scope, self.loop
  self.loop = node
  node.body = self:statements()
  self:take("until")
  node[1] = self:expression()
  self.loop = outer
  self:leave_scope(depth)
end

statements["for"] = function(self, node)
  node.variables = {}
  repeat
    table.insert(node.variables, self:new_local())
  until not self:accept(",")
  local kind = self:take().kind == "=" and "numeric for" or "generic for"
  self:expressions(node)
  self:loop_body(node, node.variables)
  return kind
end

statements["function"] = function(self)
  local name, separator = self:name(), nil
  while self:peek() ~= "(" do
    separator = self:take().kind
    self:take("<name>")
  end
  if not separator then
    self:note_assignment(name)
  end
  self:function_body(self.at, separator == ":")
end

statements["local"] = function(self, node)
  if self:accept("function") then
    node.variables = { self:new_local() }
    self:declare(node.variables)
    node.variables[1].value = self:function_body(self.at)
    return "local function"
  end
  node.variables = {}
  repeat
    local variable = self:new_local()
    if self:accept("<") then
      variable.attribute = self:take("<name>").text
      self:take(">")
    end
    table.insert(node.variables, variable)
  until not self:accept(",")
  if self:accept("=") then
    self:expressions(node)
  end
  for index, variable in ipairs(node.variables) do
    variable.value = node[index]
  end
  self:declare(node.variables)
end

---@return Node
function Parser:call_or_assignment()
  local first, targets = self.at, { self:suffixed() }
  if targets[1].kind == "call" then
    return targets[1]
  end
  while self:accept(",") do
    targets[#targets + 1] = self:suffixed()
  end
  self:take("=")
  local node = { targets = targets }
  for _, target in ipairs(targets) do
    self:note_assignment(target)
    table.move(target, 1, #target, #node + 1, node)
  end
  return self:finish("assignment", first, self:expressions(node))
end

--- A block, whose locals stay in scope.
---@return Node
function Parser:statements()
  local start, block = self.at, {}
  while not ENDS_BLOCK[self:peek()] do
    local first, keyword, node = self.at, self:peek(), {}
    if statements[keyword] then
      self:take()
      block[#block + 1] = self:finish(statements[keyword](self, node) or keyword, first, node)
    else
      block[#block + 1] = self:call_or_assignment()
    end
  end
  return self:finish("block", start, block)
end

---@return Node
function Parser:block()
  local depth = #self.scope
  local block = self:statements()
  self:leave_scope(depth)
  return block
end

---@param text string that Lua accepts
---@return Parser file
return function(text)
  local parser = setmetatable({
    tokens = lexer.tokens(text),
    at = 1,
    scope = {},
    fn = {},
    calls = {},
    globals = {},
    assigned = {},
  }, Parser)
  parser:block()
  parser:take("<eof>")
  for _, name in ipairs(parser.globals) do
    name.is_redefined = parser.assigned[name.name]
  end
  return parser
end
