--- The words of docs/hints.md. The play page ignores a hint that it doesn't know, and another client
--- may have hints of its own, so only a near miss is reported.
local native = require "lua.native"
local validators = require "lua.validators"

local pairs, set = native.pairs, validators.set

local MODE = set [[about help icon color player_color move aim span fog allies minimap scoreboard
  banners hud areas leaderboards]]
local KIND =
  set [[shape color outline radius scale opacity glow material icon label barrel turn spin
  trail ring outside layer when minimap]]
local MAP = set "ground wall outside grid stars bands water"
local FIELD = set "when order color icon text max overhead item seconds options send keys"
local CONTROL = set "when hold icon sub order preview arc"
local EFFECT = set "effect from to at width radius shake text sub color seconds when"
local BINDS = set "mouse1 mouse2 mouse3 space shift ctrl alt enter"

--- The keys whose value is one of a few words.
local WORDS = {
  shape = set [[circle square triangle diamond hexagon star cross ship dart wing house flag gem tree
    dot bolt ring area none]],
  material = set "matte metal glow",
  move = set "keys cursor none",
  effect = set "line burst ring float flash log toast banner",
}

local hints = {}

---@param program Program
---@param add Finding
function hints.check(program, add)
  local draft = program.draft
  local function check_word(site, noun, word, known)
    local advice = type(word) == "string" and not known[word] and native.suggest(word, known) or ""
    if advice ~= "" then
      add(site, 'unknown %s "%s"%s', noun, word, advice)
    end
  end

  local function check_look(site, look, keys)
    for key, value in pairs(type(look) == "table" and look or {}) do
      check_word(site, "hint", key, keys)
      if type(key) == "number" then -- a list of effects
        check_look(site, value, keys)
      elseif keys[key] and WORDS[key] then
        check_word(site, key, value, WORDS[key])
      end
    end
  end

  local function check(declared, keys, outer_site)
    local site = draft.sites[declared] or outer_site
    check_look(site, declared.look, keys)
    if declared.bind and #declared.bind > 1 then
      check_word(site, "bind", declared.bind, BINDS)
    end
    for _, field in pairs(declared.fields or declared.join_fields or {}) do
      check(field, FIELD, site)
    end
  end

  check(draft.mode, MODE)
  for _, fields in ipairs { draft.input_fields, draft.player_fields, draft.room_fields } do
    check({ fields = fields }, FIELD)
  end
  for _, kind in pairs(draft.kinds) do
    check(kind, KIND)
  end
  for _, map in pairs(draft.maps) do
    check(map, MAP)
  end
  for _, packet in pairs(draft.packets) do
    check(packet, packet.from == "server" and EFFECT or CONTROL)
  end
end

return hints
