--- Parties: friends who queue and travel together, under a leader. Someone who is in none counts as
--- a party of one.
---
--- Rules:  can_invite(player, guest)
--- Events: party.invited(guest, host), party.changed(players)
local options = require "lib.options"

local party = {}

---@class PartyOptions
---@field size? integer the most members
---@field invitation? number seconds for which one stands

---@class Membership plain data, so that it can travel in the profile
---@field party string
---@field place integer the lowest leads

local config = { size = 4, invitation = 60 }

local PARTIES = "party.parties" -- in the room's state: the members of each, the leader first
local FOUNDED = "party.founded" -- in the room's state: how many have been
local MEMBERSHIP = "party.membership" -- in a player's state, or their profile while they travel
local INVITATIONS = "party.invitations" -- in a player's state: when each host's runs out

game.player_fields { party_leader = "player" }

---@param given PartyOptions
function party.setup(given)
  options.apply(config, given, { size = "number", invitation = "number" })
  if config.size < 2 then
    error("a party's size must be 2 or more", 2)
  end
  game.declared("party", "setup", given)
end

---@param player Player
---@return Player[]? members the list in the state itself
local function list_of(player)
  local membership = player.state[MEMBERSHIP]
  return membership and room.state[PARTIES][membership.party]
end

--- The leader first, and then by how long they have been in it. Bots come last.
---@param player Player
---@return Player[]
function party.members(player)
  options.need_player(player, "party.members")
  local members = list_of(player) or { player }
  return table.move(members, 1, #members, 1, {})
end

---@param player Player
---@return Player
function party.leader(player)
  options.need_player(player, "party.leader")
  return (list_of(player) or { player })[1]
end

---@param a Player
---@param b Player
---@return boolean
function party.together(a, b)
  return party.leader(a) == party.leader(b)
end

---@param members Player[]
---@param leaver? Player
local function announce(members, leaver)
  table.sort(members, function(a, b)
    if a.is_bot ~= b.is_bot then
      return b.is_bot
    end
    return a.state[MEMBERSHIP].place < b.state[MEMBERSHIP].place
  end)
  local affected = {}
  for index, member in ipairs(members) do
    member.party_leader, affected[index] = #members > 1 and members[1] or nil, member
  end
  affected[#affected + 1] = leaver
  game.emit("party.changed", affected)
end

---@param player Player
---@param membership Membership
local function enter(player, membership)
  local parties = room.state[PARTIES] or {}
  local members = parties[membership.party] or {}
  room.state[PARTIES], parties[membership.party] = parties, members
  members[#members + 1], player.state[MEMBERSHIP] = player, membership
  announce(members)
end

--- If the leader leaves, whoever has been in it longest takes over.
---@param player Player
function party.leave(player)
  options.need_player(player, "party.leave")
  local members = list_of(player)
  if not members then
    return
  end
  for index = #members, 1, -1 do
    if members[index] == player then
      table.remove(members, index)
    end
  end
  room.state[PARTIES][player.state[MEMBERSHIP].party] = members[1] and members
  player.state[MEMBERSHIP], player.party_leader = nil, nil
  announce(members, player)
end

---@param host Player
---@param guest Player?
---@return string? refusal
local function why_no_place(host, guest)
  if not guest or not guest.valid then
    return "They have left."
  elseif party.together(host, guest) then
    return ("%s is in the party already."):format(guest.name)
  elseif #party.members(host) >= config.size then
    return "The party is full."
  end
end

--- Puts a player into another's party without asking, and takes them out of their own.
---@param host Player
---@param guest Player
---@return boolean done
---@return string? refusal
function party.add(host, guest)
  options.need_player(host, "party.add")
  options.need_player(guest or host, "party.add")
  local refusal = why_no_place(host, guest)
  if refusal then
    return false, refusal
  end
  party.leave(guest)
  if not list_of(host) then
    room.state[FOUNDED] = (room.state[FOUNDED] or 0) + 1
    enter(host, { party = ("%s/%d"):format(room.id, room.state[FOUNDED]), place = 1 })
  end
  local last = -math.huge
  for _, member in ipairs(party.members(host)) do
    last = math.max(last, member.state[MEMBERSHIP].place)
  end
  enter(guest, { party = host.state[MEMBERSHIP].party, place = last + 1 })
  return true
end

--- May this player ask that one in? The place for a list of friends, or of the blocked.
---@param player Player
---@param _guest Player
---@return boolean
---@return string? refusal
function game.rules.can_invite(player, _guest)
  return party.leader(player) == player, "Only the leader invites."
end

---@param host Player
---@param guest Player
---@return string? refusal
local function why_no_invitation(host, guest)
  local refusal = why_no_place(host, guest)
  if refusal then
    return refusal
  end
  local allowed, reason = game.rules.can_invite(host, guest)
  return not allowed and (reason or "You can't invite them.") or nil
end

--- Whether that host's invitation still stands.
---@param guest Player
---@param host Player?
---@return boolean
function party.is_invited(guest, host)
  local ends = host and host.valid and (guest.state[INVITATIONS] or {})[host]
  return (ends or 0) > room.time
end

--- Those whose invitations stand, in id order.
---@param guest Player
---@return Player[]
function party.invitations(guest)
  options.need_player(guest, "party.invitations")
  local hosts = {}
  for host in pairs(guest.state[INVITATIONS] or {}) do
    hosts[#hosts + 1] = party.is_invited(guest, host) and host or nil
  end
  return hosts
end

--- A bot accepts at once, unless it is in a party.
---@param host Player
---@param guest Player
---@return boolean done
---@return string? refusal
function party.invite(host, guest)
  options.need_player(host, "party.invite")
  options.need_player(guest or host, "party.invite")
  local refusal = why_no_invitation(host, guest)
  if refusal then
    return false, refusal
  elseif guest.is_bot and guest.party_leader then
    return false, ("%s is in another party."):format(guest.name)
  elseif guest.is_bot then
    return party.add(host, guest)
  elseif not party.is_invited(guest, host) then
    local standing = { [host] = room.time + config.invitation }
    for _, other in ipairs(party.invitations(guest)) do
      standing[other] = guest.state[INVITATIONS][other]
    end
    guest.state[INVITATIONS] = standing
    game.emit("party.invited", guest, host)
  end
  return true
end

---@param guest Player
---@param host Player?
function party.decline(guest, host)
  options.need_player(guest, "party.decline")
  options.need_player(host or guest, "party.decline")
  if host and guest.state[INVITATIONS] then
    guest.state[INVITATIONS][host] = nil
  end
end

--- It fails if the party has filled since, or the host may no longer invite.
---@param guest Player
---@param host Player
---@return boolean done
---@return string? refusal
function party.accept(guest, host)
  options.need_player(guest, "party.accept")
  options.need_player(host or guest, "party.accept")
  if not party.is_invited(guest, host) then
    return false, "That invitation no longer stands."
  end
  party.decline(guest, host)
  local refusal = why_no_invitation(host, guest)
  if refusal then
    return false, refusal
  end
  return party.add(host, guest)
end

---@param leader Player
---@param member Player?
---@return string? refusal
local function why_no_say(leader, member)
  if party.leader(leader) ~= leader then
    return "Only the leader can do that."
  elseif not member or not member.valid or member == leader or party.leader(member) ~= leader then
    return "Choose another member of your party."
  end
end

---@param leader Player
---@param member Player
---@return boolean done
---@return string? refusal
function party.kick(leader, member)
  options.need_player(leader, "party.kick")
  options.need_player(member or leader, "party.kick")
  local refusal = why_no_say(leader, member)
  if not refusal then
    party.leave(member)
  end
  return not refusal, refusal
end

--- Hands the lead to another member.
---@param leader Player
---@param member Player
---@return boolean done
---@return string? refusal
function party.promote(leader, member)
  options.need_player(leader, "party.promote")
  options.need_player(member or leader, "party.promote")
  local refusal = why_no_say(leader, member) or member.is_bot and "A bot can't lead." or nil
  if not refusal then
    member.state[MEMBERSHIP].place = leader.state[MEMBERSHIP].place - 1
    announce(list_of(leader) or {})
  end
  return not refusal, refusal
end

game.on("leave", function(player, reason)
  player.profile[MEMBERSHIP] = reason == "travel" and player.state[MEMBERSHIP] or nil
  party.leave(player)
end, { id = "party.leave", order = 100 })

game.on("join", function(player, _, from)
  local membership = from and player.profile[MEMBERSHIP]
  player.profile[MEMBERSHIP] = nil
  if membership and #((room.state[PARTIES] or {})[membership.party] or {}) < config.size then
    enter(player, membership)
  end
end, { id = "party.join", order = -30 })

return party
