"""The core gives the same bits on every CPU, and asks nothing of the system.

browser/core_test.ts runs the same vectors as WebAssembly, and core/windows.sh in the .dll.
After a change that is meant to move them: build/core_probe < vectors.lua > vectors.txt
"""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, ROOT, moontick

BUILD = Path(BINARY).parent
OLDER_CPU = {**os.environ, "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4"}

INEXACT = r"(a?(sin|cos|tan)h?|atan2|sincos|exp(2|10|m1)?|log(2|10|1p)?|pow|hypot|cbrt)[fl]?"
OUTSIDE = (
    r"(f|fre|d|p)?open(64)?|f?read|f?write|f?puts|v?f?printf|socket|getenv|time|clock\w*|s?rand"
    r"|signal|sigaction|(pthread|uv|json|msgpack|crypto|sodium|mt)_\w+"
)


def probe(source, env=None):
    done = subprocess.run(
        [BUILD / "core_probe"], input=source, capture_output=True, text=True, env=env, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def calls(*arguments):
    listed = subprocess.check_output(["nm", "--undefined-only", *arguments], text=True)
    names = set(re.findall(r" U (\w+)", listed))
    assert names
    return names


@pytest.mark.parametrize("env", [None, OLDER_CPU], ids=["this CPU", "without FMA"])
def test_the_vectors_match(env):
    folder = ROOT / "tests" / "core"
    assert probe((folder / "vectors.lua").read_text(), env) == (folder / "vectors.txt").read_text()


def test_a_match_in_space_replays_on_a_cpu_without_fma(tmp_path):
    recording = tmp_path / "space.mtrec"
    moontick("sim", "space", "--bots", 8, "--ticks", 900, "--record", recording).check_returncode()
    report = json.loads(moontick("replay", recording, "--json", env=OLDER_CPU).stdout)
    assert (report["ticks"], report["first_divergence"]) == (900, None)


def test_numbers_read_and_print_as_they_do_in_glibc():
    printed = probe("""return ("%s %f %a %a %.1a %A %q|%08a|%-8a|%s"):format(
        0/0, -(0/0), 1, 5e-324, 1.97, -0.1, 0.5, 2, 2, tonumber("0x1.8p1"))""")
    assert printed == (
        "nan nan 0x1p+0 0x0.0000000000001p-1022 0x2.0p+0 -0X1.999999999999AP-4 0x1p-1"
        "|0x001p+1|0x1p+1  |3.0"
    )


def test_the_core_calls_nothing_outside_itself():
    called = calls("--dynamic", BUILD / "libmoontick-core.so")
    assert [name for name in called if re.fullmatch(OUTSIDE, name)] == []


@pytest.mark.parametrize("module", ["base", "wire", "world", "lua", "vm", "modes", "room", "core"])
def test_what_affects_play_uses_none_of_libm_s_inexact_functions(module):
    called = calls(BUILD / "runtime" / module / f"libmt_{module}.a")
    assert [name for name in called if re.fullmatch(INEXACT, name)] == []
