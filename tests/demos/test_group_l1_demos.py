import numpy as np
import pytest
from click.testing import CliRunner

from runners.cli import main
from runners.demos import group_l1
from runners.demos.ugm import METHODS, Demo

SMALL = ["--nodes", "4", "--features", "1", "--train", "80", "--test", "50"]


def test_groups_vanish_together_except_under_the_1_norm(monkeypatch):
    monkeypatch.setattr(group_l1, "STEPS", 100)
    paths = group_l1.paths(group_l1.generate(cases=100, variables=15, group_size=3, seed=0))
    spreads = [
        np.ptp(group_l1.vanishing_strengths(p).reshape(5, 3), axis=1) for p in paths.values()
    ]
    assert [spread.any() for spread in spreads] == [True, False, False]


def test_the_paths_are_plotted(tmp_path, monkeypatch):
    monkeypatch.setattr(group_l1, "STEPS", 20)
    result = CliRunner().invoke(main, ["demo", "group-l1", "--out", str(tmp_path)])
    assert "Coefficients at strength 500" in result.stdout
    assert {path.name for path in tmp_path.iterdir()} == {"group-l1.png", "group-l1.pdf"}


def test_the_twelve_methods_are_printed_and_drawn(tmp_path):
    result = CliRunner().invoke(main, ["demo", "ugm", *SMALL, "--out", str(tmp_path)])
    for method, line in zip(METHODS, result.stdout.splitlines()[3:], strict=True):
        assert line.startswith(method.name)
        assert f"{method.published:.3f}" in line
    assert (tmp_path / "ugm.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--nodes", "30", "--inference", "exact"], "use 'loopy'"),
        (["--edge-strength", "x"], "nor cv"),
    ],
)
def test_impossible_settings_are_refused_before_any_method(options, message):
    result = CliRunner().invoke(main, ["demo", "ugm", *options])
    assert (result.exit_code > 0, result.stdout) == (True, "")
    assert message in result.stderr


def test_a_strong_penalty_finds_most_true_edges_and_few_false_ones():
    demo = Demo(edge_strength=64)
    data = demo.generate()
    (outcome,) = demo.run(data, [m for m in METHODS if m.name == "Discriminative: L1-L2"])
    assert len(set(outcome.graph.edges) & set(data.edges)) >= 0.75 * len(data.edges)
    assert len(set(outcome.graph.edges) - set(data.edges)) <= 3
    assert outcome.error < 0.2
