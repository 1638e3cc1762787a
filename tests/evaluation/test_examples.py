import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"

# The least best value that each must print; the last three are the optima.
EXPECTED = {
    "feature_selection.py": 0.95,
    "external_program.py": 15,
    "ask_tell.py": 18.5,
    "own_learner.py": 29,
}


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_the_example_finds_a_good_point(name, capsys):
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    best = re.search(r"Best value +(\S+)", capsys.readouterr().out)
    assert float(best[1]) >= EXPECTED[name]
