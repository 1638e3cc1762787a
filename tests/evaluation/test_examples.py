import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"

EXPLAINING = "explain_prediction.py"

# The least best value that each must print; the last three are the optima.
EXPECTED = {
    "tune_pipeline.py": 0.96,
    "external_program.py": 15,
    "ask_tell.py": 18.5,
    "own_learner.py": 29,
}


def test_the_explanation_accounts_for_the_whole_prediction():
    example = runpy.run_path(str(EXAMPLES / EXPLAINING))
    ends = example["classifier"].decision_function([example["case"], example["typical"]])
    assert sum(example["told"].shapley.values()) == pytest.approx(ends[0] - ends[1])
    assert example["told"].trust.r2 > 0.8


@pytest.mark.parametrize(
    "name", sorted({path.name for path in EXAMPLES.glob("*.py")} - {EXPLAINING, "fitness.py"})
)
def test_the_example_finds_a_good_point(name, capsys):
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    best = re.search(r"Best value +(\S+)", capsys.readouterr().out)
    assert float(best[1]) >= EXPECTED[name]
