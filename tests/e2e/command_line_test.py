"""What every subcommand has in common."""

import re
import subprocess

import pytest
from harness import BINARY, ROOT, moontick

COMMANDS = sorted(
    path.stem.replace("_", "-") for path in (ROOT / "runtime/cli/commands").glob("*.c")
)


def test_version():
    assert re.fullmatch(r"moontick \d+\.\d+\.\d+\n", moontick("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_is_listed_and_has_help_with_examples(command):
    assert re.search(rf"^  {command} +\w", moontick("--help").stdout, re.MULTILINE)
    done = moontick(command, "--help")
    assert done.returncode == 0
    assert f"moontick {command}" in done.stdout.partition("\nExamples:\n")[2]
    assert moontick("help", command).stdout == done.stdout


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "Usage: moontick COMMAND"),
        (["chekc"], 'did you mean "check"?'),
        (["run", "--botz", "3"], "did you mean --bots?"),
        (["run", "-bots", "3"], "did you mean --bots?"),
        (["run", "--bots"], "--bots needs a value"),
        (["run", "--data", "--no-watch"], "--data needs a value"),
        (["run", "--no-watch=yes"], "--no-watch takes no value"),
        (["sim"], "expected DIR"),
        (["sim", "a", "--ticks=1.5"], "--ticks takes a whole number"),
        (["sim", "a", "--ticks", "-1"], "--ticks takes a whole number from"),
        (["replay", "a", "b"], 'unexpected argument "b"'),
        (["schema", "a", "--lang", "go"], "--lang takes one of"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(arguments, complaint):
    done = moontick(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


def test_output_that_cannot_be_written_is_a_failure():
    with open("/dev/full", "w") as full:
        assert subprocess.run([BINARY, "--help"], stdout=full, check=False).returncode == 1
