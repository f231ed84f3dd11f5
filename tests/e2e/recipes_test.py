"""Each recipe of docs/recipes.md is laid out from the page, and played by its test in recipes/."""

import shutil

from harness import ROOT, moontick
from manual import blocks_in, lay_out


def test_every_recipe_does_what_it_says(tmp_path):
    folders = lay_out(blocks_in("docs/recipes.md"), tmp_path)
    tests = sorted((ROOT / "tests/e2e/recipes").glob("*_test.lua"))
    assert sorted(f"{folder.name}_test.lua" for folder in folders) == [test.name for test in tests]
    for test in tests:
        shutil.copy(test, tmp_path / test.name.removesuffix("_test.lua"))
    result = moontick("test", tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
