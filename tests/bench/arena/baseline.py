"""Another commit's server, to measure this one against."""

import subprocess
from pathlib import Path

from trial import TrialError

ROOT = Path(__file__).resolve().parents[3]
# Each commit knows which packages it builds with.
INSTALL_NEEDS = 'root=$1; source "$root/.ci/common.sh"; need "${build_needs[@]}"'


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, check=False, cwd=ROOT, **options)
    if result.returncode != 0:
        said = (result.stdout[-2000:] + result.stderr[-2000:]).decode(errors="replace")
        raise TrialError(f"{' '.join(map(str, command))} failed:\n{said}")
    return result.stdout


def build(commit):
    """Returns the program, which is kept for the next time."""
    name = run("git", "rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}")
    source = ROOT / "build-baselines" / name.decode().strip()
    program = source / "build/moontick"
    if not program.exists():
        print(f"  building {commit}", flush=True)
        source.mkdir(parents=True, exist_ok=True)
        run("tar", "-x", "-C", source, input=run("git", "archive", source.name))
        run("bash", "-c", INSTALL_NEEDS, "-", source)
        run("cmake", "-S", source, "-B", program.parent, "-G", "Ninja", "-DMOONTICK_WEB=OFF")
        run("cmake", "--build", program.parent, "--target", "moontick")
    return program
