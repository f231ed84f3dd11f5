--- Chat, with slash commands.
---
--- Rules:  chat_text(speaker, text), can_hear(listener, speaker), can_command(player, name)
--- Events: chat.said(speaker, text)
local options = require "lib.options"
local recovery = require "lib.recovery"

local chat = {}

---@class ChatCommand
---@field help? string one line for /help
---@field run? fun(player: Player, rest: string): string? what it returns is the reply

---@type table<string, ChatCommand>
local commands = {}

game.packet("say", {
  from = "client",
  rate = 3,
  label = "Chat",
  -- In bytes, of which a letter takes up to three.
  fields = { text = { type = "string", max = 600, source = "text" } },
})
game.packet("said", {
  from = "server",
  fields = { who = "player", text = "string" },
  look = { effect = "log", text = "{who}: {text}" },
})
game.packet("told", {
  from = "server",
  fields = { text = "string" },
  look = { effect = "log", text = "{text}", color = "#9fb4d0" },
})

--- What do the others get to read? nil says nothing. The place for a word filter, or a mute.
---@param _speaker Player
---@param text string
---@return string?
function game.rules.chat_text(_speaker, text)
  return text
end

---@param _listener Player
---@param _speaker Player
---@return boolean
function game.rules.can_hear(_listener, _speaker)
  return true
end

---@param _player Player
---@param _name string the command, without its slash
---@return boolean
function game.rules.can_command(_player, _name)
  return true
end

--- Shows a line from the game itself to one player.
---@param player Player
---@param text string
function chat.tell(player, text)
  player:send("told", { text = text })
end

--- Shows a line from the game itself to everyone.
---@param text string
function chat.announce(text)
  room:broadcast("told", { text = text })
end

-- A listener for whom the rule fails hears nothing, and the others still do.
local pass_on = recovery.isolate("chat.pass_on", function(listener, speaker, text)
  if game.rules.can_hear(listener, speaker) then
    listener:send("said", { who = speaker, text = text })
  end
end)

--- Speaks for a player, to everyone or to some, as far as the rules allow.
---@param speaker Player
---@param text string
---@param listeners? Player[]
function chat.say(speaker, text, listeners)
  local heard = game.rules.chat_text(speaker, text)
  if not heard or heard == "" then
    return
  end
  for _, listener in ipairs(listeners or room:players()) do
    pass_on(listener, speaker, heard)
  end
  game.emit("chat.said", speaker, heard)
end

--- Declares `/name`, or changes the given parts of it.
---@param name string
---@param given ChatCommand
function chat.command(name, given)
  if type(name) ~= "string" or not name:find("^[%l%d_]+$") then
    error('a command\'s name is one lower-case word with no slash, such as "roll"', 2)
  end
  local command = options.apply(commands[name] or {}, given, { help = "string", run = "function" })
  if not command.run then
    error(("/%s needs run = function(player, rest) ... end"):format(name), 2)
  end
  commands[name] = command
  game.declared("command", name, given)
end

---@param player Player
---@param name string
---@param rest string
---@return string? reply
local function obey(player, name, rest)
  if not commands[name] then
    return ("There is no /%s. Try /help."):format(name)
  elseif not game.rules.can_command(player, name) then
    return ("You may not use /%s."):format(name)
  end
  return commands[name].run(player, rest)
end

local try_command = recovery.isolate("chat.command", function(player, name, rest)
  local reply = obey(player, name, rest)
  if reply and player.valid then
    chat.tell(player, reply)
  end
  return true
end)

game.on_packet("say", function(player, packet)
  local text = packet.text:gsub("[%c ]+", " "):gsub("^ ", ""):gsub(" $", "")
  local name, rest = text:match("^/(%S*) ?(.*)$")
  if not name then
    chat.say(player, text)
    return
  end
  if not try_command(player, name:lower(), rest) and player.valid then
    chat.tell(player, ("/%s failed."):format(name:lower()))
  end
end, { id = "chat.say" })

chat.command("help", {
  help = "lists the commands",
  run = function(player)
    for name, command in pairs(commands) do
      if game.rules.can_command(player, name) then
        chat.tell(player, ("/%s %s"):format(name, command.help or ""))
      end
    end
  end,
})

chat.command("who", {
  help = "lists the players",
  run = function()
    local names = {}
    for index, player in ipairs(room:players()) do
      names[index] = player.name
    end
    return table.concat(names, ", ")
  end,
})

return chat
