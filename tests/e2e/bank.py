"""The mode `bank`, in which any coin that is lost or paid twice shows.

Each coin is written down three times: in its room's ledger, in the player's profile, and on a
leaderboard. Rooms stay open, so the three must always agree.
"""

import json

from harness import write

BANK = """\
game.mode { title = "Bank", tick_rate = 30, max_players = 3 }
local settings = game.settings { motto = 1 }
game.player_fields { score = "u32" }
game.packet("earn", { from = "client" })
game.packet("top", { from = "client" })
game.packet("paid", { from = "server", fields = { gold = "u32", score = "u32", rules = "string" } })
game.packet("seen", { from = "server", fields = { what = "string", gold = "u32" } })
game.packet("ranks", { from = "server", fields = { rows = "any", board = "string" } })

game.on("start", function()
  room.state.ledger = {}
  room.state.motto = settings.motto
end)
for _, what in ipairs { "join", "reconnect" } do
  game.on(what, function(player)
    player:send("seen", { what = what, gold = player.profile.gold or 0 })
  end)
end
game.on_packet("earn", function(player)
  room.state.ledger[player.id] = (room.state.ledger[player.id] or 0) + 1
  player.profile.gold = (player.profile.gold or 0) + 1
  player.score = player.score + 1
  room:submit("gold", player, 1, "sum")
  player:send("paid", { gold = player.profile.gold, score = player.score, rules = "first" })
end)
game.on_packet("top", function()
  room:leaderboard("gold", "bank.ranked", 2)
end)
game.on("bank.ranked", function(rows, board)
  room:broadcast("ranks", { rows = rows, board = board })
end)
"""

LEDGER = """(function()
  local lines = {}
  for id, coins in pairs(room.state.ledger) do lines[#lines + 1] = id .. ":" .. coins end
  return table.concat(lines, " ")
end)()"""


def write_bank(folder, rules="first"):
    write(folder / "bank" / "init.lua", BANK.replace('"first"', json.dumps(rules)))
    return folder


def limits(**values):
    """Flags for these limits, and for rooms and players that outlast any test."""
    values = {"empty_room_ms": 3600000, "joins_per_minute": 100000, **values}
    return [word for name, value in values.items() for word in ("--limit", f"{name}={value}")]


def earn(player, coins=1):
    """Returns the last `paid`."""
    for _ in range(coins):
        player.send("earn")
    return [player.expect("paid") for _ in range(coins)][-1]


def ledger(server, room):
    """What the room has paid, by player."""
    entries = server.eval(room, LEDGER).strip('"').split()
    return dict(tuple(map(int, entry.split(":"))) for entry in entries)


def stored_gold(server, player_id):
    profile = server.api("GET", f"players/{player_id}/data")["profiles"].get("bank")
    return (profile or {}).get("gold", 0)


def board(server):
    rows = server.api("GET", "leaderboards/bank?board=gold&count=1000")["rows"]
    return {row["player"]: row["score"] for row in rows}


def rooms_of(server):
    return sorted(room["room"] for room in server.api("GET", "rooms")["rooms"])
