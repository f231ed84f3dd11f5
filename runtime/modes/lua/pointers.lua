--- Keeps state's pointers to defined tables right across an edit. See modes/pointers.h.
---
--- Descriptions of lists, and links, are in saved states: add members, and never change one.
local native = require "lua.native"

local format, pairs = string.format, native.pairs

local SET_ASIDE, RESTORED, GUESSED = 0, 1, 2 -- as mt_pointer_fate
local LABEL_KEYS = { "id", "name", "key", "title", "kind", "type" }
local DIGEST_DEPTH, DIGEST_VALUES = 4, 200

--- What a list's items are known by.
---@class ListDescription
---@field digests integer[] of their content
---@field key? string a member that tells them all apart
---@field labels? (string|number)[] its values

---@alias Lists table<string, ListDescription>

--- A defined table that is no longer there.
---@class Missing
---@field name string
---@field lists Lists as they were when the name held
---@field label? string|number

--- One place in state that pointed to such a table.
---@class Link
---@field holder table
---@field key any
---@field value any
---@field missing_key? Missing
---@field missing_value? Missing
---@field missing_metatable? Missing
---@field ends number room time

--- One load of a state.
---@class PointerSession
---@field lists? Lists
---@field found? table<string, table>
---@field stand_ins? table<table, Missing>
---@field guesses? table<string, string> advice, by what was pointed to
---@field matches? table<ListDescription, table<table, Match>>

---@class Match
---@field index table<integer, integer> the new place of each old one
---@field doubtful table<integer, boolean>

local pointers = {}

