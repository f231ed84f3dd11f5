--- `game.sprite` and `game.sound`. Each is checked against its files at the line that declares it,
--- and takes the form that clients are sent (docs/protocol.md).
local native = require "lua.native"
local validators = require "lua.validators"

local fail, format, match, pairs = validators.fail, string.format, string.match, native.pairs
local list, options, range = validators.list, validators.options, validators.range

local USUAL_FPS, USUAL_SECONDS, MOST_SYNTH_SECONDS = 10, 0.2, 120

local IMAGE = { noun = "an image: PNG, WebP or SVG", extensions = validators.set "png webp svg" }
local SHEET = { noun = "the JSON that Aseprite exports", extensions = validators.set "json" }
local SOUND = { noun = "a sound: Ogg, WAV or MP3", extensions = validators.set "ogg wav mp3" }

---@class Asset
---@field id string the hash of its content, and its extension
---@field bytes integer
---@field file string its name in the version

---@class Clip
---@field frames integer[] from 1
---@field seconds number[] for each of those
---@field loop boolean

--- What the files have declared so far.
---@class Assets
---@field sprites table<string, table> the options as they were given, and their `described` form
---@field sounds table<string, table>

local assets = {}

-- Files -----------------------------------------------------------------------------------------

---@param path string from the folder, or from the file `beside`
---@param sort { noun: string, extensions: table<string, true> }
---@param what string
---@param beside? string
---@return table asset an Asset, with what the file's format tells of it
local function open(path, sort, what, beside)
  local folder = match(beside or "", "^[^/]+") or native.calling_folder()
  local name = require("lua.paths").resolve(match(beside or "", "^(.*)/") or folder, path)
  local place = string.gsub(native.path(folder .. "/"), "/$", "")
  if not sort.extensions[string.lower(match(path, "%.(%w+)$") or "")] then
    fail("%s: %s must be %s", what, path, sort.noun)
  elseif not name or match(name, "^[^/]*") ~= folder then
    fail("%s: %s is outside %s; move it into that folder, and use it there", what, path, place)
  end
  ---@cast name string
  local asset, problem = native.declare_asset(name)
  if problem then
    fail("%s: %s", what, problem)
  elseif not asset and not native.purpose() then
    local why = "only these settings use it; write its whole name in quotes somewhere in the folder"
    fail("%s: %s is not part of this version, since %s", what, path, why)
  elseif not asset then
    local inside = match(name, "/(.*)")
    local advice = native.suggest(inside, native.asset_names(folder))
    local noun = sort == SHEET and "Aseprite sheet" or "file"
    fail("%s: there is no %s %s in %s%s", what, noun, inside, place, advice)
  end
  ---@cast asset table
  asset.file = name
  return asset
end

-- Sprites ---------------------------------------------------------------------------------------

---@param item Validator
---@return Validator
local function pair(item)
  return function(value, what)
    local copy = type(value) == "number" and { item(value, what), value } or list(item)(value, what)
    if #copy ~= 2 then
      fail("%s must be one number or two, as in { 1, 2 }", what)
    end
    return copy
  end
end

local clip_options =
  options { fps = range(0.01, 240, "above 0, up to 240"), loop = validators.boolean }

---@type Validator
local function clip(value, what)
  local named = {}
  for key, item in pairs(validators.table(value, what)) do
    named[key] = item
  end
  local frames = {}
  for index, frame in ipairs(value) do
    frames[index], named[index] = type(frame) == "number" and math.tointeger(frame) or nil, nil
    if not frames[index] then
      fail("%s lists its frames by number, from 1, as in { 2, 3, 4, fps = 10 }", what)
    end
  end
  local copy = clip_options(named, what)
  copy.frames = frames[1] and frames
  return copy
end

local sprite_options = options {
  file = validators.text,
  frame = pair(range(1, 8192, "a number of pixels")),
  clips = validators.named(clip, "clip"),
  anchor = pair(range(-10, 10, "a share of the frame, such as 0.5")),
  smooth = validators.boolean,
  transparent = validators.text,
}

