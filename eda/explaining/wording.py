"""Numbers, lists and verdicts, as summaries, plots and pages all write them."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from eda.search.report import Trust
from eda.space.levels import text
from eda.space.space import Space
from eda.text import LABEL_WIDTH
from eda.walsh.model import WalshModel
from eda.walsh.variance import variance_shares

LINE_WIDTH = 100 - LABEL_WIDTH

POOR_R2 = 0.5
"""A model that explains less than half of the variance is called poor."""


def amount(value: float, error: float | None = None, sign: str = "+") -> str:
    """A difference to four digits, or to the second digit of its error."""
    if error is not None and 1e-4 * abs(value) < error < math.inf:
        places = 1 - math.floor(math.log10(error))
        return f"{round(value, places) + 0.0:{sign}.8g} ± {round(error, places):.8g}"
    return f"{value:{sign}.0f}" if 1e4 <= abs(value) < 1e10 else f"{value:{sign}.4g}"


def counted(count: int, noun: str) -> str:
    """As in "1 change" and "1,200 changes"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def level_text(space: Space, variable: int, number: int) -> str:
    """A variable's level by its number. An empty one stays visible."""
    return text(space.levels[variable][number]) or '""'


def listed(items: Sequence[str], most: int | None = None) -> list[str]:
    """Items with commas between, in lines that never break within one."""
    if most is not None and len(items) > most:
        items = [*items[:most], f"and {len(items) - most:,} more"]
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) + len(", ,") <= LINE_WIDTH:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    return [f"{line}," for line in lines[:-1]] + lines[-1:]


def percentage(share: float) -> str:
    """A share that is not zero, and so never reads as 0%."""
    return f"{share:.0%}" if share >= 0.01 else f"{100 * share:.1g}%"


def important(model: WalshModel, count: int) -> list[str]:
    """Lines that rank the variables by the share of the model's variance that involves them."""
    shares, labels = variance_shares(model), model.space.labels
    ranked = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
    return listed([f"{labels[i]} {percentage(shares[i])}" for i in ranked], count)


def columns(rows: Iterable[tuple[str, str]]) -> list[str]:
    """Amounts and their labels, lined up."""
    rows = list(rows)
    width = max((len(first) for first, _ in rows), default=0)
    return [f"{first:<{width}}  {second}" for first, second in rows]


def is_exact(trust: Trust) -> bool:
    """Whether the model has matched the function wherever it was tested."""
    return trust.exact or trust.complete


def is_poor(trust: Trust) -> bool:
    """Whether the model is known to predict badly."""
    return not is_exact(trust) and trust.r2 is not None and trust.r2 < POOR_R2


def caution(trust: Trust) -> str:
    """What must stand beside anything that is read from this model. Empty if it is exact."""
    if is_exact(trust):
        return ""
    if is_poor(trust):
        return f"The model is poor (R² = {trust.r2:.2f}), so what is read from it is a rough guide."
    if trust.unfinished:
        return "The model is unfinished, so interactions may be missing."
    if trust.r2 is None:
        return "The model has not been tested on unseen points, so this is a rough guide."
    return f"The model is approximate (R² = {min(trust.r2, 0.99):.2f} on unseen points)."
