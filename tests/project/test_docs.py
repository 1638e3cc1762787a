"""The README and the manual: their examples run and print what they show, and links lead on.

A page's blocks run in order, in one empty folder. A block that opens with a comment such as
`# space.toml` is saved as that file. Python is run, and so is a block marked `sh run`. A text
block that follows is its output, in which a line `...` stands for any lines.
"""

import inspect
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name
from urllib.parse import unquote, urlsplit

import click
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

import eda
import problems
import runners
from runners.cli import main

ROOT = Path(__file__).parents[2]
README, REFERENCE = ROOT / "README.md", ROOT / "docs" / "python.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def has_examples(page):
    return any(block.info in ("python", "sh run") for block in parse(page))


def commands(text):
    """The arguments of each line that starts with `walsh-eda`."""
    lines = re.findall(r"^walsh-eda (.*)", text.replace("\\\n", " "), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def is_excerpt(shown, printed):
    parts = (r"(.*\n)*" if line == "...\n" else re.escape(line) for line in shown.splitlines(True))
    return re.fullmatch("".join(parts), printed)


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


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for block, following in pairwise([*parse(page), None]):
        if block.type == "fence" and (file := re.match(r"# (\w+\.\w+)\n", block.content)):
            Path(file[1]).write_text(block.content, encoding="utf-8")
        elif block.info == "sh run":
            for arguments in commands(block.content):
                done = CliRunner().invoke(main, arguments, catch_exceptions=False)
                assert done.exit_code == 0, done.output
        elif block.info == "python":
            # On the lines that it has in its page, so that a traceback points there.
            exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), names)
            printed = capsys.readouterr().out
            if following and following.info == "text":
                assert is_excerpt(following.content, printed), printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_of_a_page_have_their_flags(page):
    blocks = [block.content for block in parse(page) if block.type in ("fence", "code_block")]
    for arguments in commands("\n".join(blocks)):
        command, context = main, click.Context(main)
        while isinstance(command, click.Group):
            command = command.get_command(context, arguments.pop(0))
        flags = {flag for each in command.params for flag in each.opts + each.secondary_opts}
        assert {word for word in arguments if word.startswith("--")} <= flags


def test_the_reference_has_every_export_and_option_in_its_docstring_s_words():
    def opening(thing):
        return inspect.getdoc(thing).splitlines()[0]

    text = REFERENCE.read_text(encoding="utf-8")
    listed = set(re.findall(r"^- `([\w.]+)`: (.*)", text, re.MULTILINE))
    exports = {f"{own.__name__}.{name}" for own in (eda, problems, runners) for name in own.__all__}
    dotted = exports | {name for name, _ in listed if "." in name}
    expected = {(name, opening(resolve_name(name))) for name in dotted}
    members = inspect.getmembers(eda.Result)
    expected |= {(name, opening(member)) for name, member in members if name[0] != "_"}
    options = re.findall(r"^ +(\w+): (.*)", inspect.getdoc(eda.maximize), re.MULTILINE)
    assert {name for name, _ in options} == inspect.signature(eda.maximize).parameters.keys() - {
        "f"
    }
    assert listed == expected | set(options)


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
