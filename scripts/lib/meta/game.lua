---@meta
-- luacheck: globals log
--- `game`, for editors. These files are never run; docs/script-api.md is the manual.

---@alias NumberType "u8"|"u16"|"u32"|"i8"|"i16"|"i32"|"float"|"angle"
---@alias FieldType NumberType|"bool"|"string"|"bytes"|"vec3"|"quat"|"entity"|"player"|"any"

---@alias Visibility
---| "all"
---| "owner" # only the player who owns it
---| "group" # the owner, and players with the same `group`
---| "none" # never sent
---| { range?: number, sight?: boolean }
---| fun(subject: any, viewer: Player): any

---@class FieldOptions
---@field type? FieldType
---@field fields? Fields makes it a record
---@field default? any
---@field min? number
---@field max? number of a string or a list, its length
---@field step? number numbers are sent as multiples of it
---@field optional? boolean it may be nil, and starts so
---@field list? boolean
---@field predicted? boolean its entity's Lua mover may write it
---@field one_of? any[]
---@field visible? Visibility
---@field was? string its name before a rename
---@field show? "hud"|"bar"|"score"|"countdown"|"banner"|"list"
---@field bind? string a key or a mouse button, for an input field
---@field source? "cursor"|"target"|"text"|"choice"|"charge" how the play page fills it
---@field label? string
---@field look? FieldLook|false

---@alias Fields table<string, FieldType|FieldOptions>

---@class ModeOptions
---@field title? string
---@field tick_rate? number 1 to 240; 30 by default
---@field snapshot_rate? number by default, the tick rate
---@field max_players? integer 16 by default
---@field join_fields? Fields what a player may send along when joining
---@field mods? string[] mods that always load
---@field profile? string whose profiles and storage it uses; by default, its own name's
---@field listed? boolean if false, only travel and the operator open or enter its rooms
---@field input? "tick"|"on_change"
---@field up? "y"|"z" with "y", a side-on game in x and y
---@field custom_rooms? "unsaved"|"saved"|"none" for a room whose creator changed a setting or added a mod
---@field look? ModeLook

---@class SettingOptions
---@field default? number|string|boolean
---@field min? number
---@field max? number
---@field whole? boolean it takes whole numbers only, as a count does
---@field one_of? (number|string)[]
---@field doc? string
---@field locked? boolean only the operator may set it

---@class PacketOptions
---@field was? string its name before a rename, which clients that have shipped may go on using
---@field from? "client"|"server" "client" by default
---@field fields? Fields
---@field reliable? boolean true by default
---@field rate? number how many one player may send a second
---@field screen? string|string[] it is refused unless one of these screens is open
---@field bind? string a key or a mouse button that sends it
---@field label? string the text of a button that sends it
---@field look? ControlLook|EffectLook|EffectLook[]|false a client's packet has a control, a server's has effects

---@class EntityOptions
---@field was? string its name before a rename
---@field shape? "sphere"|"capsule"|"box"
---@field radius? number 0.5 by default
---@field height? number of a capsule
---@field size? Point|number of a box
---@field body? "solid"|"trigger"|"none"
---@field mover? "walk"|"fly"|"seek"|"ballistic"|"physics"|"client"|"none"|string built in, or from game.mover
---@field speed? number
---@field gravity? number
---@field blocks? boolean movers slide along it, and it carries those who stand on it
---@field mass? number bodies with a mass push each other apart
---@field bounce? number from 0 to 1
---@field drag? number how quickly a push fades, or a `physics` body slows
---@field layer? string the kind's name by default
---@field hits? string|string[] the layers that it meets, and "map"; all by default
---@field predict? boolean clients run it forward with their own avatar
---@field navigate? boolean a `seek` mover goes round walls and blockers, and keeps clear of its kind
---@field lifetime? number seconds
---@field fields? Fields
---@field visible? Visibility
---@field sync? "tick"|"on_change"
---@field look? KindLook|false

---@class Box
---@field min Point
---@field max Point

---@class BoxWall: Box
---@field one_way? boolean it stops only what comes from above

---@class PolygonWall
---@field points Point[] in order round its edge
---@field bottom? number
---@field top? number
---@field one_way? boolean it stops only what comes from above
---@field name? string for errors

---@class Heights
---@field origin Point of the first value
---@field cell number the distance between values
---@field columns integer
---@field rows integer
---@field values number[] row by row

---@class MapOptions
---@field name? string for room:set_map
---@field bounds? Box
---@field walls? (Box|BoxWall|PolygonWall)[]
---@field heights? Heights
---@field look? MapLook

---@class HandlerOptions
---@field id? string lets a mod replace or remove it
---@field order? number lower runs first; 0 by default
---@field catch_up? boolean when a reload adds it, it also runs for what is already there

---@class Applicant
---@field id integer
---@field name string
---@field data table<string, any> the mode's join_fields
---@field profile table
---@field from? Origin

