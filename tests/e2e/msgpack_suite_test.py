"""Every encoding of the msgpack-test-suite, through an `any` field and Lua, and back."""

import json

import msgpack
import pytest
from harness import ROOT, write

SUITE = ROOT.parent / "shared" / "data" / "msgpack-test-suite.json"

ECHO = """\
game.mode { tick_rate = 240, snapshot_rate = 1 }
game.packet("ask", { from = "client", fields = { value = "any" } })
game.packet("answer", { from = "server", fields = { value = "any" } })
game.on_packet("ask", function(player, packet)
  player:send("answer", { value = packet.value })
end)
"""


def as_lua_sees(value):
    """Lua has one kind of string, and one kind of empty table."""
    if isinstance(value, str):
        value = value.encode()
    if isinstance(value, list):
        return [as_lua_sees(item) for item in value]
    if isinstance(value, dict):
        return {as_lua_sees(key): as_lua_sees(item) for key, item in value.items()} or []
    return (type(value), value)


def reason_to_refuse(case, encoding):
    if "ext" in case or "timestamp" in case:
        return "extension"
    if encoding.startswith("cf") and int(case.get("bignum", 0)) >= 2**63:
        return "64 signed bits"
    return None


@pytest.mark.skipif(not SUITE.exists(), reason=f"{SUITE} is absent")
def test_what_lua_can_hold_comes_back_and_the_rest_is_refused(start, tmp_path):
    write(tmp_path / "echo" / "init.lua", ECHO)
    server = start(tmp_path / "echo", "--limit", "errors_per_second=1000")
    client = server.player().join(mode="echo")
    cases = [case for group in json.loads(SUITE.read_text()).values() for case in group]
    encodings = [(case, encoding) for case in cases for encoding in case["msgpack"]]
    assert len(encodings) > 200

    for case, encoding in encodings:
        packed = bytes.fromhex(encoding.replace("-", ""))
        client.send_bytes(b"\x92\xa3ask\x81\xa5value" + packed)
        if reason := reason_to_refuse(case, encoding):
            error = client.expect("error")
            assert (error["code"], error["packet"]) == ("bad_packet", "ask")
            assert reason in error["message"]
        else:
            answer = client.expect("answer").get("value")
            assert as_lua_sees(answer) == as_lua_sees(msgpack.unpackb(packed)), encoding
