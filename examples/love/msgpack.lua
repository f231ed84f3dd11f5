--- The part of MessagePack that the protocol uses, on LÖVE's own `pack` and `unpack`.
local msgpack = {}

---@param format string
---@return string
local function bytes(format, ...)
  return love.data.pack("string", ">" .. format, ...) --[[@as string]]
end

--- A table with an item at 1 is a list, and any other is a map.
---@param value any
---@return string
function msgpack.pack(value)
  if value == nil then
    return "\xc0"
  elseif type(value) == "boolean" then
    return value and "\xc3" or "\xc2"
  elseif type(value) == "number" then
    return value % 1 == 0 and value >= 0 and value < 128 and string.char(value)
      or bytes("Bd", 0xcb, value)
  elseif type(value) == "string" then
    return (#value < 32 and string.char(0xa0 + #value) or bytes("BI4", 0xdb, #value)) .. value
  end
  local parts = {}
  if value[1] ~= nil then
    for index, item in ipairs(value) do
      parts[index] = msgpack.pack(item)
    end
    return bytes("BI2", 0xdc, #parts) .. table.concat(parts)
  end
  for key, item in pairs(value) do
    parts[#parts + 1] = msgpack.pack(key) .. msgpack.pack(item)
  end
  return bytes("BI2", 0xde, #parts) .. table.concat(parts)
end

-- What follows each of the leading bytes that don't hold their own value or size.
-- stylua: ignore
local FORMATS = {
  [0xc4] = ">s1", [0xc5] = ">s2", [0xc6] = ">s4", [0xca] = ">f", [0xcb] = ">d",
  [0xcc] = ">I1", [0xcd] = ">I2", [0xce] = ">I4", [0xcf] = ">i8",
  [0xd0] = ">i1", [0xd1] = ">i2", [0xd2] = ">i4", [0xd3] = ">i8",
  [0xd9] = ">s1", [0xda] = ">s2", [0xdb] = ">s4",
  [0xdc] = ">I2", [0xdd] = ">I4", [0xde] = ">I2", [0xdf] = ">I4",
}

---@param data string
---@param at integer
---@param count integer
---@param is_map boolean
---@return table, integer
local function read_items(data, at, count, is_map)
  local items = {}
  for index = 1, count do
    local key = index
    if is_map then
      key, at = msgpack.unpack(data, at)
    end
    items[key], at = msgpack.unpack(data, at)
  end
  return items, at
end

--- Returns the value, and the position after it.
---@param data string
---@param at? integer
---@return any, integer
function msgpack.unpack(data, at)
  local lead = data:byte(at or 1)
  at = (at or 1) + 1
  if lead < 0x80 or lead >= 0xe0 then
    return lead < 0x80 and lead or lead - 256, at
  elseif lead < 0xa0 then
    return read_items(data, at, lead % 16, lead < 0x90)
  elseif lead < 0xc0 then
    return data:sub(at, at + lead % 32 - 1), at + lead % 32
  elseif lead == 0xc0 then
    return nil, at
  elseif lead == 0xc2 or lead == 0xc3 then
    return lead == 0xc3, at
  end
  local value, after = love.data.unpack(FORMATS[lead], data, at)
  if lead >= 0xdc then
    return read_items(data, after, value, lead >= 0xde)
  end
  return value, after
end

return msgpack
