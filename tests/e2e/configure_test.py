"""What CMake says when Lua's source or a tool is missing."""

import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, ROOT, write

PATCHED_LUA = Path(BINARY).parent / "runtime" / "lua" / "source"


def refusal(build, *options):
    done = subprocess.run(
        ["cmake", "-S", ROOT, "-B", build, "-DMOONTICK_TESTS=OFF", *options],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode != 0 and done.stderr.count("CMake Error") == 1, done.stderr
    return " ".join(done.stderr.split())


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    return tmp_path_factory.mktemp("build")


def test_a_source_that_is_not_lua_5_4(build, tmp_path):
    write(tmp_path / "old" / "lvm.c", "")
    write(tmp_path / "old" / "lua.h", "#define LUA_VERSION_NUM 503\n")
    for source in tmp_path / "nowhere", tmp_path / "old", write(tmp_path / "lua.tar.gz", "<html>"):
        said = refusal(build, f"-DMOONTICK_LUA_SOURCE={source}")
        assert "no source of Lua 5.4" in said and "-DMOONTICK_LUA_SOURCE=PATH" in said


def test_a_release_that_is_too_old(build, tmp_path):
    write(tmp_path / "lvm.c", "")
    write(tmp_path / "lua.h", '#define LUA_VERSION_RELEASE\t"1"\n#define LUA_VERSION_NUM 504\n')
    assert "older than 5.4.2" in refusal(build, f"-DMOONTICK_LUA_SOURCE={tmp_path}")


def test_an_archive_of_lua_but_no_compiler_for_webassembly(build, tmp_path):
    source = shutil.copytree(PATCHED_LUA, tmp_path / "lua-5.4" / "src")
    patch = ROOT / "runtime" / "lua" / "sandbox.patch"
    subprocess.run(["patch", "--quiet", "--reverse", "-p1", "-i", patch], cwd=source, check=True)
    archive = shutil.make_archive(tmp_path / "Lua sóurce", "gztar", tmp_path, "lua-5.4")
    said = refusal(build, f"-DMOONTICK_LUA_SOURCE={archive}", "-DMOONTICK_CLANG=false")
    assert "wasi-libc" in said and "-DMOONTICK_WEB=OFF" in said
