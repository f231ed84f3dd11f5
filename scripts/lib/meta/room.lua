---@meta
-- luacheck: ignore Entity Player
--- `room`, players and entities, for editors.

--- Anything with x, y and perhaps z: a plain table, an entity, a ray's hit.
---@class Point
---@field x number
---@field y number
---@field z? number

---@class Entity: Point
---@field id integer never used again
---@field kind string
---@field valid boolean false once it is gone; then only `id` and `kind` may be read
---@field owner? Player
---@field parent? Entity it keeps its offset from this one
---@field target? Entity|Point where a `seek` mover goes
---@field x number
---@field y number
---@field z number up
---@field vx number
---@field vy number
---@field vz number
---@field yaw number radians, counter-clockwise from +x
---@field pitch number
---@field roll number
---@field speed number assign nil to follow the kind's again
---@field radius number likewise
---@field gravity number likewise
---@field ignore? Entity|Entity[] up to 4 that it never meets
---@field state table the script's own; kept across reloads, and never sent
---@field [string] any its kind's declared fields
local Entity = {}

--- Plays a clip of its sprite once, for those who see it.
---@param clip string
function Entity:animate(clip) end

--- Fires `destroy`, and then removes it.
function Entity:destroy() end

--- Moves it with a jump that clients don't smooth over.
---@param point Point
function Entity:teleport(point) end

--- A knock-back that any mover obeys and walls stop.
---@param velocity { x?: number, y?: number, z?: number }
function Entity:push(velocity) end

--- As `room:run`. The task ends when the entity is destroyed.
---@param task string
---@param ... any
---@return integer id
function Entity:run(task, ...) end

--- The input that was last applied. Read-only.
---@class Input
---@field move_x number
---@field move_y number
---@field move_z number
---@field yaw number
---@field pitch number
---@field roll number
---@field x? number where the client says it is, under a `client` mover
---@field y? number
---@field z? number
---@field view_tick? number the tick on the player's screen
---@field seq integer
---@field [string] any the mode's input_fields

---@class Player
---@field id integer a person's is the same in every room
---@field name string
---@field valid boolean false once they have left; then only `id` and `name` may be read
---@field connected boolean false while their seat is held
---@field is_bot boolean
---@field travelling boolean from a room:travel until they leave, or it fails
---@field avatar? Entity what their input drives
---@field camera? Entity|Point where they watch from, if not their avatar
---@field group? string|integer players of one group share what they see
---@field input Input
---@field state table the script's own; kept across reloads, and never sent
---@field profile table plain data that is stored between matches
---@field [string] any the mode's player_fields
local Player = {}

---@param packet string
---@param fields? table
function Player:send(packet, fields) end

--- Plays a sound to this player alone.
---@param sound string
---@param options? { at?: Point|Entity, volume?: number, pitch?: number }
function Player:play(sound, options) end

--- Makes them leave by the end of the tick.
---@param reason? string
function Player:kick(reason) end

--- As `room:run`. The task ends when the player leaves.
---@param task string
---@param ... any
---@return integer id
function Player:run(task, ...) end

--- Sends a packet as their client would. "input" sets their input, which then holds.
---@param packet string
---@param fields? table
---@return boolean accepted false if it is past the packet's rate
function Player:act(packet, fields) end

--- The entities that they are sent, in id order.
---@return Entity[]
function Player:view() end

--- Whether they are sent that entity; or that declared field of an entity, a player or the room.
---@param subject? Entity|Player|Room
---@param field? string
---@return boolean
function Player:sees(subject, field) end

--- Only in tests: the fields of each such packet that they have been sent, oldest first.
---@param packet string
---@return table<string, any>[]
function Player:received(packet) end

--- Opens a screen for them, or gives an open one other data.
---@param screen string
---@param data? any for the screen's function; it is saved, like `state`
function Player:open(screen, data) end

---@param screen string
function Player:close(screen) end

---@param screen string
---@return boolean
function Player:is_open(screen) end

--- Only in tests: the screen as they would be sent it now, or nil if it isn't showing.
---@param screen string
---@return Widget
function Player:screen(screen) end

--- Only in tests: presses a button. Its packet is handled in the next tick.
---@param screen string
---@param button string its id or its text
---@param within? string the id, text or title of a widget around it, or a text beside it
---@return boolean accepted false if it is past the packet's rate
function Player:click(screen, button, within) end

--- Only in tests: sets a slider, a text box or a toggle.
---@param screen string
---@param input string its id or its text
---@param value number|string|boolean
---@return boolean accepted
function Player:enter(screen, input, value) end