---@param item any
---@return integer
local function digest(item)
  local parts = {}
  local function add(value, depth)
    local kind = type(value)
    parts[#parts + 1] = (kind == "table" or kind == "function") and kind or tostring(value)
    if kind == "table" and depth < DIGEST_DEPTH then
      for key, member in pairs(value) do
        if #parts < DIGEST_VALUES and (type(key) == "string" or type(key) == "number") then
          parts[#parts + 1] = key
          add(member, depth + 1)
        end
      end
    end
  end
  add(item, 0)
  return native.hash(table.concat(parts, "\0"))
end

---@param item any
---@param key string
---@return any
local function label_of(item, key)
  return type(item) == "table" and rawget(item, key) or nil
end

---@param list table
---@param key string
---@param kind type
---@return (string|number)[]? nil unless every item has its own
local function labels_by(list, key, kind)
  local labels, seen = {}, {}
  for index = 1, rawlen(list) do
    local label = label_of(rawget(list, index), key)
    if type(label) ~= kind or label ~= label or seen[label] then
      return nil
    end
    labels[index], seen[label] = label, true
  end
  return labels
end

---@param program Program
---@param list table
---@return ListDescription
local function describe(program, list)
  program.lists = program.lists or {}
  local name = program.name_of[list]
  if program.lists[name] then
    return program.lists[name]
  end
  local about = { digests = {} }
  for index = 1, rawlen(list) do
    about.digests[index] = digest(rawget(list, index))
  end
  for _, key in ipairs(LABEL_KEYS) do
    if not about.labels then
      about.key, about.labels = key, labels_by(list, key, "string")
    end
  end
  -- Last, since numbers are often dealt again when a list grows.
  if not about.labels then
    about.labels = labels_by(list, "id", "number")
    about.key = about.labels and "id"
  end
  program.lists[name] = about
  return about
end

--- Iterates over the steps of a name that are whole numbers.
---@param name string
---@return fun(): integer, string, integer its start, its digits, and the position after it
local function numbered_steps(name)
  return string.gmatch(name, "()%[(%d+)%]()")
end

---@param program Program
---@param names table<string, true>
---@return Lists
function pointers.describe_lists(program, names)
  local lists = {}
  for name in pairs(names) do
    for start in numbered_steps(name) do
      local prefix = string.sub(name, 1, start - 1)
      local list = program.by_name[prefix]
      lists[prefix] = list and describe(program, list)
    end
  end
  return lists
end

--- Gives each old value a new place with the same, its own if it can.
---@param old any[]
---@param new any[]
---@return table<integer, integer> index
---@return integer matched
local function pair_up(old, new)
  local index, free, matched = {}, {}, 0
  for at = #new, 1, -1 do
    if new[at] == old[at] then
      index[at], matched = at, matched + 1
    else
      free[new[at]] = free[new[at]] or {}
      table.insert(free[new[at]], at)
    end
  end
  for at, value in ipairs(old) do
    if not index[at] and free[value] and free[value][1] then
      index[at], matched = table.remove(free[value]), matched + 1
    end
  end
  return index, matched
end

--- Items are known by their labels, or else by their content. One that is still unaccounted for has
--- been edited, if an unclaimed item stands after the same neighbour.
---@param program Program
---@param old ListDescription
---@param list table
---@return Match
local function match(program, old, list)
  local count, labels = rawlen(list), {}
  for at = 1, old.labels and count or 0 do
    local label = label_of(rawget(list, at), old.key)
    labels[at] = label == label and label or false
  end
  local index, matched =
    pair_up(old.labels or old.digests, old.labels and labels or describe(program, list).digests)
  local doubtful, same_size = {}, count == #old.digests
  if not old.labels and same_size and matched < count then
    -- The numbers were tuned, and an item may have come to look like its neighbour did.
    for at = 1, count do
      doubtful[at], index[at] = (index[at] or at) ~= at, at
    end
  end
  local claimed, previous = {}, 0
  for _, at in pairs(index) do
    claimed[at] = true
  end
  for at = 1, #old.digests do
    if not index[at] and previous < count and not claimed[previous + 1] then
      index[at], doubtful[at], claimed[previous + 1] = previous + 1, true, true
    end
    previous = index[at] or previous
  end
  return { index = index, doubtful = doubtful }
end

---@param program Program
---@param session PointerSession
---@param old ListDescription
---@param list table
---@return Match
local function match_once(program, session, old, list)
  session.matches = session.matches or {}
  local known = session.matches[old] or {}
  session.matches[old], known[list] = known, known[list] or match(program, old, list)
  return known[list]
end

--- Finds what a name meant when the lists were as described.
---@param program Program
---@param session PointerSession
---@param name string
---@param lists Lists
---@return table? found
---@return boolean doubtful
---@return (string|number)? label that its item had
local function locate(program, session, name, lists)
  local built, from, doubtful, label = "", 1, false, nil
  for start, digits, after in numbered_steps(name) do
    local old, at = lists[string.sub(name, 1, start - 1)], tonumber(digits)
    if old and old.digests[at] then
      label = old.labels and old.labels[at]
      local list = program.by_name[built .. string.sub(name, from, start - 1)]
      local matched = list and match_once(program, session, old, list)
      local item = matched and matched.index[at] and rawget(list, matched.index[at])
      if not program.name_of[item or false] then
        return nil, false, label
      end
      built, from, doubtful = program.name_of[item], after, doubtful or matched.doubtful[at]
    end
  end
  return program.by_name[built .. string.sub(name, from)], doubtful or false, label
end

---@param name string
---@param label? string|number
---@return string
local function title(name, label)
  return format("pointers to %s%s", name, label and format(' "%s"', label) or "")
end

---@param program Program
---@param session PointerSession
---@param name string
---@return table
function pointers.find(program, session, name)
  if not session.found then
    session.found, session.stand_ins, session.guesses = {}, {}, {}
    session.lists = session.lists or {}
  end
  if not session.found[name] then
    local found, doubtful, label = locate(program, session, name, session.lists)
    if not found then
      found = {}
      session.stand_ins[found] = { name = name, lists = session.lists, label = label }
    elseif doubtful then
      session.guesses[title(name, label)] = format(
        "that item has changed too much to be sure of, and they now lead to %s%s",
        program.name_of[found],
        label and "" or "; a `name` in each item would tell them apart"
      )
    end
    session.found[name] = found
  end
  return session.found[name]
end

--- Takes the stand-ins out of one table of the state, and adds a link for each.
---@param holder table
---@param stand_ins table<table, Missing>
---@param links Link[]
---@param ends number
local function cut(holder, stand_ins, links, ends)
  local missing = stand_ins[native.metatable(holder) or false]
  if missing then
    setmetatable(holder, nil)
    table.insert(links, { holder = holder, missing_metatable = missing, ends = ends })
  end
  for key, value in pairs(holder) do
    if stand_ins[key] or stand_ins[value] then
      local link = { holder = holder, key = key, value = value, ends = ends }
      for _, part in ipairs { "key", "value" } do
        link["missing_" .. part] = stand_ins[link[part]]
        if stand_ins[link[part]] then
          link[part] = nil
        end
      end
      table.insert(links, link)
      rawset(holder, key, nil)
    end
  end
end

--- What a script has put in the place meanwhile stays.
---@param link Link
---@param find fun(missing: Missing): table?
---@return boolean done
local function restore(link, find)
  if link.missing_metatable then
    local metatable = find(link.missing_metatable)
    if metatable and not native.metatable(link.holder) then
      setmetatable(link.holder, metatable)
    end
    return metatable ~= nil
  end
  local key = link.missing_key and find(link.missing_key) or link.key
  local value = link.missing_value and find(link.missing_value) or link.value
  if key == nil or value == nil then
    return false
  elseif rawget(link.holder, key) == nil then
    rawset(link.holder, key, value)
  end
  return true
end

---@param program Program
---@param session PointerSession
---@param objects (table|userdata)[] all that was read
---@param links? Link[] oldest first
---@param now number
---@param ends number
---@param tell fun(fate: integer, what: string, advice?: string, ends?: number, is_new?: boolean)
---@return Link[]?
function pointers.finish(program, session, objects, links, now, ends, tell)
  links = links or {}
  local earlier = #links
  for _, object in ipairs(session.stand_ins and next(session.stand_ins) and objects or {}) do
    if type(object) == "table" then
      cut(object, session.stand_ins, links, ends)
    end
  end
  local function find(missing)
    local found, doubtful = locate(program, session, missing.name, missing.lists)
    return not doubtful and found or nil
  end
  -- Newest first, since a link may itself hold a pointer that went missing later.
  local waits = {}
  for at = #links, 1, -1 do
    waits[at] = at > earlier or (links[at].ends > now and not restore(links[at], find))
  end
  local waiting = {}
  for at, link in ipairs(links) do
    local missing = link.missing_value or link.missing_key or link.missing_metatable
    ---@cast missing Missing
    if waits[at] then
      table.insert(waiting, link)
      tell(SET_ASIDE, title(missing.name, missing.label), nil, link.ends, at > earlier)
    elseif link.ends > now then
      tell(RESTORED, title(missing.name, missing.label), nil, nil, true)
    end
  end
  for what, advice in pairs(session.guesses or {}) do
    tell(GUESSED, what, advice, nil, true)
  end
  return waiting[1] and waiting
end

return pointers
