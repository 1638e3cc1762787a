"""What the search can say about itself at any moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from eda.arrays import Edge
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

    def __str__(self) -> str:
        if self.complete:
            return "exact, since every point was evaluated"
        if self.exact:
            return f"exact on {self.checks:,} fresh checks"
        verdict = "not yet checked on fresh points"
        if self.r2 is not None:
            verdict = f"approximate, R² = {self.r2:.3f} on {self.checks:,} points"
            verdict += " it was not fitted to"
        return verdict + "; unfinished, so edges may be missing" * self.unfinished


class Estimate(NamedTuple):
    """The best point of a noisy run, by its estimated value."""

    row: int
    value: float
    standard_error: float


@dataclass(frozen=True)
class Report:
    """The search's half of a result, in the sign that is maximised."""

    model: WalshModel
    trust: Trust = field(default_factory=Trust)
    reasons: Mapping[Edge, Reason] = field(default_factory=dict)
    estimate: Estimate | None = None
    hints: tuple[str, ...] = ()