--- Where a traveller came from.
---@class Origin
---@field room string
---@field mode string
---@field index integer their place in the list that room:travel was given
---@field count integer how many have set out

---@class Rules
---@field admit? fun(applicant: Applicant): boolean, string? may this person join, and if not, why?
---@field [string] any

--- Declares what a mode is, while its files load.
---@class Game
---@field rules Rules functions that each give one answer; a mod replaces or wraps them
game = {}

--- Makes this folder a mode, and states its facts.
---@param options ModeOptions
function game.mode(options) end

--- Loads another mode, for the rest of this one to change.
---@param name string
function game.extend(name) end

---@class ModOptions
---@field title? string
---@field about? string a sentence for the lobby
---@field version? string numbers with dots between, as "1.2"
---@field needs? string[] mods that load first, as "loot" or "loot >= 1.0"
---@field conflicts? string[] mods that can't be in the same room
---@field modes? string[] the only modes that it is for, with those that extend them

--- Makes this folder a mod, which loads after whichever mode a room pairs it with.
---@param options? ModOptions
function game.mod(options) end

--- Declares a mod's own tunables, and returns them, read-only. Others know one as "mod.name".
---@param settings table<string, number|string|boolean|SettingOptions>
---@return table<string, any>
function game.mod_settings(settings) end

--- For a library that keeps declarations of its own: lets `check` and `explain` see one.
---@param sort string such as "weapon"
---@param name string
---@param options? table what the library's caller gave
function game.declared(sort, name, options) end

--- Declares tunables, and returns all of the room's, read-only.
---@param settings table<string, number|string|boolean|SettingOptions>
---@return table<string, any>
function game.settings(settings) end

---@param name string
---@param options PacketOptions
function game.packet(name, options) end

--- Handles a client's packet, whose fields and rate have been checked.
---@param name string
---@param handler fun(player: Player, packet: table<string, any>)
---@param options? HandlerOptions
function game.on_packet(name, handler, options) end

--- Handles what any room, on any node, gives `room:publish` for that topic.
---@param topic string
---@param handler fun(data: any, from: string) `from` is the sender's `room.id`
---@param options? HandlerOptions
function game.on_topic(topic, handler, options) end

--- Adds fields to each tick's input.
---@param fields Fields
function game.input_fields(fields) end

--- Adds replicated fields to players.
---@param fields Fields
function game.player_fields(fields) end

--- Adds replicated fields to the room.
---@param fields Fields
function game.room_fields(fields) end

--- Declares a kind of entity.
---@param kind string
---@param options EntityOptions
function game.entity(kind, options) end

--- Declares a mover in Lua, which a kind may then name. Players are sent its module.
---@param name string
---@param options? MoverOptions
function game.mover(name, options) end

--- Declares a map. A room starts on the first.
---@param name string
---@param options MapOptions
function game.map(name, options) end

---@class SpriteOptions
---@field file? string a PNG, WebP or SVG image, or the JSON that Aseprite exports
---@field frame? number|number[] the width and height of a frame, in pixels; by default, the image's
---@field clips? table<string, { [integer]: integer, fps?: number, loop?: boolean }> frames, from 1
---@field anchor? number[] the point of a frame that lies at the entity; { 0.5, 0.5 } is its middle
---@field smooth? boolean false keeps pixels sharp
---@field transparent? string a colour that isn't drawn

--- Declares an image, or a sheet of frames, which hints may then name. See docs/assets.md.
---@param name string
---@param options SpriteOptions
function game.sprite(name, options) end

---@class Voice
---@field wave? "sine"|"square"|"sawtooth"|"triangle"|"noise"
---@field hz? number|number[] a pitch, or a slide from one to another
---@field notes? string such as "C4 E4 - . G#4"; - holds a note, and . is a rest
---@field seconds? number how long it lasts, or each step of its notes
---@field delay? number seconds before it starts
---@field attack? number seconds to reach its volume
---@field sustain? number the share of its length, from 0 to 1, before it starts to fade
---@field lowpass? number|number[] muffles what is above this many hertz
---@field volume? number

---@class SoundOptions
---@field file? string Ogg, WAV or MP3
---@field files? string[] one is picked each time
---@field synth? Voice|Voice[] in place of a file
---@field volume? number
---@field pitch? number|number[] a factor, or a range from which one is picked each time
---@field range? number how far it carries

--- Declares a sound or a piece of music. See docs/assets.md.
---@param name string
---@param options SoundOptions
function game.sound(name, options) end

