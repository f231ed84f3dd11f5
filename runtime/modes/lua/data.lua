--- The members of `game` that read the files of a version which aren't scripts (modes/data).
local native = require "lua.native"

local format, gsub, match = string.format, string.gsub, string.match

local data = {}

---@param value any
---@param kind string
---@param what string
local function expect(value, kind, what)
  if type(value) ~= kind then -- without `validators`, which every room would then keep
    native.fail(format("%s must be a %s, not %s", what, kind, native.type(value)))
  end
end

---@return string[]
function data.files()
  local folder, files = native.calling_folder(), {}
  for _, name in ipairs(native.data_names()) do
    local owner, rest = match(name, "^([^/]*)/(.*)$")
    files[#files + 1] = owner == folder and rest or nil
  end
  return files
end

---@param path any
---@return any content
---@return string? problem
function data.read(path)
  expect(path, "string", "game.read: the file's name")
  local folder = native.calling_folder()
  local name = require("lua.paths").resolve(folder, path)
  local content, problem = native.read_data(name or "")
  if content ~= nil or problem then
    return content, problem
  end
  local place = gsub(native.path(folder .. "/"), "/$", "")
  if not name or match(name, "^[^/]*") ~= folder then
    return nil, format("%s is outside %s; move it into that folder, and use it there", path, place)
  end
  local known = {}
  for _, file in ipairs(data.files()) do
    known[file] = true
  end
  local inside = match(name, "/(.*)") or path
  return nil,
    format("there is no Tiled file %s in %s%s", inside, place, native.suggest(inside, known))
end

---@param text any
---@param compression any
---@param cells any
---@return string? tiles
---@return string? problem
function data.decode_tiles(text, compression, cells)
  expect(text, "string", "game.decode_tiles: the text")
  expect(compression, "string", "game.decode_tiles: the compression")
  expect(cells, "number", "game.decode_tiles: the number of cells")
  return native.decode_tiles(text, compression, cells)
end

return data
