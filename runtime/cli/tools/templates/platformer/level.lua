-- The level, drawn in letters. Each is one unit wide and one high.
--   # rock     = a ledge to jump up through     S the start
--   o a coin   ^ spikes                         F the flag
local ROWS = {
  "                              o o o                             ",
  "                             =======                            ",
  "                       o                                        ",
  "                      ====                  o o                 ",
  "            o                                               F   ",
  "                  #######            o                  ########",
  "  S   o o         #######   o o            ######       ########",
  "###########   #####################    ###########   ###########",
  "###########^^^#####################^^^^###########^^^###########",
  "################################################################",
}
local KINDS = { o = "coin", ["^"] = "spikes", F = "flag" }

local level = { width = 0, height = #ROWS, start = { x = 1, y = #ROWS }, walls = {}, things = {} }

for number, row in ipairs(ROWS) do
  local top = #ROWS - number + 1 -- y counts up from the bottom row
  level.width = math.max(level.width, #row)

  -- In a pattern, () gives a position. So each run of # or of = makes one wall.
  for first, after in row:gmatch("()#+()") do
    local min, max = { x = first - 1, y = top - 1 }, { x = after - 1, y = top }
    table.insert(level.walls, { min = min, max = max })
  end
  for first, after in row:gmatch("()=+()") do
    local min, max = { x = first - 1, y = top - 0.3 }, { x = after - 1, y = top }
    table.insert(level.walls, { min = min, max = max, one_way = true })
  end

  for column, letter in row:gmatch("()(.)") do
    local x, y = column - 0.5, top - 0.5
    if letter == "S" then
      level.start = { x = x, y = y }
    elseif KINDS[letter] then
      table.insert(level.things, { kind = KINDS[letter], x = x, y = y })
    end
  end
end

return level
