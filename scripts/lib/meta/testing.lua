---@meta
-- luacheck: globals test expect, ignore Match Expectation
--- What a `*_test.lua` file has beside `game` and `room`, for editors. See docs/tools.md.

--- Stands in for the server and the clients of one room.
---@class Match
---@field room Room
---@field mode string
local Match = {}

--- If the room refuses, this gives nil, the message and its code.
---@param name? string someone who left under this name comes back, with their profile
---@param data? table the mode's join_fields
---@param profile? table
---@return Player player
---@return string? message
---@return string? code
function Match:join(name, data, profile) end

---@param player Player
---@param reason? string
function Match:leave(player, reason) end

---@param player Player
function Match:disconnect(player) end

---@param player Player
function Match:reconnect(player) end

--- That person where they are now, and that room's match; nil if they are in none.
---@param who Player|string
---@return Player player
---@return Match match
function Match:follow(who) end

--- Opens another room, on the same clock.
---@param mode string
---@param options? { settings: table<string, any>?, mods: string[]? }
---@return Match
function Match:open(mode, options) end

--- The open rooms, oldest first.
---@param mode? string
---@return Match[]
function Match:rooms(mode) end

--- Settings for the rooms of that mode that open from now on.
---@param mode string
---@param settings table<string, any>
function Match:configure(mode, settings) end

--- This room's copy of a module that its mode has loaded.
---@param name string
---@return any
function Match:require(name) end

--- Plays that long in every room, rounded up to whole ticks; by default, one tick.
---@param seconds? number
function Match:advance(seconds) end

--- Players and entities that the test holds stay good; fetch plain tables again.
function Match:reload() end

--- The lines that scripts have logged.
---@return string[]
function Match:log() end

---@param board string
---@return { rank: integer, player: integer, name: string, score: number }[]
function Match:leaderboard(board) end

--- Reads the room's storage, at once.
---@param key string
---@return any value, integer version
function Match:read(key) end

--- Writes to it, as another room would.
---@param key string
---@param value any
---@return integer version
function Match:write(key, value) end

--- Publishes, as a room called "elsewhere".
---@param topic string
---@param data any
function Match:publish(topic, data) end

---@param topic string
---@return any[] data of each message so far
function Match:published(topic) end

---@alias StubReply { status: integer?, headers: table<string, string>?, body: string?, json: any }

--- Answers the fetches of URLs that begin so. A function that returns nothing lets one time out.
---@param prefix string
---@param reply StubReply|fun(request: FetchRequest): StubReply?, string?
function Match:on_fetch(prefix, reply) end

---@return FetchRequest[]
function Match:fetched() end

---@class Expectation
---@field never Expectation the opposite
local Expectation = {}

--- Compares tables by what they hold.
---@param value any
function Expectation:to_equal(value) end

--- The very same value.
---@param value any
function Expectation:to_be(value) end

---@param value number
---@param tolerance? number a millionth by default
function Expectation:to_be_near(value, tolerance) end

---@param bound number
function Expectation:to_be_above(bound) end

---@param bound number
function Expectation:to_be_below(bound) end

---@param length integer
function Expectation:to_have_length(length) end

--- An item of a table, or a part of a string.
---@param part any
function Expectation:to_contain(part) end

--- Calls the value, which must raise an error.
---@param part? string of the message
function Expectation:to_fail(part) end

---@class TestOptions
---@field settings? table<string, any>
---@field mods? string[]
---@field seed? integer
---@field mode? string in a mod's test, the mode to pair it with
---@field reloads? boolean false skips the run with a reload before every tick

--- Declares a test, which gets a room of its own.
---@param name string
---@param body fun(match: Match)
---@overload fun(name: string, options: TestOptions, body: fun(match: Match))
function test(name, body) end

---@param value any
---@return Expectation
function expect(value) end
