"""Fails if the files of a library call each other in a circle: circles.py NM ARCHIVE..."""

import graphlib
import subprocess
import sys


def calls_between_files(nm: str, archive: str) -> dict[str, set[str]]:
    listing = subprocess.check_output([nm, "-APg", archive], text=True)
    defined_in: dict[str, str] = {}
    needs: dict[str, set[str]] = {}
    for line in listing.splitlines():
        file, _, entry = line.removeprefix(archive).partition(": ")
        symbol, kind = entry.split()[:2]
        if kind == "U":
            needs.setdefault(file, set()).add(symbol)
        else:
            defined_in[symbol] = file
    if not defined_in:
        sys.exit(f"{nm} finds no symbols in {archive}")
    return {
        file: {defined_in[symbol] for symbol in symbols & defined_in.keys()}
        for file, symbols in needs.items()
    }


for archive in sys.argv[2:]:
    try:
        graphlib.TopologicalSorter(calls_between_files(sys.argv[1], archive)).prepare()
    except graphlib.CycleError as circle:
        sys.exit(f"{archive} has a circle: {' calls '.join(reversed(circle.args[1]))}")
