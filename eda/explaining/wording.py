"""Numbers, lists and verdicts, as summaries, plots and pages all write them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from eda.search.report import Trust
from eda.space.levels import text
from eda.space.space import Space
from eda.text import LABEL_WIDTH
from eda.walsh.model import WalshModel
from eda.walsh.variance import variance_shares

LINE_WIDTH = 100 - LABEL_WIDTH

LEAST_SHARE = 0.005
"""A variable with a smaller share of the variance is left out of a ranking."""

POOR_R2 = 0.5
"""A model that explains less than half of the variance is called poor."""


def amount(value: float, error: float | None = None, sign: str = "+", digits: int = 4) -> str:
    """A number to so many digits, or as far as its error supports, and then that error.

    An error has one digit, or two if it begins with a 1. One that is past those digits is left out.
    """
    if error is not None and 10.0**-digits * abs(value) < error < math.inf:
        places = -math.floor(math.log10(error / 1.95))
        style = f".{max(places, 0)}f" if -10 < places < 10 else ".8g"
        return f"{round(value, places) + 0.0:{sign}{style}} ± {round(error, places):{style}}"
    return f"{value:{sign}.0f}" if 10**digits <= abs(value) < 1e10 else f"{value:{sign}.{digits}g}"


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
    """A share in whole percent. One that is small but not zero says so."""
    return "under 1%" if 0 < share < LEAST_SHARE else f"{share:.0%}"


def important(model: WalshModel, count: int) -> list[str]:
    """Lines that rank the variables by the share of the model's variance that involves them."""
    shares, labels = variance_shares(model), model.space.labels
    ranked = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares >= LEAST_SHARE)]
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
        return "The model is poor, so what is read from it is a rough guide."
    if trust.unfinished:
        return "The model is unfinished, so interactions may be missing."
    if trust.matched:
        return "The model gives every value so far, but has had few tests."
    if trust.r2 is None:
        return "The model has not been tested all over the space, so its predictions are guesses."
    return f"The model is {replace(trust, misses=0)}."
