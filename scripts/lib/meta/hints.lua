---@meta
--- Hints, for editors. docs/hints.md is the manual. `false` switches off one that was given earlier.

--- Follows a path. Its other keys are cases, as in `{ by = "team", red = "#f55" }`.
---@class HintByPath
---@field by? string the path; a later declaration may give only cases
---@field scale? HintNumber
---@field offset? HintNumber
---@field values? table a list to pick from by position, or a table of cases
---@field default? any
---@field [any] any

---@class HintByCondition
---@field when? HintCondition
---@field value? any while that holds
---@field default? any otherwise

---@alias HintValue HintByPath|HintByCondition|false
---@alias HintNumber number|string|HintValue a string is a path
---@alias HintText string|number|HintValue it may hold paths in braces
---@alias HintName string|HintValue
---@alias HintColor string|number|true|HintValue a CSS colour; anything else picks one from a palette
---@alias HintCondition string|boolean such as "me.alive and room.phase == playing"
---@alias HintPath string|false such as "owner.name"

---@alias HintShape "circle"|"square"|"triangle"|"diamond"|"hexagon"|"star"|"cross"|"ship"|"dart"|"wing"
---| "house"|"flag"|"gem"|"runner"|"tree"|"dot"|"bolt"|"ring"|"area"|"none"
---@alias HintEffect "line"|"burst"|"ring"|"float"|"flash"|"log"|"toast"|"banner"|"sound"|"particles"|"sprite"|"animate"

---@class ParticleLook
---@field color? HintColor
---@field seconds? HintNumber how long it lasts
---@field when? HintCondition
---@field size? HintNumber a particle's radius
---@field speed? HintNumber the highest that a particle has
---@field gravity? HintNumber pulls particles down the screen
---@field angle? HintNumber the particles' direction
---@field spread? HintNumber the width of their fan, in radians
---@field glow? HintNumber with 1, particles are soft lights
---@field sprite? HintName
---@field clip? HintName

---@class StreamLook: ParticleLook
---@field rate? HintNumber particles a second; 20 by default

---@class EffectLook: ParticleLook
---@field effect? HintEffect|string
---@field at? HintPath to a point; by default, the packet's first
---@field from? HintPath to a line's start
---@field to? HintPath to its end
---@field width? HintNumber of a line, in pixels
---@field radius? HintNumber
---@field count? HintNumber of particles; 12 by default
---@field text? HintText
---@field sub? HintText a banner's second line
---@field shake? HintNumber from 0 to 1
---@field sound? HintName
---@field volume? HintNumber
---@field pitch? HintNumber

---@class RingLook
---@field radius? HintNumber
---@field color? HintColor
---@field when? HintCondition

---@class FigureLook
---@field shape? HintShape|string|number[][]|HintValue a name, or corners in radii with +x forward
---@field color? HintColor by default, its owner's
---@field outline? HintColor
---@field radius? HintNumber if it is drawn at another size than its body's
---@field scale? HintNumber
---@field opacity? HintNumber from 0 to 1
---@field glow? HintNumber from 0 to 1
---@field material? "matte"|"metal"|"glow"|HintValue
---@field icon? HintText a character or an emoji
---@field label? HintText written above it; a path needs no braces
---@field barrel? HintNumber the length of a gun, in radii
---@field turn? boolean whether it turns with its yaw
---@field spin? HintNumber radians a second
---@field trail? HintNumber seconds
---@field ring? RingLook|false a circle around it
---@field outside? HintColor covers all that is beyond a `ring` or an `area`
---@field layer? HintNumber a higher one is drawn over a lower
---@field when? HintCondition it is drawn only while this holds
---@field minimap? boolean
---@field sprite? HintName drawn in place of the shape
---@field clip? HintName "idle" by default
---@field tint? HintColor multiplies the sprite; true takes `color`
---@field flip? HintCondition mirrors the sprite
---@field particles? StreamLook|StreamLook[]|false

---@class KindLook: FigureLook
---@field sound? HintName played over and over
---@field emits? table<string, EffectLook|EffectLook[]>|false by the events of your own avatar's mover

---@class AreaLook: FigureLook
---@field at? HintPath from the room to a point
---@field x? HintNumber
---@field y? HintNumber

---@class FogLook
---@field range? HintNumber
---@field sight? boolean walls cast shadows
---@field color? HintColor

---@class ScoreboardLook
---@field sort? string|false the field to rank by
---@field order? "high"|"low" which leads
---@field when? HintCondition the full board opens by itself

---@class BannerLook
---@field text? HintText
---@field sub? HintText
---@field when? HintCondition
---@field color? HintColor

---@class HudLook
---@field label? HintText
---@field text? HintText
---@field when? HintCondition
---@field color? HintColor

---@class LeaderboardLook
---@field board string
---@field label? string

---@class ModeLook
---@field about? string|false one line for the lobby
---@field help? HintText|HintText[] lines for the help panel
---@field icon? string|false for the lobby
---@field color? HintColor for the lobby
---@field player_color? HintColor its paths start at that player
---@field move? "keys"|"cursor"|"none"
---@field aim? boolean with false, a walker faces the way that it goes
---@field span? HintNumber units across the shorter side of the screen
---@field fog? FogLook|false
---@field allies? HintPath players with the same value there are allies
---@field minimap? boolean
---@field scoreboard? ScoreboardLook|false
---@field banners? BannerLook|BannerLook[]|false the first that holds is shown
---@field hud? HudLook|HudLook[]|false more items for the top of the screen
---@field areas? AreaLook|AreaLook[]|false drawn on the ground
---@field leaderboards? LeaderboardLook|LeaderboardLook[]|false
---@field music? HintName
---@field theme? Theme|false of screens, as `ui.theme` sets it
---@field custom? string|string[] words that `moontick check` lets pass

---@class BandLook
---@field height? number
---@field color? string

---@class WaterLook
---@field height? number
---@field color? string

---@class MapLook
---@field ground? string|false
---@field wall? string|false with false, walls aren't drawn
---@field outside? string|false past the bounds
---@field grid? number|false the distance between lines
---@field stars? boolean in place of the floor
---@field bands? BandLook|BandLook[]|false colours for hills, lowest first
---@field water? WaterLook|false a sea of all that is lower
---@field scenery? table lib.tiled writes it

---@class ArcLook
---@field speed? HintNumber
---@field pitch? HintNumber
---@field gravity? HintNumber
---@field height? HintNumber

---@class ControlLook
---@field when? HintCondition the page sends the packet only while this holds
---@field hold? boolean it is repeated while its key is held
---@field icon? HintText
---@field sub? HintText a second line on its button
---@field order? number its button's place
---@field preview? FigureLook|false drawn at the cursor
---@field arc? ArcLook|false the flight of a shell from the avatar

---@class CardLook
---@field text? HintText
---@field sub? HintText
---@field icon? HintText
---@field color? HintColor
---@field when? HintCondition otherwise it is dimmed, and can't be chosen

---@class FieldLook
---@field when? HintCondition
---@field order? number its place among its neighbours
---@field color? HintColor
---@field icon? HintText
---@field text? HintText in place of the bare value
---@field max? HintNumber at which a bar is full
---@field overhead? boolean|"hurt" whether a bar is drawn over its entity
---@field seconds? HintNumber that a `charge` takes
---@field options? HintPath to the list that a `choice` is made from
---@field item? CardLook|false each card or option
---@field send? HintPath from the chosen item to what is sent
---@field keys? string|integer|(string|integer)[]|false for the options
