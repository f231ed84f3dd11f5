"""What the tests of generated code share."""

import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, moontick

HERE = Path(__file__).parent
ECHO = HERE / "echo"
BUNDLED = sorted(path.name for path in (ROOT / "scripts" / "game").iterdir())

# What each client prints of the echo mode's answer.
ANSWER = "-5 4000000001 0.1 Zoë 255 3 1 5 200 rope 7"


def needs(*programs):
    missing = [str(program) for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {', '.join(missing)}")


def run(*command, **options):
    """Returns the output of a program that must succeed."""
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=200, check=False, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def generate(folder, lang, extension):
    """Writes echo's code and every bundled mode's into the folder, and returns the files."""
    files = []
    for mode in (ECHO, *BUNDLED):
        files.append(folder / f"{Path(mode).name}.{extension}")
        result = moontick("schema", mode, "--lang", lang, "--out", files[-1])
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    return files
