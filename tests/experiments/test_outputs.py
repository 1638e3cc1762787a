import csv
import json
import zipfile
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from problems import Problem
from runners import read_grid
from runners.cli import main
from runners.experiments.summary import summarise
from runners.report import curves, style
from runners.report.hypergraphs import hypergraphs

AWKWARD = '=HYPERLINK("x") <script>$\\bad{$ & 名前</script>'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text.append(data.strip())


def walsh_eda(line):
    return CliRunner().invoke(main, line.split())


def test_the_command_reports_with_every_kind_of_figure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = walsh_eda(
        "compare trap:n=4,k=2 trap:n=6,k=2 --seeds 2 --budget 60 --out out "
        "--learners subset-walsh-paper:samples=3,max_order=4,random"
    )
    assert done.exit_code == 0, done.output
    assert "subset-walsh-paper:samples=3,max_order=4  " in done.stdout
    assert "8/8" in done.stderr
    figures = sorted(Path("out/figures").iterdir())
    kinds = [path.name.split("-")[0] for path in figures]
    assert kinds == [*["convergence"] * 2, *["hypergraphs"] * 2, "scaling", *["structure"] * 2]
    assert all(path.read_bytes().startswith(b"%PDF") for path in figures)
    page = Path("out/report.html")
    sources = [attributes["src"] for _, attributes in Page(page).tags if "src" in attributes]
    assert [source[:11] for source in sources] == ["data:image/"] * len(figures)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_grid_is_read_as_editors_save_it(tmp_path, encoding):
    path = tmp_path / "grid.toml"
    path.write_bytes('problems = ["ones"]\r\nout = "résumé"\r\n'.encode(encoding))
    assert read_grid(path)["out"] == tmp_path / "résumé"


def test_flags_override_a_grid(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("grid.toml").write_text(
        'problems = ["ones"]\nlearners = ["random"]\nbudget = 9\nseeds = 5'
    )
    assert walsh_eda("compare grid.toml --seeds 1 --no-report").exit_code == 0
    _, row = Path("comparison/results.csv").read_text().splitlines()
    assert row.startswith("ones,random,0,9,")


@pytest.mark.parametrize(
    ("line", "grid", "message"),
    [
        ("compare g.toml", "problems = [", "g.toml: is not valid TOML"),
        ("compare g.toml", "bugdet = 5", "has the key 'bugdet'; choose from problems"),
        ("compare g.toml", "budget = 5", "names no problems"),
        ("compare g.toml ones", "", "give it alone"),
        ("compare ones --format maxcut", "", "are for files"),
        ("report .", "", "there are no runs"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, monkeypatch, line, grid, message):
    monkeypatch.chdir(tmp_path)
    Path("g.toml").write_text(grid)
    done = walsh_eda(line)
    assert done.exit_code == 1
    assert message in done.stderr
    assert done.stderr.count("\n") == 1


def test_names_stay_text_in_the_spreadsheet_and_the_page_which_can_be_rebuilt(compare):
    learner = {"name": "subset-walsh", "label": AWKWARD}
    problems = [Problem(AWKWARD, 4, lambda x: x.prod() - 2), Problem("fails", 4, lambda x: "<b>")]
    comparison = compare(problems, learner, seeds=1, report=True)
    page = Page(Path("out/report.html"))
    assert AWKWARD in page.text
    assert any("got '<b>'" in text for text in page.text)
    assert not {"script", "b"} & {tag for tag, _ in page.tags}
    with Path("out/results.csv").open(encoding="utf-8", newline="") as file:
        row = next(csv.DictReader(file))
    assert row["problem"] == row["learner"] == f"'{AWKWARD}"
    assert row["best_fitness"] == "-1.0"

    original = Path("out/report.html").read_bytes()
    Path("out/report.html").unlink()
    assert str(comparison) in walsh_eda("report out").stdout
    assert Path("out/report.html").read_bytes() == original


def test_a_users_function_gets_only_the_columns_that_are_known(compare):
    comparison = compare(lambda x: x.sum(), "subset-walsh", n=10, seeds=1, report=True)
    _, headings, row, *_ = str(comparison).splitlines()
    assert headings.split() == ["Learner", "Best", "p", "R²"]
    assert row.split() == ["subset-walsh", "10", "leader", "1.00"]
    text = Page(Path("out/report.html")).text
    assert "best 10" in text
    assert "ERT, 95%" not in text


def test_a_failure_names_the_line_of_the_users_file(compare):
    Path("mine.py").write_text(
        "import json\n"
        "def read():\n    return json.loads('')\n"
        "class Learner:\n    def learn(self, context):\n        return read()\n"
    )
    (run,) = compare("ones", "mine.py:Learner", seeds=1).runs
    assert run.error.endswith("(char 0) (mine.py, line 3)")


def test_curves_show_the_median_distance_and_the_share_solved(make_run):
    ends = [(10.0, 10.0, 5), (20.0, 18.0, None), (30.0, 21.0, None)]
    runs = [
        make_run(
            seed=seed,
            optimum=optimum,
            history=[(1, 0.0), (5, best)],
            evaluations=9,
            evaluations_to_optimum=hit,
        )
        for seed, (optimum, best, hit) in enumerate(ends)
    ]
    distance, solved = (ax.lines[0] for ax in curves.convergence(runs, style.looks("a")).axes)
    assert distance.get_ydata().tolist() == [20] * 4 + [2] * 5
    assert solved.get_xydata().tolist() == [[1, 0], [5, 1 / 3], [9, 1 / 3]]
    assert curves.scaling([(8, *summarise(runs))], style.looks("a")) is None


def test_hypergraphs_count_what_is_missed_and_false(make_run):
    run = make_run(n=5, hyperedges=[(0, 1), (3, 4)], true_hyperedges=[(0, 1), (1, 2), (0, 2, 3)])
    titles = [ax.get_title() for ax in hypergraphs([run]).axes]
    assert titles == ["The truth, seed 0\n3 hyperedges", "a\n1 found, 2 missed, 1 false"]


def test_without_a_truth_the_layout_serves_every_learner(make_run):
    chain = [(0, 7), (2, 7), (2, 5), (5, 8)]
    runs = [make_run("a", n=9, hyperedges=[]), make_run("b", n=9, hyperedges=chain)]
    both, alone = hypergraphs(runs).axes[1], hypergraphs(runs[1:]).axes[0]
    assert [t.get_position() for t in both.texts] == [t.get_position() for t in alone.texts] != []


def test_the_export_has_each_run_as_ioh_would_have_logged_it(compare):
    pytest.importorskip("ioh")
    problem = Problem(f"../{AWKWARD}", 12, np.sum, minimize=True)
    comparison = compare(problem, "one-plus-one", budget=150)
    comparison.export_ioh()
    with zipfile.ZipFile(comparison.export_ioh()) as archive:
        (index,) = [Path(name) for name in archive.namelist() if name.endswith(".json")]
        info = json.loads(archive.read(index.as_posix()))
        (scenario,) = info["scenarios"]
        data = archive.read((index.parent / scenario["path"]).as_posix()).decode()
    assert (info["maximization"], info["algorithm"]["name"]) == (False, "one-plus-one")
    blocks = data.split("evaluations raw_y")[1:]
    for run, logged, block in zip(comparison.runs, scenario["runs"], blocks, strict=True):
        assert (logged["evals"], logged["best"]["y"]) == (150, run.best_fitness)
        lines = [tuple(map(float, line.split())) for line in block.strip().splitlines()]
        assert lines == [*run.history, (150, run.best_fitness)]
