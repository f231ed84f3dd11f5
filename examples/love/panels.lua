--- The text over the scene: scores, the fields that a mode shows, its controls, and a log.
local controls = require "controls"
local hints = require "hints"

local graphics = love.graphics
local MARGIN, LINE = 14, 20
local LOG_LINES, LOG_SECONDS, SCORE_ROWS = 6, 8, 10

local panels = { log = {} }

---@param text string
function panels.say(text)
  table.insert(panels.log, 1, { text = text, born = love.timer.getTime() })
  panels.log[LOG_LINES + 1] = nil
end

---@param text string
---@param y number From the bottom, if negative.
---@param align "left"|"center"|"right"
---@param alpha? number
function panels.write(text, y, align, alpha)
  graphics.setColor(1, 1, 1, alpha or 1)
  y = y < 0 and graphics.getHeight() + y or y
  graphics.printf(text, MARGIN, y, graphics.getWidth() - 2 * MARGIN, align)
end

--- Adds the object's fields that are meant for the screen.
---@param parts string[]
---@param snapshot table
---@param fields? table[]
---@param object? table
local function add_shown(parts, snapshot, fields, object)
  for _, field in ipairs(object and fields or {}) do
    local value = object[field.name]
    if field.show == "countdown" then
      value = value and value > snapshot.time and math.ceil(value - snapshot.time) or nil
    end
    local shown = field.show and hints.holds(snapshot, (field.look or {}).when)
    local text = shown and value and hints.show(snapshot, field, value) or ""
    if text ~= "" then
      table.insert(parts, ("%s: %s"):format(field.label or field.name, text))
    end
  end
end

---@param client Client
local function draw_scores(client)
  local board = (client.schema.look or {}).scoreboard or {}
  local column = hints.named(client.schema.player_fields, board.sort)
  for _, field in ipairs(client.schema.player_fields or {}) do
    column = column or field.show == "score" and field
  end
  local rows = {}
  for index, player in ipairs(client.snapshot.players) do
    rows[index] = { player = player, score = column and tonumber(player[column.name]) or 0 }
  end
  table.sort(rows, function(a, b)
    return a.score > b.score or (a.score == b.score and a.player.id < b.player.id)
  end)
  for rank = 1, math.min(#rows, SCORE_ROWS) do
    local player = rows[rank].player
    local text = column and ("%s   %g"):format(player.name, rows[rank].score) or player.name
    panels.write(text, MARGIN + (rank - 1) * LINE, "right", player.id == client.player and 1 or 0.6)
  end
end

---@param client Client
local function draw_help(client)
  local parts = { (client.schema.look or {}).move == "cursor" and "mouse: move" or "WASD: move" }
  for _, packet in ipairs(client.schema.packets or {}) do
    local bind = controls.bind_of(packet)
    if bind then
      table.insert(parts, ("%s: %s"):format(bind, packet.label or packet.name))
    end
  end
  panels.write(table.concat(parts, "     ") .. "     Esc: leave", -MARGIN - LINE, "center", 0.5)
end

function panels.draw_log()
  for index, entry in ipairs(panels.log) do
    local left = LOG_SECONDS - (love.timer.getTime() - entry.born)
    panels.write(entry.text, -MARGIN - (index + 4) * LINE, "left", math.max(math.min(left, 0.9), 0))
  end
end

---@param client Client
function panels.draw(client)
  local snapshot, schema = client.snapshot, client.schema
  local player, avatar = client:me()
  local match, own = { schema.title or schema.mode }, {}
  add_shown(match, snapshot, schema.room_fields, snapshot.room)
  add_shown(own, snapshot, schema.player_fields, player)
  add_shown(own, snapshot, avatar and (hints.named(schema.kinds, avatar.kind) or {}).fields, avatar)
  panels.write(table.concat(match, "\n"), MARGIN, "left")
  panels.write(table.concat(own, "     "), -MARGIN - 2.3 * LINE, "center")
  draw_scores(client)
  draw_help(client)
  if controls.typing then
    panels.write("> " .. controls.typing.text .. "_", -MARGIN - 4 * LINE, "left")
  end
end

return panels