--- The order in which one of Aseprite's tags shows its frames.
---@param tag table
---@return integer[]
local function frames_of_tag(tag)
  local direction, frames = tostring(tag.direction), {}
  for frame = tag.from + 1, tag.to + 1 do
    table.insert(frames, match(direction, "reverse") and 1 or #frames + 1, frame)
  end
  for index = match(direction, "pingpong") and #frames - 1 or 0, 2, -1 do
    frames[#frames + 1] = frames[index]
  end
  return frames
end

--- Finds the image and its frames. It runs while the folder that names the file is the caller.
---@param path string
---@param what string
---@return { image: table, sheet: table? }
local function open_picture(path, what)
  if not match(string.lower(path), "%.json$") then
    return { image = open(path, IMAGE, what) }
  end
  local sheet = open(path, SHEET, what)
  return { image = open(sheet.image, IMAGE, what, sheet.file), sheet = sheet }
end

---@param sprite table
---@param what string
---@return table
local function describe_sprite(sprite, what)
  local image, sheet = sprite.picture.image, sprite.picture.sheet
  local frame = sheet and sheet.frame or sprite.frame or { image.width, image.height }
  local columns, rows = (image.width + 0.5) // frame[1], (image.height + 0.5) // frame[2]
  local count = sheet and #sheet.frames or math.floor(columns * rows)
  if count == 0 then
    fail("%s: a frame is larger than the image, which is %g by %g", what, image.width, image.height)
  end

  local wanted, clips = {}, {}
  for _, tag in ipairs(sheet and sheet.tags or {}) do
    wanted[tag.name] = { frames = frames_of_tag(tag), loop = tag.loop }
  end
  for name, given in pairs(sprite.clips or {}) do
    wanted[name] = wanted[name] or {}
    validators.merge(wanted[name], given)
  end
  for name, given in pairs(wanted) do
    if not given.frames then
      fail('%s: clip "%s" has no frames; list them, as in { 1, 2, 3 }', what, name)
    end
    clips[name] = { frames = given.frames, seconds = {}, loop = given.loop ~= false }
    for index, number in ipairs(given.frames) do
      if number < 1 or number > count then
        fail('%s: clip "%s" has frame %d, but the frames are 1 to %d', what, name, number, count)
      end
      local own = not given.fps and sheet and sheet.seconds[number]
      clips[name].seconds[index] = own or (1 / (given.fps or USUAL_FPS))
    end
  end
  return {
    image = image.id,
    size = { image.width, image.height },
    frame = frame,
    frames = sheet and sheet.frames,
    clips = next(clips) and clips,
    anchor = sprite.anchor,
    smooth = sprite.smooth,
    transparent = sprite.transparent,
  }
end

---@param draft Draft
---@param group "sprites"|"sounds"
---@param name string
---@param site string
---@return table
local function declared(draft, group, name, site)
  draft.assets = draft.assets or { sprites = {}, sounds = {} }
  local item = draft.assets[group][name] or {}
  draft.assets[group][name], draft.sites[item] = item, site
  return item
end

---@param draft Draft
---@param name any
---@param given any
---@param site string
function assets.sprite(draft, name, given, site)
  local what = format('sprite "%s"', validators.name(name, "a sprite's name"))
  given = sprite_options(given or {}, what)
  local sprite = declared(draft, "sprites", name, site)
  validators.merge(sprite, given)
  if given.file then
    sprite.picture = open_picture(given.file, what)
  elseif not sprite.file then
    fail('%s needs a file, as in { file = "%s.png" }', what, name)
  end
  if given.frame and sprite.picture.sheet then
    fail("%s: %s says where the frames are, so leave frame out", what, sprite.file)
  end
  sprite.files, sprite.described = { sprite.picture.image }, describe_sprite(sprite, what)
end

-- Sounds ----------------------------------------------------------------------------------------

local SEMITONES = { C = 0, D = 2, E = 4, F = 5, G = 7, A = 9, B = 11, ["#"] = 1, b = -1, [""] = 0 }

--- From "A4 - . C#5" to MIDI's numbers, with -1 to hold a note on and 0 for a rest.
---@type Validator
local function notes(value, what)
  local steps = {}
  for word in string.gmatch(validators.text(value, what), "[^%s|]+") do
    local letter, sign, octave = match(word, "^([A-G])([#b]?)([0-8])$")
    if not letter and word ~= "-" and word ~= "." then
      fail('%s has "%s"; write notes as in "C4 F#4 Bb4", with - to hold and . to rest', what, word)
    end
    steps[#steps + 1] = letter and 12 * (tonumber(octave) + 1) + SEMITONES[letter] + SEMITONES[sign]
      or word == "-" and -1
      or 0
  end
  return steps
end

local hertz = pair(range(10, 20000, "from 10 to 20000"))
local loudness = range(0, 4, "from 0 to 4")
local duration = range(0, MOST_SYNTH_SECONDS, "from 0 to 120 seconds")

local voice_options = options {
  wave = validators.choice "sine square sawtooth triangle noise",
  hz = hertz,
  notes = notes,
  seconds = range(0.005, MOST_SYNTH_SECONDS, "from 0.005 to 120"),
  delay = duration,
  attack = duration,
  sustain = range(0, 1, "from 0 to 1"),
  lowpass = hertz,
  volume = loudness,
}

---@type Validator
local function voice(value, what)
  local copy = voice_options(value, what)
  copy.seconds = copy.seconds or USUAL_SECONDS
  if copy.notes and (copy.hz or not copy.notes[1]) then
    fail("%s needs either hz, or at least one note in notes", what)
  elseif (copy.delay or 0) + copy.seconds * #(copy.notes or { 0 }) > MOST_SYNTH_SECONDS then
    fail("%s lasts more than %d seconds; use a file for that", what, MOST_SYNTH_SECONDS)
  end
  return copy
end

local sound_options = options {
  file = validators.text,
  files = list(validators.text),
  synth = function(value, what)
    return validators.table(value, what)[1] and list(voice)(value, what) or { voice(value, what) }
  end,
  volume = loudness,
  pitch = pair(range(0.1, 10, "from 0.1 to 10")),
  range = range(1e-3, 1e9, "a distance above 0"),
}

---@param draft Draft
---@param name any
---@param given any
---@param site string
function assets.sound(draft, name, given, site)
  local what = format('sound "%s"', validators.name(name, "a sound's name"))
  given = sound_options(given or {}, what)
  local sound, paths = declared(draft, "sounds", name, site), given.files or { given.file }
  if given.file and given.files or paths[1] and given.synth then
    fail("%s takes only one of file, files and synth", what)
  elseif not paths[1] and not given.synth and not sound.described then
    fail('%s needs a file or a synth, as in { file = "%s.ogg" }', what, name)
  end
  local described = sound.described or {}
  if paths[1] or given.synth then
    sound.files, described.files, described.synth = {}, paths[1] and {}, given.synth
    for index, path in ipairs(paths) do
      sound.files[index] = open(path, SOUND, what)
      described.files[index] = sound.files[index].id
    end
  end
  validators.merge(described, { volume = given.volume, pitch = given.pitch, range = given.range })
  sound.described = described
end

-- The schema ------------------------------------------------------------------------------------

---@param set table<string, any>
---@return string[]
local function sorted_keys(set)
  local keys = {}
  for key in pairs(set) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

--- `room:play` and `entity:animate` send packets like any other, which every client can read.
---@param draft Draft
---@param name string
---@param fields table<string, table>
---@param look table
local function add_packet(draft, name, fields, look)
  draft.packets[name] = { from = "server", reliable = false, fields = fields, look = look }
end

--- Once all files have run, and before the draft becomes the schema.
---@param draft Draft
function assets.describe(draft)
  local schema, bytes, clips = draft.mode, {}, {}
  for group, items in pairs(draft.assets) do
    for _, name in ipairs(sorted_keys(items)) do
      local described = items[name].described
      described.name, schema[group] = name, schema[group] or {}
      table.insert(schema[group], described)
      for _, file in ipairs(items[name].files) do
        bytes[file.id] = file.bytes
      end
      for clip_name in pairs(described.clips or {}) do
        clips[clip_name] = true
      end
    end
  end
  for _, id in ipairs(sorted_keys(bytes)) do
    schema.assets = schema.assets or {}
    table.insert(schema.assets, { name = id, bytes = bytes[id] })
  end

  if schema.sounds then
    add_packet(draft, "mt.play", {
      sound = { type = "string", one_of = sorted_keys(draft.assets.sounds) },
      at = { type = "vec3", optional = true },
      volume = { type = "float", optional = true },
      pitch = { type = "float", optional = true },
    }, { effect = "sound", sound = { by = "sound" }, volume = "volume", pitch = "pitch" })
  end
  if next(clips) then
    add_packet(draft, "mt.animate", {
      entity = { type = "entity" },
      clip = { type = "string", one_of = sorted_keys(clips) },
    }, { effect = "animate", clip = { by = "clip" } })
  end
end

return assets
