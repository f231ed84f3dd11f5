--- The screen "party", on P, and the packets by which a client works lib.party.
local party = require "lib.party"
local ui = require "lib.ui"

local MOST_LISTED = 20
local SEARCH = "party.search" -- in a player's state

game.packet("party_told", {
  from = "server",
  fields = { text = "string" },
  look = { effect = "toast", text = "{text}" },
})

for _, verb in ipairs { "invite", "accept", "decline", "kick", "promote", "leave" } do
  local name = "party_" .. verb
  local fields = { who = { type = "player", optional = true } }
  game.packet(name, { rate = 4, fields = fields, look = { when = false } })
  game.on_packet(name, function(player, packet)
    local _, refusal = party[verb](player, packet.who)
    if refusal then
      player:send("party_told", { text = refusal })
    end
  end, { id = "party.on_" .. verb })
end

game.packet("party_search", { screen = "party", fields = { text = { type = "string", max = 32 } } })
game.on_packet("party_search", function(player, packet)
  player.state[SEARCH] = packet.text
end, { id = "party.on_search" })

game.on("party.invited", function(guest, host)
  guest:send("party_told", { text = ("%s invites you: open Party to answer"):format(host.name) })
end, { id = "party.tell" })

---@param id string
---@param who Player
---@param text string
---@param actions table
---@return table
local function line(id, who, text, actions)
  return ui.row { id = ("%s %d"):format(id, who.id), ui.text { text, grow = true }, actions }
end

---@param player Player
---@return table[]
local function members(player)
  local rows, leader = {}, party.leader(player)
  for index, who in ipairs(party.members(player)) do
    local commands = leader == player and who ~= player
    rows[index] = line("member", who, who.name .. (who == leader and " (leader)" or ""), {
      commands and not who.is_bot and ui.action("Promote", "party_promote", { who = who }),
      commands and ui.action("Remove", "party_kick", { who = who }),
      who == player and player.party_leader ~= nil and ui.action("Leave", "party_leave"),
    })
  end
  return rows
end

---@param player Player
---@return table[]
local function invitations(player)
  local rows = {}
  for index, who in ipairs(party.invitations(player)) do
    rows[index] = line("invitation", who, who.name .. " invites you", {
      ui.action("Accept", "party_accept", { who = who }),
      ui.action("Decline", "party_decline", { who = who }),
    })
  end
  return rows
end

---@param player Player
---@return table[]
local function others(player)
  local rows, sought = {}, (player.state[SEARCH] or ""):lower()
  for _, who in ipairs(room:players()) do
    local fits = who.name:lower():find(sought, 1, true) and not party.together(player, who)
    if fits and game.rules.can_invite(player, who) then
      local asked = party.is_invited(who, player)
      rows[#rows + 1] = line("other", who, who.name, {
        ui.action(
          asked and "Invited" or "Invite",
          "party_invite",
          { who = who },
          { disabled = asked }
        ),
      })
      if #rows == MOST_LISTED then
        break
      end
    end
  end
  return rows
end

--- What to do next, for someone who could invite.
---@param player Player
---@param found integer how many others are listed
---@param sought string
---@return string?
local function advice(player, found, sought)
  if found > 0 then
    return "Invite someone here to queue and travel with you."
  elseif sought ~= "" then
    return "Nobody here has that name."
  elseif not player.party_leader then
    return "Friends who join this room are listed here, for you to invite. Send them its link."
  end
end

game.screen("party", { bind = "p", label = "Party", modal = true }, function(player)
  local found, sought = others(player), player.state[SEARCH] or ""
  local hint = advice(player, #found, sought)
  return ui.panel {
    id = "party",
    title = "Party",
    ui.column { id = "members", members(player), invitations(player) },
    hint ~= nil and ui.text { hint, id = "hint", style = "muted" },
    (#found == MOST_LISTED or sought ~= "") and ui.textbox {
      id = "search",
      text = "Name",
      value = sought,
      packet = "party_search",
      field = "text",
    },
    ui.column { id = "others", found },
  }
end)
