"""The one type that every source of problems returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from eda.arrays import Indices
from eda.walsh.model import WalshModel


@dataclass(frozen=True)
class Problem:
    """A function of n bits, with what is known about it. An optimiser gets only the function."""

    name: str
    n: int
    function: Callable[[Indices], float]
    minimize: bool = False
    optimum: float | None = None
    """The best value, where it is known."""
    bound: float | None = None
    """A value that no point can beat, such as the number of clauses."""
    true_model: Callable[[], WalshModel] | None = None
    """Works out the true Walsh terms, in the function's own sign, where they are known."""
    names: Sequence[str] | None = None
    quantity: str = "fitness"
    """What the function's value is, such as "cut" or "cost"."""
    violations: Callable[[Indices], int] | None = None
    """Counts the hard constraints that a point breaks, in a problem that has any."""
    notes: tuple[str, ...] = ()
    """What a user should know about how a file was read."""

    def __call__(self, x: Indices) -> float:
        return self.function(x)

    @property
    def target(self) -> float | None:
        """The value at which a search may stop: the optimum, or else the bound."""
        return self.bound if self.optimum is None else self.optimum
