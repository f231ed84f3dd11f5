-- Every build of the core runs this through mt_core_probe, and must give the text of vectors.txt.
local hash, hash_of_moves = ...

local SAMPLES = 2000
local lines = {}

local function record(name, sample)
  math.randomseed(1)
  local results = {}
  for i = 1, SAMPLES do
    local result = sample()
    results[i] = type(result) == "number" and string.pack("<d", result) or tostring(result)
  end
  lines[#lines + 1] = name .. " " .. hash(table.concat(results, " "))
end

local EDGES = { 0.0, -0.0, 1, -1, 0.5, 2.5, 5e-324, 1e308, math.huge, -math.huge, 0 / 0, math.pi }

local function number()
  local sort = math.random(8)
  if sort == 1 then
    return EDGES[math.random(#EDGES)]
  elseif sort == 2 then
    return (string.unpack("<d", string.pack("<i8", math.random(0))))
  elseif sort == 3 then
    return math.random(-4000, 4000) / 16
  end
  return (math.random() - 0.5) * (1 << math.random(0, 3 * sort - 12))
end

for name in
  ([[abs acos asin atan ceil cos cosh deg exp floor frexp log log10 modf rad sin sinh sqrt tan
  tanh]]):gmatch("%S+")
do
  record("math." .. name, function()
    return math[name](number())
  end)
end

for _, name in ipairs { "atan", "fmod", "log", "max", "min", "pow" } do
  record("math." .. name .. " of two", function()
    return math[name](number() + 0.0, number())
  end)
end

record("math.log to base 2", function()
  return math.log(number(), 2)
end)
record("math.ldexp", function()
  return math.ldexp(number(), math.random(-1100, 1100)) -- luacheck: ignore 143
end)
record("math.tointeger", function()
  return math.tointeger(number())
end)
record("^", function()
  return math.abs(number()) ^ number()
end)
record("%", function()
  return (number() + 0.0) % number()
end)
record("//", function()
  return (number() + 0.0) // number()
end)

record("tostring", function()
  return number() .. ""
end)
record("tonumber", function()
  local digits = math.random(math.maxinteger)
  return tonumber(("%d.%de%d"):format(math.random(9), digits, math.random(-330, 310)))
end)
record("tonumber of hex", function()
  return tonumber(("0x%x.8p%d"):format(math.random(0), math.random(-1100, 970)))
end)
for format in
  ("%.17g|%g|%#.3G|%.0f|%.2f|%+12.3f|%.40f|%e|%.0e|%q|%a|%A|%.0a|%.3a|%#030a|%- 30.16a"):gmatch(
    "[^|]+"
  )
do
  record(format, function()
    return format:format(number())
  end)
end
record("%d %x", function()
  return ("%d %x %5.3d"):format(math.random(0), math.random(0), math.random(-99, 99))
end)
record("string.find", function()
  local text = ("%o"):format(math.random(0))
  return (text:find(("%o"):format(math.random(0, 70)), 1, true))
end)
record("<", function()
  return string.char(math.random(255), math.random(0, 255)) < string.char(math.random(255))
end)

-- Errors unwind by other means in WebAssembly. Many of them show a stack that leaks.
record("errors", function()
  local _, text = pcall(string.gsub, "ab", ".", function()
    return select(2, pcall(error, "inner")) .. error("outer", 0)
  end)
  return text
end)
local function dive()
  return ("x"):gsub(".", dive)
end
lines[#lines + 1] = select(2, pcall(dive)):match("C stack overflow")

-- The maps are MessagePack. Walls that overlap and share a centre try the order of a sort.
local function pack(value)
  if type(value) == "number" then
    return string.pack(">Bd", 0xcb, value)
  elseif type(value) == "string" then
    return string.pack("Bs1", 0xd9, value)
  end
  local parts = {}
  for key, item in pairs(value) do
    parts[#parts + 1] = (value[1] and "" or pack(key)) .. pack(item)
  end
  return string.pack(">BI2", value[1] and 0xdc or 0xde, #parts) .. table.concat(parts)
end

math.randomseed(1)
for seed = 1, 6 do
  local walls, values = {}, {}
  for i = 1, 40 do
    local x, y, size = math.random(-3, 3), math.random(-3, 3), math.random(4) / 8
    walls[i] = { min = { x - size, y - size, -1 }, max = { x + size, y + size, math.random(3) } }
  end
  for i = 1, 64 do
    values[i] = math.random() * 2
  end
  local hills = { origin = { -8, -8 }, cell = 2.3, columns = 8, rows = 8, values = values }
  local map = { name = "trial", walls = walls, heights = seed % 2 == 0 and hills or nil }
  lines[#lines + 1] = ("movers %d %s"):format(seed, hash_of_moves(pack(map), seed))
end

return table.concat(lines, "\n") .. "\n"