--- Handles an event: one of the core's, or a script's own, which has a dot in its name.
---@param event string
---@param handler function
---@param options? HandlerOptions
---@overload fun(event: "start"|"stop"|"map"|"reload", handler: fun(), options?: HandlerOptions)
---@overload fun(event: "join", handler: fun(player: Player, data: table, from: Origin?), options?: HandlerOptions)
---@overload fun(event: "travel_failed", handler: fun(players: Player[], why: string), options?: HandlerOptions)
---@overload fun(event: "leave", handler: fun(player: Player, reason: string), options?: HandlerOptions)
---@overload fun(event: "disconnect"|"reconnect", handler: fun(player: Player), options?: HandlerOptions)
---@overload fun(event: "input", handler: fun(player: Player, input: Input), options?: HandlerOptions)
---@overload fun(event: "tick", handler: fun(dt: number), options?: HandlerOptions)
---@overload fun(event: "spawn"|"destroy", handler: fun(entity: Entity), options?: HandlerOptions)
---@overload fun(event: "hit", handler: fun(projectile: Entity, target: Entity?, at: Point), options?: HandlerOptions)
---@overload fun(event: "touch"|"untouch", handler: fun(a: Entity, b: Entity), options?: HandlerOptions)
function game.on(event, handler, options) end

--- Runs a handler whenever the room's time passes a multiple of `seconds`.
---@param seconds number
---@param handler fun()
---@param options? HandlerOptions
function game.every(seconds, handler, options) end

---@class TaskOptions
---@field restart? boolean start over, rather than refuse an edit that removes the wait it is at

--- Declares a function that can wait. Write it in the call itself, and start it with `room:run`.
---@param name string
---@param body fun(...: any): ...: any
---@param options? TaskOptions
function game.task(name, body, options) end

--- In a task's own body: waits that long, or one tick.
---@param seconds? number
---@param label? string in quotes; an edit finds the wait again by it
function wait(seconds, label) end

---@class WaitOptions
---@field match? any a table of members of the event's first argument, or that player or entity
---@field timeout? number seconds
---@field label? string

--- In a task's own body: waits for an event.
---@param event string
---@param options? WaitOptions
---@return any ... its arguments, or true if it has none; nil after the timeout
function wait_for(event, options) end

--- In a task's own body: runs another task to its end.
---@param task string
---@param ... any
---@return any ... what it returns
function wait_task(task, ...) end

--- Removes the handler with that id.
---@param id string
function game.off(id) end

--- The function of the handler with that id, if there is one.
---@param id string
---@return function?
function game.handler(id) end

--- A map, tileset, template or project of Tiled's, as a new table in the shape of Tiled's JSON.
---@param file string its path from the folder of the mode or mod that calls
---@return table? content
---@return string? problem
function game.read(file) end

--- The paths of all that `game.read` can read in that folder, in order.
---@return string[]
function game.files() end

--- The tiles of a layer that Tiled has exported in Base64, as four bytes for each cell.
---@param text string
---@param compression ""|"zlib"|"gzip"|"zstd"
---@param cells integer
---@return string? tiles
---@return string? problem
function game.decode_tiles(text, compression, cells) end

--- Runs the handlers of a script's own event, now. Call it from a handler.
---@param event string
---@param ... any
function game.emit(event, ...) end

--- Calls the function that a file returns, once for all the rooms of a version. Each gets a copy of
--- the results. Those and the arguments must be plain data, and the file sees nothing else.
---@param module string as `require` takes it
---@param ... any
---@return any ...
function game.build(module, ...) end

--- Lets state point to a table, or into it. After a reload, state sees the new one.
---@generic T: table
---@param name string
---@param value T
---@return T
function game.define(name, value) end

--- Says how a stored leaderboard is ranked. With `"low"`, less is better.
---@param name string
---@param options? { order?: "high"|"low" }
function game.board(name, options) end

--- Runs once in each room that began before it was written.
---@param name string
---@param migration fun(old: fun(object: Room|Player|Entity): table<string, any>)
function game.migrate(name, migration) end

--- Runs once on each profile that is older than it. It changes the profile, or returns a new one.
---@param name string
---@param migration fun(profile: table): table?
function game.migrate_profile(name, migration) end

---@class ScreenOptions
---@field bind? string a key that opens and closes it
---@field label? string the text of a button that does
---@field icon? string on that button
---@field modal? boolean it lies over the game, and takes the player's keys
---@field place? "center"|"left"|"right"|"top"|"bottom"
---@field closable? boolean false lets only scripts close it
---@field always? boolean it is open for everyone

--- Declares a screen. Its function gives the widgets of lib.ui for one player, and may only look.
---@param name string
---@param options ScreenOptions
---@param build? fun(player: Player, data: any): Widget|false|nil
---@overload fun(name: string, build: fun(player: Player, data: any): Widget|false|nil)
function game.screen(name, options, build) end

--- Changes each widget of that id: in place, or by returning another, or false to remove it.
---@param screen string
---@param id string
---@param change fun(widget: Widget, player: Player, data: any): Widget|false|nil
function game.change_screen(screen, id, change) end

--- Runs each tick for each bot, which plays through `player:act`.
---@param handler fun(player: Player)
---@param options? HandlerOptions
function game.bot(handler, options) end

--- Writes to the server's log.
---@class Log
log = {}

---@param ... any
function log.info(...) end

---@param ... any
function log.warn(...) end

---@param ... any
function log.error(...) end
