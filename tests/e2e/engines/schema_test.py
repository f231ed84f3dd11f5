"""`moontick schema`: JSON, and C and TypeScript that compile and talk to a server."""

import json
import shutil
from pathlib import Path

from engines import ANSWER, ECHO, HERE, generate, needs, run
from harness import BINARY, ROOT, moontick, write

WEB = ROOT / "runtime" / "web"
TOOLS = WEB / "node_modules" / ".bin"


def test_json_is_what_a_client_is_sent(start):
    client = start(ECHO).player().join(mode="echo")
    assert json.loads(moontick("schema", ECHO).stdout) == client.joined["schema"]


def test_what_nobody_sees_is_left_out(modes):
    for lang in ("json", "ts", "cs", "c"):
        code = moontick("schema", modes / "counter", "--lang", lang).stdout
        assert "score" in code
        assert "gold" not in code


def test_mistakes_are_explained(tmp_path):
    wrong = moontick("schema", ECHO, "--lang", "rust")
    assert wrong.returncode == 2
    assert "cs" in wrong.stderr
    write(tmp_path / "broken" / "init.lua", "game.mode {}\ngame.entity(")
    broken = moontick("schema", tmp_path / "broken")
    assert (broken.returncode, broken.stdout) == (1, "")
    assert "init.lua:2:" in broken.stderr


def test_c_exchanges_packets(start):
    server = start(ECHO)
    assert run(Path(BINARY).parent / "echo_exchange", server.port) == ANSWER + "\n"


@needs("cc", "c++")
def test_the_c_of_all_modes_compiles_together_as_c_and_as_cpp(tmp_path):
    includes = "".join(f'#include "{path.name}"\n' for path in generate(tmp_path, "c", "h"))
    source = write(tmp_path / "all.c", includes)
    strict = ("-fsyntax-only", "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror")
    run("cc", "-std=c99", *strict, source)
    run("c++", "-x", "c++", *strict, source)


@needs("node", TOOLS / "tsc")
def test_typescript_type_checks_and_exchanges_packets(start, tmp_path):
    files = [*generate(tmp_path, "ts", "ts"), shutil.copy(HERE / "exchange.ts", tmp_path)]
    (tmp_path / "node_modules").symlink_to(WEB / "node_modules")
    project = {
        "extends": str(WEB / "tsconfig.json"),
        "compilerOptions": {"paths": {"moontick-client": [str(WEB / "src/client/index.ts")]}},
        "include": list(map(str, [*files, WEB / "src/client/wasm.d.ts"])),
    }
    write(tmp_path / "tsconfig.json", json.dumps(project))
    run(TOOLS / "tsc", cwd=tmp_path)
    bundle = ("--bundle", "--platform=node", "--format=esm", "--external:ws", "--outfile=out.mjs")
    core = (
        f"--alias:moontick-core.wasm={Path(BINARY).parent}/moontick-core.wasm",
        "--loader:.wasm=binary",
    )
    run(TOOLS / "esbuild", "exchange.ts", *bundle, *core, cwd=tmp_path)
    address = f"ws://127.0.0.1:{start(ECHO).http_port}/ws"
    assert run("node", tmp_path / "out.mjs", address) == ANSWER + "\n"
