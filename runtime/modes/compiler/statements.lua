--- Writes blocks and loops that a task can enter in the middle, on its way back to a wait.
local Flow = require "compiler.liveness"
local Writer = require "compiler.writer"
local expressions = require "compiler.expressions"

local commas, lower, global_name = Writer.commas, expressions.lower, expressions.global_name

local statements = {}

--- For the statements that hold a wait, by kind.
---@type table<string, fun(writer: Writer, node: Node)>
local waiting = {}

--- Writes `targets = ` the node's expressions.
---@param writer Writer
---@param targets CodePiece
---@param node Node|Node[]
---@param more? string further values
local function assign(writer, targets, node, more)
  local held = #writer.held
  local values = expressions.lower_all(writer, node)
  values[#values + 1] = more
  writer:write("; @ = @", targets, #values > 0 and commas(values) or "nil")
  writer:release(held)
end

---@param writer Writer
---@param variables Local[]
local function note_set(writer, variables)
  for _, variable in ipairs(variables) do
    writer.flow:set(variable)
  end
end

--- Notes what a statement that has just been written does for certain.
---@param writer Writer
---@param node Node
local function note_effect(writer, node)
  if node.kind == "return" or node.kind == "break" or node.kind == "goto" then
    writer.flow:stop()
  end
  for _, target in ipairs(node.targets or {}) do
    note_set(writer, { target.variable })
  end
end

---@param writer Writer
---@param node Node
local function copy(writer, node)
  if node.kind == "label" then
    writer.flow:reach(writer.labels[node.name])
  end
  writer:write("; @", writer:range(node.first, node.last))
  note_effect(writer, node)
  if node.kind == "local" or node.kind == "local function" then
    note_set(writer, node.variables)
  end
end

---@param writer Writer
---@param variables Local[]
---@return CodePiece
local function names_of(writer, variables)
  local names = {}
  for index, variable in ipairs(variables) do
    names[index] = variable.name .. (variable.attribute and " <" .. variable.attribute .. ">" or "")
  end
  note_set(writer, variables)
  return commas(names)
end

--- A local that is in scope at a wait gets its value either from its expression or from the frame.
---@param writer Writer
---@param node Node
local function declare_local(writer, node)
  local values = writer:scratch_list(#node.variables)
  writer:write("if not $at or $at <= @ then", writer:last_wait(node))
  assign(writer, values, node)
  writer:write("end")
  writer:write("if $at then @ = @ end", values, writer:declare(node.variables))
  writer:write("local @ = @;", names_of(writer, node.variables), values)
end

---@param writer Writer
---@param node Node
local function declare_function(writer, node)
  local saved = writer:declare(node.variables)
  note_set(writer, node.variables) -- ahead of it too, since it may call itself
  copy(writer, node)
  writer:write("if $at then @ = @ end", node.variables[1].name, saved)
end

--- Writes a block's statements into the present scope.
---@param writer Writer
---@param block Node
---@param last_wait? integer if waits follow the block in its scope
local function write_statements(writer, block, last_wait)
  last_wait = last_wait or writer:last_wait(block)
  for _, node in ipairs(block) do
    if node.kind == "label" then
      writer.labels[node.name] = Flow.point()
    end
  end
  local skipping = false -- inside `if not $at`
  for _, node in ipairs(block) do
    local has_wait, declares = writer:has_wait(node), string.find(node.kind, "^local")
    local before_wait = writer:last_wait(node) < last_wait
    local skipped = before_wait and not (has_wait or declares or node.kind == "label")
    writer:write(skipping and not skipped and "end" or "")
    writer:move_to(node.first)
    writer:write(skipped and not skipping and "if not $at then" or "")
    skipping = skipped
    if node.kind == "local" and (has_wait or before_wait) then
      declare_local(writer, node)
    elseif node.kind == "local function" and before_wait then
      declare_function(writer, node)
    elseif has_wait then
      writer:write("if not $at or $at <= @ then", writer:last_wait(node))
      writer:scope(function()
        waiting[node.kind](writer, node)
      end)
      writer:move_to(node.last) -- or a debugger would stop on the last line of a branch not taken
      writer:write("$at = nil end")
      note_effect(writer, node)
    else
      copy(writer, node)
    end
  end
  writer:write(skipping and "end" or "")
end

---@param writer Writer
---@param block Node
local function write_block(writer, block)
  writer:write("do")
  writer:scope(function()
    write_statements(writer, block)
  end)
  writer:write("end")
end

---@param writer Writer
---@param node Node a condition
---@return CodePiece good only once `$at` is nil
local function lower_condition(writer, node)
  if not writer:has_wait(node) then
    return lower(writer, node)
  end
  writer:write("if not $at or $at <= @ then", writer:last_wait(node))
  assign(writer, writer:scratch_list(1), { node })
  writer:write("end")
  return writer:scratch_list(1)
end

function waiting.call(writer, node)
  local rest = lower(writer, node)
  writer:write("; @", writer.is_wait[node] and "" or rest)
end

waiting.assignment = waiting.call

waiting["return"] = function(writer, node)
  writer:write("do @ end", lower(writer, node))
end

waiting["do"] = function(writer, node)
  write_block(writer, node.body)
end

waiting["if"] = function(writer, node)
  local after, open = Flow.point(), 0
  for index, condition in ipairs(node) do
    local block, otherwise = node.blocks[index], Flow.point()
    local nested = index == 1 or writer:has_wait(condition)
    writer:move_to(condition.first)
    writer:write(nested and index > 1 and "else" or "")
    local test = lower_condition(writer, condition)
    open = open + (nested and 1 or 0)
    writer:write(nested and "if" or "elseif")
    writer:write("$at and $at <= @ or not $at and (@) then", writer:last_wait(block), test)
    writer.flow:branch(otherwise)
    write_block(writer, block)
    writer.flow:branch(after)
    writer.flow.here = otherwise
  end
  if node.blocks[#node + 1] then
    writer:write("else")
    write_block(writer, node.blocks[#node + 1])
  end
  writer:write(string.rep("end ", open))
  writer.flow:reach(after)
end

-- Loops

--- `write` does one turn, and calls its argument at the point where the loop may end.
---@param writer Writer
---@param node Node
---@param write fun(may_end: fun())
local function write_loop(writer, node, write)
  local flow, exit = writer.flow, Flow.point()
  local top = flow:reach(Flow.point())
  writer.exits[node] = exit
  write(function()
    flow:branch(exit)
  end)
  flow:branch(top)
  flow.here = exit
end

waiting["while"] = function(writer, node)
  write_loop(writer, node, function(may_end)
    writer:write("while true do")
    writer:write("if not ($at or (@)) then break end", lower_condition(writer, node[1]))
    may_end()
    write_block(writer, node.body)
    writer:write("end")
  end)
end

waiting["repeat"] = function(writer, node)
  write_loop(writer, node, function(may_end)
    writer:write("repeat")
    write_statements(writer, node.body, writer:last_wait(node))
    writer:move_to(node[1].first)
    writer:write("until @;", lower_condition(writer, node[1]))
    may_end()
  end)
end

--- Opens the code that starts a loop. It also runs for a loop that an edit has put around the wait.
---@param writer Writer
---@param position string where the frame has the loop's position
local function unless_resumed(writer, position)
  writer:write("$resumed = $at and @ ~= nil if not $resumed then", position)
end

--- Has waits from here on keep a loop's values, but not those in the loop's own first line.
---@param writer Writer
---@param names string[]
---@param start fun(...: string) writes that line, given their places in the frame
---@return string ... the same places
local function hold_after(writer, names, start)
  local count = #writer.held
  local function hold()
    local places = {}
    for index, name in ipairs(names) do
      places[index] = writer:hold(name)
    end
    return table.unpack(places)
  end
  local places = { hold() }
  writer:release(count)
  start(table.unpack(places))
  return hold()
end

--- Lua's own loop, begun again from the turn that it was in.
waiting["numeric for"] = function(writer, node)
  local name = node.variables[1].name
  local names = { "for " .. name, "limit of " .. name, "step of " .. name }
  local value, limit, step = hold_after(writer, names, function(value, limit, step)
    unless_resumed(writer, value)
    assign(writer, commas { value, limit, step }, node, "1")
    if writer.tokens[node[2].first].kind == "<number>" and node[2].kind == "literal" then
      -- An edit to a plain number counts at once.
      writer:write("else @ = $do.limit(@, @, @)", limit, value, writer:text_of(node[2]), step)
    end
    writer:write("end")
  end)
  local saved = writer:declare(node.variables)
  write_loop(writer, node, function(may_end)
    may_end()
    writer:write("for @ = @, @, @ do", names_of(writer, node.variables), value, limit, step)
    writer:move_to(node.body.first)
    writer:write("@ = @ if $at and $resumed then @ = @ end", value, name, name, saved)
    write_block(writer, node.body)
    writer:write("end")
  end)
end

--- An iterator is a function, so a loop can go on only if there is another way to its next turn.
---@param writer Writer
---@param node Node
---@return string start the function of `$do` that makes a cursor from what follows `in`
---@return CodePiece? iterator to call with the cursor's state and control
local function plan_iteration(writer, node)
  local source = node[1]
  if source.kind == "call" and #node == 1 then
    local callee = source[1]
    local name = source.name or global_name(callee) or callee.kind == "index" and callee.name
    if name == "ipairs" and callee.kind == "name" and not source.name then
      return "begin_ipairs", Writer.code "$do.next_index"
    elseif name == "pairs" and callee.kind == "name" and not source.name then
      return "begin_pairs"
    elseif name == "gmatch" or name == "codes" and global_name(callee[1]) == "utf8" then
      return "begin_list"
    end
  elseif #node <= 3 and expressions.is_code(writer, source) and not writer:has_wait(source) then
    return "begin_stateless", writer:range(source.first, source.last)
  end
  writer:refuse(
    node,
    'this loop has a wait in it, and its iterator "%s" can\'t be saved; '
      .. "collect the items first, with local list = {} for item in %s do "
      .. "table.insert(list, item) end, and then wait in a loop over ipairs(list)",
    writer:text_of(source),
    writer:text_of(source)
  )
  return ""
end

waiting["generic for"] = function(writer, node)
  local start, iterator = plan_iteration(writer, node)
  local names = {}
  for index, variable in ipairs(node.variables) do
    names[index] = variable.name
  end
  local title = "for " .. table.concat(names, ", ") .. " in" .. (iterator and "" or " list")
  local cursor = hold_after(writer, { title }, function(cursor)
    unless_resumed(writer, cursor)
    local held = #writer.held
    -- The iterator itself is never kept.
    local values = expressions.lower_all(writer, node, start == "begin_stateless" and 2 or 1)
    writer:write("; @ = $do.@(@) end", cursor, start, commas(values))
    writer:release(held)
  end)
  local values, saved = writer:scratch_list(#node.variables), writer:declare(node.variables)
  write_loop(writer, node, function(may_end)
    writer:write("while true do if $at and $resumed then @ = @ else", values, saved)
    if iterator then
      writer:write("@ = @(@.state, @.control)", values, iterator, cursor, cursor)
      writer:write("@.control = $1", cursor)
    else
      writer:write("@ = $do.advance(@)", values, cursor)
    end
    writer:write("if $1 == nil then break end end")
    may_end()
    writer:write("local @ = @", names_of(writer, node.variables), values)
    write_block(writer, node.body)
    writer:write("end")
  end)
end

--- Writes the task's parameters and body.
---@param writer Writer
function statements.write_task(writer)
  local fn = writer.fn
  if #fn.variables > 0 then
    local names = names_of(writer, fn.variables)
    writer:write("local @ = ... if $at then @ = @ end", names, names, writer:declare(fn.variables))
  end
  if fn.is_vararg then
    local rest = writer:hold("...")
    writer:write("@ = $at and (@ or $do.pack()) or $do.rest(@, ...)", rest, rest, #fn.variables)
  end
  write_block(writer, fn.body)
  writer:move_to(fn.last)
end

return statements
