"""The modes `town` and `cave`, in which any traveller or coin that is lost or doubled shows.

A player pays a coin to travel, and it is carried in `data` and paid back on arrival. So wherever
they are, their purse and what is on its way add up to PURSE. Each leg has a number, which the
profile and the data must agree on.
"""

import re
import time

from harness import TIMEOUT, write

PURSE = 10

RULES = f"""\
game.packet("go", {{ from = "client", fields = {{ options = "any", all = {{ type = "bool", default = false }} }} }})
game.packet("ask", {{ from = "client" }})
game.packet("here", {{ from = "server", fields = {{ facts = "any" }} }})
game.packet("failed", {{ from = "server", fields = {{ reason = "string" }} }})

local function report(player)
  local profile = player.profile
  player:send("here", {{ facts = {{
    gold = profile.gold + (player.travelling and 1 or 0), legs = profile.legs, wrong = profile.wrong,
    travelling = player.travelling, data = player.state.data, from = player.state.from,
    reconnects = player.state.reconnects,
  }} }})
end

game.on("join", function(player, data, from)
  local profile = player.profile
  profile.gold, profile.legs = profile.gold or {PURSE}, profile.legs or 0
  player.state.data, player.state.from, player.state.reconnects = data, from, 0
  if from and data.legs and not player.is_bot then
    profile.wrong = profile.wrong or data.legs[from.index] ~= profile.legs or nil
    profile.gold, profile.legs = profile.gold + 1, profile.legs + 1
  end
  report(player)
end)
game.on("reconnect", function(player)
  player.state.reconnects = player.state.reconnects + 1
end)
game.on_packet("ask", report)

local function send(players, options)
  options.data = {{ legs = {{}} }}
  for index, player in ipairs(players) do
    if player.travelling then return end
    options.data.legs[index] = player.profile.legs
  end
  for _, player in ipairs(players) do
    player.profile.gold = player.profile.gold - 1
  end
  room:travel(players, options)
end
game.on_packet("go", function(player, packet)
  send(packet.all and room:players() or {{ player }}, packet.options)
end)
game.on("travel_failed", function(players, reason)
  for _, player in ipairs(players) do
    player.profile.gold = player.profile.gold + 1
    player:send("failed", {{ reason = reason }})
  end
end)
game.on("tick", function()
  for _, player in ipairs(settings.restless and room:players() or {{}}) do
    send({{ player }}, {{ mode = other, private = other == "cave" }})
  end
end)
"""

HEAD = """\
game.mode {{ title = "{title}", profile = "world", max_players = 4, listed = {listed} }}
local settings, other = game.settings {{ restless = false, depth = 1 }}, "{other}"
"""


def write_world(folder):
    town = HEAD.format(title="Town", listed="true", other="cave")
    cave = HEAD.format(title="Cave", listed="false", other="town")
    write(folder / "town" / "init.lua", town + RULES)
    write(folder / "cave" / "init.lua", cave + RULES)
    return folder


def facts(client):
    return client.expect("here")["facts"]


def seats(*servers):
    """By player, the rooms that have them."""
    found = {}
    for server in servers:
        for room in server.api("GET", "rooms")["rooms"]:
            body = b'{"code": "table.unpack(room:players())"}'
            headers = {"Authorization": f"Bearer {server.token}"}
            reply = server.http("POST", f"/api/rooms/{room['room']}/eval", body, headers)[2]
            for name in re.findall(r"traveller-\d+", reply.decode()):
                found.setdefault(name, []).append(room["room"])
    return found


def settle(client, reconnect):
    """Follows travel and redirects until the player stands still. Gives the client, and its facts."""
    deadline = time.monotonic() + TIMEOUT
    while time.monotonic() < deadline:
        name, fields = client.receive(0.2) or (None, None)
        if name == "redirect":
            client.close()
            client = reconnect(fields["port"])
        elif name == "here" and not fields["facts"]["travelling"]:
            return client, fields["facts"]
        elif name in (None, "here", "joined"):
            client.send("ask")
    raise AssertionError(f"in no room; the last were {client.history[-5:]}")
