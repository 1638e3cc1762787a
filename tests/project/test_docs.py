"""The README and the manual: their Python runs, prints what they show, and their links lead on."""

import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
END_OF_BLOCK = "<end of block>"


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def python_blocks(page):
    """Each block of Python, with the text block right after it, if there is one."""
    return [
        (block, following.content if following and following.info == "text" else None)
        for block, following in pairwise([*parse(page), None])
        if block.info == "python"
    ]


def as_script(blocks):
    """The blocks on the lines that they have in their page, so that a traceback points there."""
    script = ""
    for block in blocks:
        script += "\n" * (block.map[0] + 1 - script.count("\n"))
        script += f"{block.content}print({END_OF_BLOCK!r})\n"
    return script


def links(page):
    inline = [child for token in parse(page) for child in token.children or ()]
    return [link for child in inline if (link := child.attrGet("href") or child.attrGet("src"))]


def anchors(page):
    """The headings as GitHub spells them in links."""
    titles = [title.content for mark, title in pairwise(parse(page)) if mark.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def target(page, link):
    path = unquote(urlsplit(link).path)
    return (page.parent / path).resolve() if path else page


def resolves(page, link):
    file, anchor = target(page, link), unquote(urlsplit(link).fragment)
    return file.exists() and file.is_relative_to(ROOT) and (not anchor or anchor in anchors(file))


@pytest.mark.parametrize("page", list(filter(python_blocks, PAGES)), ids=lambda page: page.name)
def test_the_python_of_a_page_runs(page, tmp_path):
    blocks, shown = zip(*python_blocks(page), strict=True)
    command = [sys.executable, "-X", "utf8", "-c", as_script(blocks)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    *printed, _ = done.stdout.split(f"{END_OF_BLOCK}\n")
    for output, text in zip(printed, shown, strict=True):
        if page == README and text is not None:
            assert output == text


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    relative = [link for link in links(page) if not urlsplit(link).scheme]
    assert [link for link in relative if not resolves(page, link)] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {README, *(target(README, link) for link in links(README))} == set()


def test_ci_runs_the_test_command_of_the_readme():
    script = (ROOT / ".ci" / "run").read_text().splitlines()
    (command,) = [line for line in script if "bin/pytest" in line]
    assert command.removesuffix(" || exit") in README.read_text(encoding="utf-8")
