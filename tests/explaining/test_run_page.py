"""A run's page, from a result, a journal and the command line, and its form in a notebook."""

import re
from html import escape, unescape

import numpy as np
import pytest
from click.testing import CliRunner

import eda
from runners.cli import main

MARKUP = "<script>alert(1)</script>"
SPACE = {
    "温度": [20, 40, 60],
    MARKUP: ["<blink>", "$x^$"],
    "salt": [False, True],
    "stir": [False, True],
}
BASELINE = {name: levels[0] for name, levels in SPACE.items()}


def taste(x):
    return 1 + x["温度"] / 20 + 5 * (x[MARKUP] == "$x^$") * x["salt"] - x["stir"]


def text(page):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", page)).split())


@pytest.fixture(scope="module")
def journal(tmp_path_factory):
    return tmp_path_factory.mktemp("run") / "run.jsonl"


@pytest.fixture(scope="module")
def result(journal):
    return eda.maximize(taste, SPACE, baseline=BASELINE, journal=journal, seed=0)


@pytest.fixture(scope="module")
def page(result, journal):
    result.report(journal.with_name("direct.html"))
    return journal.with_name("direct.html").read_text(encoding="utf-8")


def test_the_page_gives_the_answer_against_the_baseline(page):
    assert "above the baseline's 2" in text(page)
    assert "温度 20 60" in text(page)


def test_the_page_needs_no_other_file(page):
    sources = re.findall(r'(?:src|href)="([^"]{0,5})', page)
    assert "data:" in sources
    assert all(source.startswith(("data:", "#")) for source in sources)


def test_names_stay_text(page, result):
    for html in (page, result._repr_html_()):
        assert escape(MARKUP) in html
        assert MARKUP not in html
        assert "<blink>" not in html


@pytest.mark.usefixtures("result")
def test_a_journal_gives_the_same_answer_and_is_left_alone(journal):
    before = journal.read_bytes()
    done = CliRunner().invoke(main, ["report", str(journal)])
    assert done.exit_code == 0, done.output
    page = text(journal.with_suffix(".html").read_text(encoding="utf-8"))
    assert "above the baseline's 2" in page
    assert "温度 20 60" in page
    assert journal.read_bytes() == before


def test_the_command_writes_the_page(tmp_path):
    path = tmp_path / "run.html"
    done = CliRunner().invoke(main, ["run", "trap:n=8,k=4", "--seed", "0", "--report", str(path)])
    assert done.exit_code == 0, done.output
    assert "11111111" in text(path.read_text(encoding="utf-8"))


def test_a_run_without_a_value_has_a_page(tmp_path):
    eda.maximize(lambda x: -np.inf, 6, budget=10, seed=0).report(tmp_path / "run.html")
    assert "no point has had a finite value" in (tmp_path / "run.html").read_text(encoding="utf-8")
