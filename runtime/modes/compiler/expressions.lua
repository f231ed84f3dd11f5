--- Takes the waits out of an expression. `f(a(), wait(1), b())` is written as statements that put
--- `a()` in the frame and then wait; what is left, `f(frame["(a())"], ..., b())`, is returned for the
--- caller to use. A task wakes with the wait's results as its `...`.
local Flow = require "compiler.liveness"
local Writer = require "compiler.writer"

local LONGEST_NAME = 60

local expressions = {}

--- The node's own tokens, around other pieces for the expressions inside it.
---@param writer Writer
---@param node Node
---@param pieces CodePiece[]
---@return CodePiece
local function rebuild(writer, node, pieces)
  local list, from = {}, node.first
  for index, inner in ipairs(node) do
    list[index] = { writer:range(from, inner.first - 1), pieces[index] }
    from = inner.last + 1
  end
  return { list, writer:range(from, node.last) }
end

--- `a` for `a.b[c].d`.
---@param node Node
---@return Node
local function root_of(node)
  return node.kind == "index" and root_of(node[1]) or node
end

--- The built-in global that a name means, also after `local pairs = pairs`.
---@param node Node?
---@return string?
function expressions.global_name(node)
  if not node or node.kind ~= "name" then
    return nil
  elseif node.variable then
    return not node.variable.assigned and expressions.global_name(node.variable.value) or nil
  end
  return not node.is_redefined and node.name or nil
end

--- Whether it names a part of the code, such as `math.max` or `WEAPONS[kind]`, and not of the state.
---@param writer Writer
---@param node Node
---@return boolean
function expressions.is_code(writer, node)
  local root = root_of(node)
  if root.variable then
    return root.variable.fn ~= writer.fn
  end
  return root.kind == "name" and root.name ~= "room"
end

--- Whether it gives the same after a wait as before. Only a closure can assign in an expression.
---@param writer Writer
---@param node Node
---@return boolean
local function is_constant(writer, node)
  local variable = node.variable
  if variable and variable.fn == writer.fn then
    return not variable.assigned_in_closure
  elseif variable then
    return not variable.assigned
  end
  return node.kind == "name" or node.kind == "literal" or node.kind == "function"
end

--- Puts a value in the frame. One that an edit has added is worked out on the way back to the wait.
---@param writer Writer
---@param node Node
---@param piece CodePiece
---@return CodePiece
local function store(writer, node, piece)
  local name = string.sub(writer:text_of(node), 1, LONGEST_NAME)
  local place = writer:hold(name)
  if writer:has_wait(node) then
    writer:write("if not $at then @ = @ end", place, piece)
  else
    local known = writer:hold("has " .. name)
    writer:write("if not ($at and @) then @, @ = true, @ end", known, known, place, piece)
  end
  return place
end

-- Each of these evaluates an expression that comes before a wait, and returns what stands for it.

---@alias Keeper fun(writer: Writer, node: Node): CodePiece

---@type Keeper
local function keep_value(writer, node)
  local piece = expressions.lower(writer, node)
  return is_constant(writer, node) and piece or store(writer, node, piece)
end

--- Keeps the keys of `a[b].c[d]`, and leaves the looking up until after the wait.
---@type Keeper
local function keep_path(writer, node)
  if node.kind ~= "index" then
    return writer:range(node.first, node.last)
  end
  local object = keep_path(writer, node[1])
  return rebuild(writer, node, { object, node[2] and keep_value(writer, node[2]) })
end

--- Code can't be saved, and may be edited, so it is looked up again.
---@type Keeper
local function keep_object(writer, node)
  local is_path = node.kind == "index" or is_constant(writer, node)
  local keep = is_path and expressions.is_code(writer, node) and keep_path or keep_value
  return keep(writer, node)
end

---@type Keeper
local function keep_callee(writer, node)
  if expressions.is_code(writer, node) then
    return keep_path(writer, node)
  elseif node.kind ~= "index" then
    return keep_value(writer, node)
  end
  local object = keep_value(writer, node[1])
  return rebuild(writer, node, { object, node[2] and keep_value(writer, node[2]) })
end

--- A table that is changed after the wait. If it came from a declared field, as `room.scores` does,
--- it was only good for that tick, and the change must go to the field.
---@type Keeper
local function keep_target(writer, node)
  local root, step = root_of(node), node
  while step.kind == "index" and step.name ~= "state" and step.name ~= "profile" do
    step = step[1]
  end
  local may_be_field = step == root and node ~= root and root.kind == "name"
  if not may_be_field or writer:has_wait(node) or expressions.is_code(writer, node) then
    return keep_object(writer, node)
  end
  local path = keep_path(writer, node)
  local kept = store(writer, node, path)
  return {
    Writer.code "($do.is_field(",
    keep_path(writer, root),
    ",",
    kept,
    ") and",
    path,
    "or",
    kept,
    ")",
  }
