---@meta
-- luacheck: ignore 241
--- Movers in Lua, for editors. These files are never run; docs/movers.md is the manual.

---@class MoverOptions
---@field module? string the file that returns its step, named as for `require`; by default the mover's name
---@field turns? boolean the mover sets `yaw`, `pitch` and `roll`, and inputs don't

---@alias MoverStep fun(self: Mover, input: MoverInput, dt: number, settings: table<string, any>)

--- An entity, inside its mover. It also has its declared fields, and may write the `predicted` ones.
---@class Mover
---@field x number
---@field y number
---@field z number
---@field vx number
---@field vy number
---@field vz number
---@field yaw number written only with `turns = true`, as are `pitch` and `roll`
---@field pitch number
---@field roll number
---@field grounded boolean it stood on something as the step began, or after the last slide
---@field speed number read-only, as are the rest
---@field radius number
---@field gravity number
---@field id integer
---@field kind string
---@field [string] any
local Mover = {}

--- Moves by the velocity, and takes from that whatever a wall stops.
---@param dt? number seconds; by default the whole step
---@return Vec[] normals of what it met, in order
function Mover:slide(dt) end

--- Tests the map, from the entity's centre.
---@param dir { x?: number, y?: number, z?: number }
---@param range? number
---@return { distance: number, point: Vec, normal: Vec }?
function Mover:raycast(dir, range) end

--- Another body, as a mover sees it. Read-only.
---@class NearBody: Point
---@field id integer
---@field kind string
---@field vx number
---@field vy number
---@field vz number
---@field radius number
---@field push fun(self: NearBody, velocity: { x?: number, y?: number, z?: number })

--- The entities of a `predict` kind whose shapes come within `radius`, nearest first.
---@param kind string
---@param radius number
---@return NearBody[]
function Mover:near(kind, radius) end

--- Raises a script's event on the server, with the entity first. The owner's client reports it at once.
---@param event string with a dot in it
---@param ... any plain data
function Mover:emit(event, ...) end

--- One tick's controls. It also has the mode's input fields.
---@class MoverInput
---@field move_x number
---@field move_y number
---@field move_z number
---@field yaw number
---@field pitch number
---@field roll number
---@field [string] any
local MoverInput = {}

--- Did this `bool` field become true in this very input?
---@param field string
---@return boolean
function MoverInput:pressed(field) end
