"""Whatever loads can be joined: large maps and schemas, on every transport."""

import msgpack
import pytest
from harness import TRANSPORTS, until, write

PATIENT = ("--no-watch", "--limit", "load_cpu_ms=20000", "--limit", "tick_cpu_ms=20000")


def hills(side):
    return f"""
local values = {{}}
for index = 1, {side} * {side} do values[index] = index % 7 + 0.1 end
game.mode {{ tick_rate = 10 }}
game.map("hills", {{ heights = {{ cell = 1, columns = {side}, rows = {side}, values = values }} }})
"""


MAZE = """
local walls = {}
for index = 1, 6000 do
  walls[index] = { min = { x = index + 0.1, y = 0.1 }, max = { x = index + 0.6, y = 0.6 } }
end
game.mode { tick_rate = 10 }
game.map("maze", { walls = walls })
game.settings { lore = { default = 1, doc = ("words "):rep(30000) } }
"""


def serve(start, tmp_path, source, *flags):
    return start(write(tmp_path / "big" / "init.lua", source).parent, *PATIENT, *flags)


def heights(client):
    return len(client.expect("mt.map")["heights"]["values"])


def test_a_513_by_513_map_arrives_and_so_does_a_larger_one_after_a_reload(start, tmp_path):
    server = serve(start, tmp_path, hills(513))
    clients = []
    for transport in TRANSPORTS:
        clients.append(server.player(transport=transport).join(mode="big"))
        assert heights(clients[-1]) == 513 * 513
        clients[-1].snapshot()

    write(tmp_path / "big" / "init.lua", hills(700))  # past output_bytes_per_tick too
    for client in clients:
        client.close()
    clients = [server.player(transport="tcp", key=client.key).wait_joined() for client in clients]
    assert [heights(client) for client in clients] == [513 * 513] * 3
    server.api("POST", "reload")
    assert [heights(client) for client in clients] == [700 * 700] * 3
    assert server.metric("slow_readers_dropped_total") == 0


@pytest.mark.parametrize("lag", [0, 20])
def test_many_walls_and_a_large_schema_pass_a_small_backlog(start, tmp_path, lag):
    server = serve(start, tmp_path, MAZE, "--limit", "backlog_bytes=65536", "--lag", lag)
    for transport in TRANSPORTS:
        client = server.player(transport=transport)
        assert len(client.rooms()["catalog"][0]["settings"][0]["doc"]) == 180000
        assert len(client.join(mode="big").expect("mt.map")["walls"]) == 6000
        client.snapshot()


def test_a_client_that_asks_gets_it_in_parts_and_has_longer_than_backlog_ms(start, tmp_path):
    server = serve(start, tmp_path, hills(513), "--limit", "backlog_ms=1000")
    client = server.player(parts=True).join(mode="big")
    until(lambda: server.api("GET", f"rooms/{client.room}")["time"] > 2.5, "a slow reader's wait")
    parts = [client.expect("mt.part")]
    while not parts[-1]["last"]:
        parts.append(client.expect("mt.part"))
    assert max(len(part["data"]) for part in parts) == 16384
    name, fields = msgpack.unpackb(b"".join(part["data"] for part in parts))
    assert (name, len(fields["heights"]["values"])) == ("mt.map", 513 * 513)
    client.snapshot()


def test_a_reader_that_stalls_on_a_large_map_is_still_dropped(start, tmp_path):
    server = serve(start, tmp_path, hills(513), "--limit", "backlog_ms=100")
    server.player("stalled").join(mode="big")
    server.wait_log("stalled.*backlog")
