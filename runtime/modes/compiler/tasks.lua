--- Replaces the function of each `game.task(name, function ... end)` in a file with the
--- `CompiledTask` of modes/lua/tasks.lua. All else in the file stays as it is, on its line.
local Writer = require "compiler.writer"
local expressions = require "compiler.expressions"
local lexer = require "compiler.lexer"
local parse = require "compiler.parser"
local statements = require "compiler.statements"

local format, quote = string.format, lexer.quote

local WAITS = { wait = true, wait_for = true, wait_task = true }

---@param file Parser
---@return Node[] functions in the order of the text
local function find_tasks(file)
  local tasks = {}
  for _, call in ipairs(file.calls) do
    local callee, fn = call[1], call[3]
    local object = callee.kind == "index" and callee.name == "task" and callee[1]
    if object and object.name == "game" and not call.name and fn and fn.kind == "function" then
      while #tasks > 0 and tasks[#tasks].first > fn.first do -- declaring in a task fails as it runs
        tasks[#tasks] = nil
      end
      tasks[#tasks + 1] = fn
    end
  end
  return tasks
end

--- Sorts the file's waits into its tasks. Those in other functions fail as they run.
---@param file Parser
---@param tasks Node[]
---@return table<Node, Node[]> waits by task
local function find_waits(file, tasks)
  local waits, called = {}, {}
  local function is_wait(node)
    return WAITS[node.name] and expressions.global_name(node) == node.name
  end
  for _, task in ipairs(tasks) do
    waits[task] = {}
  end
  for _, call in ipairs(file.calls) do
    if waits[call.fn] and not call.name and is_wait(call[1]) then
      called[call[1]] = true
      table.insert(waits[call.fn], call)
    end
  end
  for _, name in ipairs(file.globals) do
    local fn = is_wait(name) and not called[name] and name.fn or nil
    while fn and not waits[fn] do
      fn = fn.outer
    end
    if fn then
      error {
        line = file.tokens[name.first].line,
        message = name.name
          .. " must be called directly in a task's body, not in a function or a pcall inside it; "
          .. "make that part a game.task of its own, and run it with wait_task",
      }
    end
  end
  return waits
end

--- Changes the two tokens that mean something else in the compiled function, which returns true at a
--- wait, and false ahead of its results.
---@param writer Writer
---@return boolean makes_closures
local function replace_tokens(writer)
  local fn, makes_closures = writer.fn, false
  local ends_return = { ["end"] = true, ["else"] = true, ["elseif"] = true, ["until"] = true }
  for index = fn.body.first, fn.body.last do
    local token, following = writer.tokens[index], writer.tokens[index + 1].kind
    if token.fn ~= fn then
      makes_closures = true
    elseif token.kind == "..." then
      token.output = format("%sdo.unpack(%s)", Writer.PREFIX, Writer.in_frame "(...)")
    elseif token.kind == "return" and not ends_return[following] and following ~= ";" then
      token.output = "return false,"
    end
    if token.kind == "<name>" and string.find(token.text, "^" .. Writer.PREFIX) then
      error {
        line = token.line,
        message = format('tasks reserve the name "%s"; rename it', token.text),
      }
    end
  end
  return makes_closures
end

---@param writer Writer
---@param node? Node
---@return string? text if it is a string in quotes
local function literal(writer, node)
  return node and node.kind == "literal" and writer.tokens[node.first].value or nil
end

---@param writer Writer
---@param node Node a wait
---@param taken table<string, true>
---@return string?
local function label_of(writer, node, taken)
  local given = node[1].name == "wait" and node[3] or nil
  if node[1].name == "wait_for" and node[3] and node[3].kind == "table" then
    given = node[3].fields.label
  end
  local label = literal(writer, given)
  if given and not label then
    writer:refuse(node, 'a label is part of the text; write it in quotes, as in wait(2, "rest")')
  elseif taken[label] then
    writer:refuse(node, 'two waits of this task have the label "%s"; give each its own', label)
  elseif label then
    taken[label] = true
  end
  return label
end

---@param writer Writer
---@param node Node a wait
---@param variable Local
---@param is_live boolean
local function check_local(writer, node, variable, is_live)
  local name, value = variable.name, variable.value
  if variable.attribute == "close" or name == "_ENV" then
    writer:refuse(
      node,
      'the local "%s" can\'t last through a wait; end its block before this line, with do ... end',
      name
    )
  elseif is_live and value and value.kind == "function" and not variable.assigned then
    writer:refuse(
      node,
      'the local "%s" is used after this wait, but a function can\'t be saved; '
        .. "define it outside the task, or after the wait",
      name
    )
  end
end

---@param writer Writer
---@return string code a list of `CompiledWait`
local function describe_waits(writer)
  local list, labels = {}, {}
  for number, wait in ipairs(writer.waits) do
    local node, spare, arguments = wait.node, {}, {}
    for _, slot in ipairs(wait.slots) do
      check_local(writer, node, slot.variable, wait.live[slot.variable])
      spare[#spare + 1] = not wait.live[slot.variable] and format("[%s] = true", quote(slot.key))
        or nil
    end
    local call, label, subject =
      node[1].name, label_of(writer, node, labels), literal(writer, node[2])
    for index = 2, call == "wait" and label and 2 or #node do
      arguments[index - 1] = writer:text_of(node[index])
    end
    list[number] = format(
      "{ call = %s, text = %s, line = %d, label = %s, subject = %s, spare = { %s } }",
      quote(assert(call)),
      quote(format("%s(%s)", call, table.concat(arguments, ", "))),
      writer.tokens[node.first].line,
      label and quote(label),
      subject and quote(subject),
      table.concat(spare, ", ")
    )
  end
  return "{" .. table.concat(list, ", ") .. "}"
end

---@param tokens Token[]
---@param fn Node
---@param waits Node[]
---@return string
local function compile_task(tokens, fn, waits)
  local writer = Writer.new(tokens, fn, waits)
  local makes_closures = replace_tokens(writer)
  statements.write_task(writer)
  writer.flow:solve()
  local body = writer.out
  writer.out = {}
  writer:write(
    "{ link = function($do) return function($frame, $at, ...) local $resumed, @ @ end end,",
    writer:scratch_list(writer.scratch),
    body
  )
  writer:write("waits = @, makes_closures = @ }", describe_waits(writer), tostring(makes_closures))
  return table.concat(writer.out, " ")
end

---@param text string
---@return string
local function compile(text)
  local file = parse(text)
  local tasks, parts, from = find_tasks(file), {}, 1
  local waits = find_waits(file, tasks)
  for _, fn in ipairs(tasks) do
    parts[#parts + 1] = string.sub(text, from, file.tokens[fn.first].from - 1)
    parts[#parts + 1] = compile_task(file.tokens, fn, waits[fn])
    from = file.tokens[fn.last].from + #"end"
  end
  return table.concat(parts) .. string.sub(text, from)
end

---@param text string that Lua accepts
---@return string? text
---@return integer? line
---@return string? refusal
return function(text)
  local compiled, result = pcall(compile, text)
  if compiled then
    return result
  elseif type(result) ~= "table" then
    error(result, 0)
  end
  return nil, result.line, result.message
end