end

--- Lua uses a local where it is, so it sees what a later operand assigns to it.
---@type Keeper
local function keep_operand(writer, node)
  local is_local = node.variable and node.variable.fn == writer.fn
  return is_local and writer:range(node.first, node.last) or keep_value(writer, node)
end

---@param node Node
---@param index integer
---@return Keeper
local function keeper_for(node, index)
  local inner = node[index]
  if node.kind == "call" and index == 1 then
    return node.name and keep_object or keep_callee
  elseif node.kind == "call" and index == 2 and node[1].kind == "index" then
    return node[1][1].name == "table" and keep_target or keep_value
  elseif node.kind == "index" then
    return inner.kind == "name" and keep_operand or keep_object
  end
  for _, target in ipairs(node.targets or {}) do
    if inner == target[1] or inner == target[2] then
      return inner.kind == "name" and keep_operand
        or inner == target[1] and keep_target
        or keep_value
    end
  end
  return node.kind == "binary" and node.operator ~= ".." and keep_operand or keep_value
end

--- Lowers the expressions directly inside a node.
---@param writer Writer
---@param node Node
---@param from? integer the first of them
---@return CodePiece[]
function expressions.lower_all(writer, node, from)
  local last, pieces = #node, {}
  while last > 0 and not writer:has_wait(node[last]) do
    last = last - 1
  end
  for index = from or 1, #node do
    local lower = index < last and keeper_for(node, index) or expressions.lower
    pieces[#pieces + 1] = lower(writer, node[index])
  end
  return pieces
end

---@param writer Writer
---@param node Node
---@return CodePiece
local function lower_wait(writer, node)
  local arguments = Writer.commas(expressions.lower_all(writer, node, 2))
  local number = writer:last_wait(node)
  writer:move_to(node.first)
  -- room/task_load.c asks for the call again if an edit has changed what it waits for.
  writer:write("if not $at or $at == @ and @ then", number, Writer.in_frame "(wait again)")
  for _, slot in ipairs(writer.slots) do
    if slot.variable.assigned_in_closure then -- so the arguments must come before the frame
      writer:write("$1 = $do.pack(@)", arguments)
      arguments = { Writer.code "$do.unpack($1)" }
      break
    end
  end
  local comma = #arguments > 0 and "," or ""
  writer:write(
    "return ($do.@(@, @ @ @))",
    node[1].name,
    number,
    writer:new_frame(),
    comma,
    arguments
  )
  writer:write("elseif $at == @ then $at = nil end", number)
  local slots = table.move(writer.slots, 1, #writer.slots, 1, {})
  writer.waits[number] = { node = node, slots = slots, live = writer.flow:wait() }
  return "..."
end

--- `a and b` or `a or b`, with a wait in `b`.
---@param writer Writer
---@param node Node
---@return CodePiece
local function lower_short_circuit(writer, node)
  local left, right, after = node[1], node[2], Flow.point()
  local result = Writer.in_frame(string.format("(%s %d)", node.operator, right.first))
  writer:write("if not $at then @ = @ end", result, expressions.lower(writer, left))
  writer.flow:branch(after)
  writer:write(
    "if $at and $at <= @ or not $at and @ @ then",
    writer:last_wait(right),
    node.operator == "or" and "not" or "",
    result
  )
  writer:write("@ = @ end", result, expressions.lower(writer, right))
  writer.flow:reach(after)
  return result
end

--- Writes what must run first, and returns what is left. It also takes a call or an assignment.
---@param writer Writer
---@param node Node
---@return CodePiece
function expressions.lower(writer, node)
  if not writer:has_wait(node) then
    return writer:range(node.first, node.last)
  elseif writer.is_wait[node] then
    return lower_wait(writer, node)
  elseif (node.operator == "and" or node.operator == "or") and writer:has_wait(node[2]) then
    return lower_short_circuit(writer, node)
  end
  local pieces = expressions.lower_all(writer, node)
  for index, inner in ipairs(node) do
    local is_prefix = inner.first == node.first or writer.tokens[inner.last + 1].kind == "."
    if pieces[index] == "..." and (is_prefix or writer.tokens[inner.last + 1].kind == "[") then
      pieces[index] = "(...)"
    end
  end
  return rebuild(writer, node, pieces)
end

return expressions
