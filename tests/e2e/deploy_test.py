"""The systemd unit that we ship."""

import shutil
import subprocess

import pytest
from harness import BINARY, ROOT, write


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd isn't installed")
def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    text = (ROOT / "examples/deploy/moontick.service").read_text()
    unit = write(tmp_path / "moontick.service", text.replace("/usr/bin/moontick", BINARY))
    command = ["systemd-analyze", "verify", "--man=no", unit]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
