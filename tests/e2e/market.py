"""The mode `market`, whose rooms count, trade and talk through shared storage and topics."""

from harness import until, write

MARKET = """\
game.mode { title = "Market", tick_rate = 120, snapshot_rate = 1, max_players = 1 }

game.on("start", function()
  room.state = { trades = 0, heard = 0, last = {}, order = 0 }
end)

-- Each write adds 1 to the count and to its version, so a few can be under way at once.
game.task("count", function(left)
  while left > 0 do
    local count, version = wait_for(room:read("count"))
    local tickets = {}
    for n = 1, type(version) == "number" and math.min(left, 5) or 0 do
      tickets[n] = room:write("count", (count or 0) + n, { version = version + n - 1 })
    end
    for _, ticket in ipairs(tickets) do
      left = left - (wait_for(ticket) and 1 or 0)
    end
    wait(math.random() * math.min(left, 20) / 100)
  end
  room.state.counted = true
end)

-- Moves an item from the bag to the chest, or back. It is in neither while the write is under way.
game.task("trade", function(player)
  room.state.trading = true
  while room.state.trading do
    local chest, version = wait_for(room:read("chest"))
    local gives = math.random() < 0.5
    local item = chest and table.remove(gives and player.profile.bag or chest, 1)
    if item then
      chest[#chest + 1] = gives and item or nil
      local written = wait_for(room:write("chest", chest, { version = version })) == true
      player.profile.bag[#player.profile.bag + 1] = written ~= gives and item or nil
      room.state.trades = room.state.trades + (written and 1 or 0)
    end
    wait(math.random() * 0.03)
  end
  room.state.traded = true
end)

game.task("talk", function(times)
  for n = 1, times do
    room:publish("news", n)
    wait(0.15)
  end
end)
game.on_topic("news", function(n, from)
  assert(n == (room.state.last[from] or 0) + 1)
  room.state.last[from], room.state.heard = n, room.state.heard + 1
  room.state.order = (room.state.order * 31 + tonumber(from, 36) + n) % 1000000007
end)

game.on("market.answered", function(value, version, key)
  room.state.answer = table.concat({ tostring(value), version, key }, " ")
end)
"""

LASTING = {"seat_hold_ms": 3600000, "writes_per_second": 1000}


def write_market(folder):
    write(folder / "market" / "init.lua", MARKET)
    return folder


def open_room(server):
    return server.api("POST", "rooms", {"mode": "market"})["room"]


def stored(server, key):
    status, _, _ = server.http("GET", f"/api/storage/market/value?key={key}", None, bearer(server))
    return server.api("GET", f"storage/market/value?key={key}")["value"] if status == 200 else None


def bearer(server):
    return {"Authorization": f"Bearer {server.token}"}


def ask(server, room, call):
    """What the call's event is given, as text."""
    server.eval(room, f"room.state.answer = nil; room:{call[:-1]}, 'market.answered')")
    return answer(server, room)


def answer(server, room):
    return until(lambda: server.eval(room, "room.state.answer or ''").strip('"'), "an answer")


class Business:
    """20 rooms that each add 1 to a counter 50 times; of them, 4 trade 16 items and 3 talk.

    `owner(room)` gives the server that runs it.
    """

    ITEMS = sorted(f"item{n}" for n in range(16))

    def __init__(self, servers, owner):
        self.owner = owner
        self.traders = [servers[n % len(servers)].player().create("market") for n in range(4)]
        self.rooms = [trader.room for trader in self.traders]
        self.rooms += [open_room(servers[n % len(servers)]) for n in range(16)]
        self.talkers = self.rooms[-3:]
        servers[0].api("PUT", "storage/market/value?key=chest", {"value": self.ITEMS})
        for room in self.rooms:  # a room listens from its first tick on
            self.eval(room, "room:read('chest', 'market.answered')")
        for room in self.rooms:
            answer(owner(room), room)
        for trader in self.traders:
            code = "local p = room:players()[1]; p.profile.bag = {}; room:run('trade', p)"
            self.eval(trader.room, code)
        for room in self.rooms:
            talk = "room:run('talk', 20);" if room in self.talkers else ""
            self.eval(room, talk + "room:run('count', 50); room:write('began/' .. room.id, true)")
        until(lambda: len(servers[0].api("GET", "storage/market?prefix=began/")["keys"]) == 20)

    def eval(self, room, code):
        return self.owner(room).eval(room, code).strip('"')

    def wait_count(self, server, least):
        until(lambda: (stored(server, "count") or 0) >= least, f"a count of {least}", timeout=100)

    def check(self, server):
        self.wait_count(server, 1000)
        for room in self.rooms:
            until(lambda room=room: self.eval(room, "room.state.counted") == "true")
        assert stored(server, "count") == 1000

        for trader in self.traders:
            until(lambda room=trader.room: self.eval(room, "room.state.trades") != "0")
        for trader in self.traders:
            self.eval(trader.room, "room.state.trading = false")
        for trader in self.traders:
            until(lambda room=trader.room: self.eval(room, "room.state.traded") == "true")
        bag = "table.concat(room:players()[1].profile.bag, ' ')"
        bags = [item for trader in self.traders for item in self.eval(trader.room, bag).split()]
        assert sorted(bags + stored(server, "chest")) == self.ITEMS

        for room in self.rooms:
            until(lambda room=room: self.eval(room, "room.state.heard") == "60", "every message")
        assert len({self.eval(room, "room.state.order") for room in self.rooms}) == 1
        assert server.api("GET", "errors")["errors"] == []