---@class RayHit: Point
---@field entity? Entity nil for the map
---@field z number
---@field distance number
---@field normal Point

---@class RaycastOptions
---@field from Point
---@field dir Point of any length
---@field range? number
---@field kind? string|string[]
---@field ignore? Entity|Entity[]
---@field filter? fun(entity: Entity): any
---@field layer? string|string[]
---@field entities? boolean false tests only the map
---@field as_seen_by? Player tests entities where that player saw them

---@class QueryOptions
---@field center? Point
---@field radius? number
---@field box? Box|Point two corners, or a size around `center`
---@field layer? string|string[]
---@field kind? string|string[]
---@field ignore? Entity|Entity[]
---@field filter? fun(entity: Entity): any

--- The live match. It exists only inside handlers.
---@class Room
---@field id string
---@field tick integer
---@field time number seconds since it began
---@field dt number seconds in a tick
---@field date integer seconds since 1970, as recorded
---@field map? string the name of its map
---@field joinable boolean whether joining and travel by mode may pick it
---@field tags Tags what joins, lists and travel find it by
---@field state table the script's own; kept across reloads, and never sent
---@field [string] any the mode's room_fields
room = {}

--- In id order.
---@return Player[]
function room:players() end

---@param id integer
---@return Player?
function room:player(id) end

--- In id order.
---@param kind? string|string[]
---@return Entity[]
function room:entities(kind) end

---@param id integer
---@return Entity?
function room:entity(id) end

---@param kind string
---@param values? table built-in and declared fields
---@return Entity
function room:spawn(kind, values) end

--- With `about`, only those who see that entity get it.
---@param packet string
---@param fields? table
---@param options? { except?: Player|Player[], about?: Entity }
function room:broadcast(packet, fields, options) end

--- Plays a sound to everyone. One that is at an entity reaches only those who see it.
---@param sound string
---@param options? { at?: Point|Entity, volume?: number, pitch?: number, except?: Player|Player[] }
function room:play(sound, options) end

--- Emits a script's own event later. Its arguments are state, so they can't be functions.
---@param seconds number
---@param event string
---@param ... any
---@return integer timer
function room:after(seconds, event, ...) end

--- Runs a `game.task` at once, as far as its first wait. Its arguments are state.
---@param task string
---@param ... any
---@return integer id
function room:run(task, ...) end

---@param timer? integer a timer, or a task's id
---@return boolean was_pending
function room:cancel(timer) end

--- The nearest solid entity or part of the map along a ray.
---@param options RaycastOptions
---@return RayHit?
function room:raycast(options) end

--- The entities that overlap a sphere or a box, nearest first.
---@param options QueryOptions
---@return Entity[]
function room:query(options) end

---@param map string|MapOptions
function room:set_map(map) end

--- The way round walls and standing blockers, for a body of that radius (0.5 unless given).
--- With `nearest`, a goal that is walled off gives the way to the nearest place instead of nil.
---@param from Point
---@param to Point
---@param options? { radius?: number, nearest?: boolean }
---@return Vec[]? points each turn, and then the end
function room:path(from, to, options) end

--- Of the ground; 0 where the map has none.
---@param x number
---@param y number
---@return number
function room:height(x, y) end

---@param name? string
---@return Player? bot nil if the room is full
function room:add_bot(name) end

---@alias Tags table<string, string|number|boolean>

---@class TravelOptions
---@field room? string that room; with `mode` too, that is tried next
---@field mode? string the fullest room of it that takes them all, or a new one
---@field tags? Tags that the room must have
---@field ["private"]? boolean a new room that only travel enters
---@field settings? table<string, any> of a new room
---@field mods? string[] of a new room
---@field data? table plain data, for `join`

--- Reserves seats for all or none, and then moves each; or else `travel_failed` fires.
---@param players Player|Player[]
---@param options TravelOptions
function room:travel(players, options) end

--- Names this moment on the timeline of the match's recordings.
---@param text string up to 200 bytes
function room:mark(text) end

--- Ends the match when this tick does, or once its travellers have left.
---@param reason? string
function room:close(reason) end

--- Enters a person's score on a stored leaderboard.
---@param board string
---@param player Player
---@param score number
---@param keep? "best"|"sum"|"last"
function room:submit(board, player, score, keep) end

--- Asks for a board's top rows. They come later, as `event(rows, board)`.
---@param board string
---@param event string
---@param count? integer 10 by default, and 100 at most
---@param around? Player gives the rows nearest theirs, in place of the top
function room:leaderboard(board, event, count, around) end
