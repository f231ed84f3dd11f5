"""Makes the edits that docs/tutorial.md asks of its reader. `tutorial.py FOLDER STEP...` does too."""

import re
import sys
from pathlib import Path

from harness import save

PAGE = Path(__file__).resolve().parents[2] / "docs/tutorial.md"


def blocks_of(step: int) -> list[tuple[str, str]]:
    """The language and the text of each block under that numbered heading."""
    [section] = re.findall(rf"^## {step}\. .*?(?=^## )", PAGE.read_text(), re.DOTALL | re.MULTILINE)
    return re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL)


def edit(folder: Path, step: int) -> None:
    """A diff is of coins/init.lua. Any other block that is an edit names its file in a comment."""
    files: dict[Path, str] = {}

    def read(path: Path) -> str:
        return files.get(path) or path.read_text()

    for language, text in blocks_of(step):
        if language == "diff":
            path = folder / "coins/init.lua"
            old, new = (
                "".join(re.findall(rf"^[{sign}](.*\n)", text, re.MULTILINE)) for sign in "-+"
            )
            assert read(path).count(old) == 1, old
            files[path] = read(path).replace(old, new)
        elif named := re.match(r"(?:<!)?-- (at the end of )?(\w+/\w+\.\w+)", text):
            path = folder / named[2]
            files[path] = read(path) + "\n" + text if named[1] else text
    for path, text in files.items():
        save(path, text)


if __name__ == "__main__":
    for number in sys.argv[2:]:
        edit(Path(sys.argv[1]), int(number))
