"""What one player's messages cost is held against that player, and no handler."""

import json

import pytest
from harness import moontick, write

CHAT = """\
game.mode { tick_rate = 30, join_fields = { slow = "bool" } }
game.input_fields { slow = "bool" }
game.packet("say", { from = "client", rate = 1000, fields = { text = "string" } })
game.packet("spend", { from = "client", rate = 1000, fields = { loops = "u32" } })
game.packet("said", { from = "server", fields = { text = "string" } })
game.on_packet("say", function(player, line) game.emit("chat.say", player, line.text) end)
game.packet("later", { from = "client", rate = 1000, fields = { text = "string" } })
game.on_packet("later", function(player, line) room:after(0, "chat.say", player, line.text) end)
game.on("chat.say", function(player, text)
  while text == "slow" do end
  room.state.lines = (room.state.lines or 0) + 1
  player:send("said", { text = text })
end)
game.on_packet("spend", function(_, job) for _ = 1, job.loops do end end)
game.on("join", function(_, data) while data.slow do end end)
game.on("input", function(player, input)
  while input.slow do end
  player:send("said", { text = "input" })
end)
game.on("tick", function() for _ = 1, 1000 do end end)
"""


@pytest.fixture
def chat(start, tmp_path):
    folder = write(tmp_path / "chat" / "init.lua", CHAT).parent
    return start(
        folder,
        "--no-watch",
        "--limit=errors_per_second=1000",
        "--record",
        tmp_path / "tapes",
        "--data",
        tmp_path / "data",
    )


def says(client, text="hello"):
    client.send("say", text=text)
    return client.expect("said")["text"] == text


def switched_off(server, room):
    handlers = server.api("GET", f"rooms/{room}/profile")["handlers"]
    return [handler["event"] for handler in handlers if handler["overruns"]]


def test_work_that_a_packet_puts_off_is_held_against_its_sender_too(chat):
    pest, other = (chat.player().join(mode="chat") for _ in range(2))
    for _ in range(4):
        pest.send("later", text="slow")
    chat.wait_log(f'player {pest.id}\'s "later" went past')
    assert pest.refused("later", text="hello") == "rate_limited"
    assert says(other)
    assert switched_off(chat, other.room) == []


def test_slow_lines_silence_their_sender_alone_until_a_reload_and_replay(chat, tmp_path):
    pest, other = (chat.player().join(mode="chat") for _ in range(2))
    for _ in range(3):
        pest.send("say", text="slow")
    assert pest.refused("say", text="hello") == "rate_limited"
    chat.wait_log(f'player {pest.id}\'s "say" went past')
    assert says(other)
    assert switched_off(chat, other.room) == []

    pest.send("leave_room")
    pest.expect("left")
    assert pest.join(room=other.room).refused("say", text="hello") == "rate_limited"
    tick = pest.snapshot()["tick"]
    pest.snapshot(lambda snapshot: snapshot["tick"] > tick + 40)  # past the recording's next hash

    write(tmp_path / "chat" / "init.lua", CHAT + "-- mended")
    chat.api("POST", "reload")
    assert says(pest)
    assert chat.stop() == 0
    (tape,) = (tmp_path / "tapes").iterdir()
    assert json.loads(moontick("replay", tape, "--json").stdout)["first_divergence"] is None


def a_quarter_of_the_budget(server, room):
    """In loops, of which a faster machine needs more."""
    loops = 1 << 20
    while server.api("POST", f"rooms/{room}/eval", {"code": f"for _ = 1, {loops} do end"})["ok"]:
        loops += loops // 2
    return loops // 4


def spend(server, client, packets, loops):
    """Plays one tick with these packets, and returns whether any has been refused."""
    for _ in range(packets):
        client.send("spend", loops=loops)
    client.send("mt.ping")
    while client.receive()[0] != "mt.pong":  # so the room has them
        pass
    tick = server.api("POST", f"rooms/{client.room}/step")["tick"]
    while (message := client.receive())[0] != "snapshot" or message[1]["tick"] < tick:
        pass
    return any('"spend" has cost' in fields.get("message", "") for _, fields in client.history)


# Four ticks are too few to use up a second's share, and one packet too little for a tick's.
@pytest.mark.parametrize(("packets", "ticks"), [(16, 4), (1, 3 * 240)])
def test_packets_that_each_fit_the_budget_add_up_against_their_sender(
    start, tmp_path, packets, ticks
):
    source = CHAT.replace("tick_rate = 30", "tick_rate = 240")
    server = start(
        write(tmp_path / "chat" / "init.lua", source).parent, "--limit=errors_per_second=1000"
    )
    pest, other = (server.player().join(mode="chat") for _ in range(2))
    loops = a_quarter_of_the_budget(server, pest.room)
    server.api("POST", f"rooms/{pest.room}/pause")
    assert any(spend(server, pest, packets, loops) for _ in range(ticks))
    assert not spend(server, other, 1, loops)
    assert switched_off(server, other.room) == []


def test_slow_inputs_and_joins_are_held_against_the_player_too(chat):
    other = chat.player().join(mode="chat")
    pest = chat.player()
    for _ in range(3):
        pest.join(room=other.room, data={"slow": True}).send("leave_room")
        pest.expect("left")
    assert pest.refused("join_room", room=other.room) == "refused"

    pest = chat.player().join(room=other.room)
    for _ in range(3):
        pest.input(slow=True)
    chat.wait_log(f'player {pest.id}\'s "input" went past')
    other.input()
    assert other.expect("said")["text"] == "input"
    assert switched_off(chat, other.room) == []
