import re
from collections import Counter
from pathlib import Path

from eda import limits

LINES = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8").splitlines()


def written(name):
    value = getattr(limits, name)
    if "BYTES" not in name:
        return f"{value:,}"
    return f"{value >> 30} GiB" if value >= 2**30 else f"{value >> 20} MiB"


def stated(lines):
    """How often each figure is the limit of a row: its first figure, or the one after "or"."""
    cells = [line.split("|")[-2] for line in lines if line.startswith("|")]
    figure = r"(?:^ (?!.*, or \d)|, or )(\d+(?:,\d{3})*(?: [MG]iB)?)"
    return Counter(found for cell in cells for found in re.findall(figure, cell))


WANTED = Counter(written(name) for name in vars(limits) if name.startswith("MAX_"))


def test_the_manual_states_each_limit_in_a_place_of_its_own():
    assert {figure: stated(LINES)[figure] for figure in WANTED} == WANTED


def test_a_missing_row_shows_although_another_has_the_same_figure():
    rest = [line for line in LINES if not line.startswith("| Variables |")]
    assert stated(rest)[written("MAX_VARIABLES")] > 0
    assert WANTED - stated(rest) == {written("MAX_VARIABLES"): 1}
