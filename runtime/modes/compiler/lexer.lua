--- Splits Lua into tokens. Lua itself has accepted the text, so nothing here looks for mistakes.
local find, match, sub = string.find, string.match, string.sub

---@class Token
---@field kind string "<name>", "<number>", "<string>", "<eof>", or else the text itself
---@field text string always one line
---@field line integer
---@field from integer its first byte
---@field value? string of a string
---@field fn? Node the function that it is in; the parser sets this and the rest
---@field reads? Local
---@field loop? Node the one that a `break` leaves
---@field label? string where a `goto` goes
---@field output? string what the compiler writes in its place

local FIXED = {}
for word in
  string.gmatch(
    [[and break do else elseif end false for function goto if in local nil not or repeat return
      then true until while ... .. == ~= <= >= << >> // ::]],
    "%S+"
  )
do
  FIXED[word] = true
end

--- As Lua counts them: \r\n and \n\r are one each.
---@param text string
---@return integer
local function count_line_breaks(text)
  local count, at = 0, find(text, "[\r\n]")
  while at do
    local pair = sub(text, at, at + 1)
    count = count + 1
    at = find(text, "[\r\n]", at + ((pair == "\r\n" or pair == "\n\r") and 2 or 1))
  end
  return count
end

---@param text string
---@param at integer
---@return integer? last nil if no long bracket opens there
local function long_bracket(text, at)
  local level = match(text, "^%[(=*)%[", at)
  return level and select(2, find(text, "]" .. level .. "]", at + #level + 2, true))
end

---@param text string
---@param at integer
---@return integer last
local function quoted(text, at)
  local stops = "[\\" .. sub(text, at, at) .. "]"
  local stop = find(text, stops, at + 1)
  while sub(text, assert(stop), stop) == "\\" do
    stop = find(text, stops, stop + 2)
  end
  return assert(stop)
end

---@param text string
---@param at integer
---@return integer last
local function numeral(text, at)
  local exponent = find(text, "^0[xX]", at) and "^[pP][+-]" or "^[eE][+-]"
  local last = match(text, "^[%w.]*()", at) - 1
  return find(text, exponent, last) and match(text, "^%d*()", last + 2) - 1 or last
end

---@param text string
---@param at integer
---@return string? kind nil for space or a comment
---@return integer last
local function scan(text, at)
  local after = match(text, "^[ \t\r\n\f\v]+()", at)
  if after then
    return nil, after - 1
  end
  local word = match(text, "^[A-Za-z_][A-Za-z0-9_]*", at)
  if word then
    return FIXED[word] and word or "<name>", at + #word - 1
  elseif find(text, "^%-%-", at) then
    return nil, long_bracket(text, at + 2) or match(text, "^[^\r\n]*()", at) - 1
  elseif find(text, "^%.?%d", at) then
    return "<number>", numeral(text, at)
  end
  local last = find(text, "^[\"']", at) and quoted(text, at) or long_bracket(text, at)
  if last then
    return "<string>", last
  end
  last = FIXED[sub(text, at, at + 2)] and at + 2 or FIXED[sub(text, at, at + 1)] and at + 1 or at
  return sub(text, at, last), last
end

local lexer = {}

---@param value string
---@return string literal on one line
function lexer.quote(value)
  return (string.gsub(string.format("%q", value), "\n", "n"))
end

---@param text string
---@return Token[]
function lexer.tokens(text)
  local tokens, at, line = {}, 1, 1
  while at <= #text do
    local kind, last = scan(text, at)
    local part = sub(text, at, last)
    if kind == "<string>" then
      local value = assert(load("return " .. part))()
      tokens[#tokens + 1] =
        { kind = kind, text = lexer.quote(value), line = line, from = at, value = value }
    elseif kind then
      tokens[#tokens + 1] = { kind = kind, text = part, line = line, from = at }
    end
    if not kind or kind == "<string>" then
      line = line + count_line_breaks(part)
    end
    at = last + 1
  end
  tokens[#tokens + 1] = { kind = "<eof>", text = "", line = line, from = at }
  return tokens
end

return lexer
