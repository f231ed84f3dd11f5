"""Measures Moontick against Colyseus and bare ENet. docs/performance.md explains the method.

It fails if the servers didn't do the same work, or a trial broke. A missed target is only shown."""

import argparse
import json
import platform
import re
import resource
import sys
from pathlib import Path

import report
from parts import PARTS
from trial import CORES, TrialError

BESIDE_THE_ARENA = ("against", "scale", "modules", "rooms", "frames")


def parse_options():
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="parts:\n" + "".join(f"  {name:<13}{run.__doc__}\n" for name, run in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="what to run (default: all)")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument(
        "--rounds", type=int, default=5, help="of compare, against and workers (default: 5)"
    )
    parser.add_argument("--against", metavar="COMMIT", help="also build and measure that commit")
    parser.add_argument("--seconds", type=float, default=3, help="of each trial (default: 3)")
    parser.add_argument("--json", action="store_true", help="end with the figures on one line")
    parser.add_argument(
        "--publish", action="store_true", help="rewrite the tables and the plot in the docs"
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is called {unknown.pop()}; there are {', '.join(PARTS)}")
    if options.against and options.parts and "against" not in options.parts:
        options.parts.append("against")
    if "against" in options.parts and not options.against:
        parser.error("say which commit to measure against, with --against")
    if options.rounds < 1 or options.seconds < 1:
        parser.error("--rounds and --seconds must be at least 1")
    chosen = set(options.parts or PARTS)
    if options.publish and chosen != {"scale"} and set(PARTS) - set(BESIDE_THE_ARENA) - chosen:
        parser.error(f"--publish needs scale alone, or all but {', '.join(BESIDE_THE_ARENA)}")
    return options


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    kernel = ".".join(platform.release().split(".")[:2])
    return f"{len(CORES)} cores of {model[1] if model else platform.machine()}, Linux {kernel}"


def main():
    options = parse_options()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65536), most_files))
    figures, problems = {"machine": machine()}, []
    for name in options.parts or PARTS:
        print(f"{name}: {PARTS[name].__doc__}", flush=True)
        try:
            figures |= PARTS[name](options)
        except TrialError as error:
            problems.append(f"{name}: {error}")
        problems += figures.pop("problems", [])

    print(f"\n{report.tables(figures)}", *problems, sep="\n")
    for name, value in figures.items():
        if "_over_baseline" in name:
            print(f"{name.replace('_', ' ')}: {value:.3f}")
    if options.publish and problems:
        print("Nothing was published.")
    elif options.publish:
        report.publish(figures)
    if options.json:
        print(json.dumps({**figures, "problems": problems}))
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
