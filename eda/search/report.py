"""What the search can say about itself at any moment."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from eda.arrays import Edge, Floats
from eda.search.protocol import Reason
from eda.walsh.model import WalshModel


@dataclass(frozen=True)
class Trust:
    """How far a model can be trusted, judged on points that it was not fitted to."""

    exact: bool = False
    """Whether it predicted every one of those points, up to rounding."""
    checks: int = 0
    """How many such points there were."""
    r2: float | None = None
    """Its R² on them, where there were enough to tell."""
    complete: bool = False
    """Whether every point was evaluated, so that the model is the function's full transform."""
    unfinished: bool = False
    """Whether the run ended while exact growth had signals left, so that edges may be missing."""
    misses: int = 0
    """How many of the run's own points an approximate model gets badly wrong."""
    where: str = "from all over the space"
    """Where those points lay."""
    matched: bool = False
    """Whether it predicted those points exactly, but they are too few to be sure."""

    def __str__(self) -> str:
        if self.complete:
            return "exact, since every point was evaluated"
        if self.exact:
            return f"exact so far: it predicted all {self.checks:,} unseen test points"
        if self.matched:
            tested = f"it predicted {self.checks:,} of {self.checks:,} unseen test points"
            return f"perhaps exact: {tested}, which is too few to be sure"
        if self.unfinished and self.r2 is None and not self.misses:
            return "unfinished and not yet tested, so interactions may be missing"
        verdict = "not yet tested on enough unseen points from all over the space"
        if self.r2 is not None:
            floored = math.floor(100 * min(max(self.r2, -1e6), 0.99)) / 100  # never a false 1.00
            verdict = (
                f"approximate: R² = {floored:.2f} on {self.checks:,} unseen points {self.where}"
            )
        if self.misses:
            verdict += f"; it is far off on {self.misses:,} of the run's own points"
        return (
            verdict + "; learning is unfinished, so interactions may be missing" * self.unfinished
        )


class Mean(NamedTuple):
    """The mean of a point's draws, and its standard error."""

    value: float
    error: float


class Estimate(NamedTuple):
    """The answer of a noisy run, and the baseline's value to compare it with."""

    row: int
    mean: Mean
    baseline: Mean | None = None
    fresh: int = 0
    """How many draws of the answer were made after it was chosen. If none, luck may flatter it."""
    wild: tuple[float, ...] = ()
    """The draws behind either mean that are far from the rest."""


@dataclass(frozen=True)
class Report:
    """The search's half of a result, in the sign that is maximised."""

    model: WalshModel
    trust: Trust = field(default_factory=Trust)
    reasons: Mapping[Edge, Reason] = field(default_factory=dict)
    estimate: Estimate | None = None
    hints: tuple[str, ...] = ()
    forecasts: Floats = field(default_factory=lambda: np.empty((0, 2)))
    """The points behind `trust`, as rows of a value and its prediction."""
    probed: bool = False
    """Whether the learner measured each of the model's edges, as exact growth does."""
