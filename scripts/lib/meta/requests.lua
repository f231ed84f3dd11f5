---@meta
--- What a room asks of the world outside it; see docs/requests.md.

--- Reads shared storage. The answer is `value, version, key`, or `nil, reason, key`.
---@param key string
---@param event? string is emitted with the answer
---@return string ticket for `wait_for`, if there is no event
function room:read(key, event) end

--- Writes it; nil deletes. The answer is `true, version, key`, or `nil, reason, key` if it did not
--- happen. With a `version`, it happens only if the key still has that one.
---@param key string
---@param value any
---@param options? { version: integer? }
---@param event? string
---@return string ticket
---@overload fun(self: Room, key: string, value: any, event: string)
function room:write(key, value, options, event) end

--- Sends plain data to every room that has `game.on_topic` for it, this one included.
---@param topic string
---@param data any
function room:publish(topic, data) end

---@class FetchRequest
---@field url string under a prefix of `--allow-fetch`
---@field method? "GET"|"HEAD"|"POST"|"PUT"|"PATCH"|"DELETE"
---@field headers? table<string, string>
---@field json? any
---@field body? string
---@field timeout? number seconds; 10 by default

--- Makes an HTTP request. The answer is `{ status, headers, body, json }`, or `nil, reason`.
---@param request FetchRequest
---@param event? string
---@return string ticket
function room:fetch(request, event) end
