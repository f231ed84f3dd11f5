"""The manual's links lead somewhere, and the README leads to all of it."""

import re

import pytest
from harness import ROOT
from manual import PAGES, name_of


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in headings}


def links(page):
    """Each link within the project, as its text, the file that it leads to, and its anchor."""
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        yield link, (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_lead_somewhere(page):
    broken = [
        link
        for link, target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_every_page_is_listed():
    """The README lists those of docs/, and docs/hints.md those of docs/hints/."""
    for page in PAGES[1:]:
        is_part = page.parent != ROOT / "docs"
        contents = page.parent.with_suffix(".md") if is_part else ROOT / "README.md"
        assert page in {target for _, target, _ in links(contents)}, f"{contents} lacks {page}"
