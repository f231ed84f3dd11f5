"""Reads the manual's Lua, and lays it out as the folders that a reader would make.

A block of Lua is the init.lua of a new mode, unless its first line is a comment that names a file.
`-- hopper.lua` goes into the folder of the block before it, and `-- loot/api.lua` into `loot`.
A comment that begins with `-->` promises a line that the example prints.
"""

import json
import re
import shutil
from dataclasses import dataclass

from harness import ROOT, write
from media import ogg, png, wav

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

BLOCK = re.compile(r"```lua\b[^\n]*\n(.*?)```", re.DOTALL)

MEDIA = {"png": lambda: png(96, 64), "ogg": ogg, "wav": wav}

# Ada and Bo join, and Ada sends each packet. The match goes on until all has been printed.
PROMISES_TEST = """
local promises, packets = { %s }, { %s }
local function first_broken(match)
  local printed = {}
  for _, line in ipairs(match:log()) do
    printed[line:gsub("%%s+", " ")] = true
  end
  for _, promise in ipairs(promises) do
    if not printed[promise] then
      return promise
    end
  end
end
test("it prints what the page says", { reloads = false }, function(match)
  local ada = match:join("Ada")
  match:join("Bo")
  for _, packet in ipairs(packets) do
    ada:act(packet)
  end
  while first_broken(match) and room.time < 70 do
    match:advance(0.5)
  end
  if first_broken(match) then
    error("it never prints: " .. first_broken(match))
  end
end)
"""


@dataclass
class Block:
    line: int  # of its opening fence
    code: str


def name_of(page):
    return str(page.relative_to(ROOT)).removeprefix("docs/").removesuffix(".md")


def blocks_in(page):
    text = (ROOT / page).read_text()
    return [
        Block(text.count("\n", 0, found.start()) + 1, found[1]) for found in BLOCK.finditer(text)
    ]


def add_named_files(folder, code):
    """Stand-ins for the reader's own images, sounds and maps."""
    for name, ending in re.findall(r'"([\w/]+\.(png|ogg|wav|tmx))"', code):
        if ending in MEDIA:
            write(folder / name, MEDIA[ending]())
            continue
        game = ROOT / "scripts/game/blindspot"
        shutil.copytree(game, folder, ignore=shutil.ignore_patterns("*.lua"), dirs_exist_ok=True)
        drawn = (folder / "warehouse.tmx").rename(folder / name)
        write(drawn, re.sub("(red|blue)_spawn", "spawn", drawn.read_text()))


def add_test_of_promises(folder, code):
    def listed(pattern):
        texts = (" ".join(text.split()) for text in re.findall(pattern, code))
        return ", ".join(json.dumps(text, ensure_ascii=False) for text in texts)

    if promises := listed(r"--> (.*)"):
        packets = listed(r'game\.on_packet\("(\w+)"')
        write(folder / "promises_test.lua", PROMISES_TEST % (promises, packets))


def lay_out(blocks, place):
    """Returns the folders. Each line has the number that it has on the page."""
    folders, folder = {}, None
    for block in blocks:
        named = re.match(r"-- (?:([\w-]+)/)?([\w/]+\.lua)\n", block.code)
        name, file = named.groups() if named else (None, "init.lua")
        if name or file == "init.lua":
            folder = place / (name or f"line{block.line}")
        assert not (folder / file).exists(), f"two blocks are {folder.name}/{file}"
        write(folder / file, "\n" * block.line + block.code)
        folders[folder] = folders.get(folder, "") + block.code
    for folder, code in folders.items():
        add_named_files(folder, code)
        add_test_of_promises(folder, code)
    return list(folders)
