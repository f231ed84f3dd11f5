--- From a path that a script or a data file gives to the name that a version has for the file.
local paths = {}

--- Nil if it leads out of all folders.
---@param folder string
---@param path string
---@return string?
function paths.resolve(folder, path)
  if string.match(path, "^[/\\]") or string.match(path, "^%a:") then
    return nil
  end
  local parts = {}
  for part in string.gmatch(folder .. "/" .. path, "[^/\\]+") do
    if part == ".." and not table.remove(parts) then
      return nil
    elseif part ~= ".." and part ~= "." then
      parts[#parts + 1] = part
    end
  end
  return table.concat(parts, "/")
end

return paths
