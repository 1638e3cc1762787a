"""The one type that every source of problems returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from eda.arrays import Indices
from eda.search.goal import Goal
from eda.space.constraints import Constraint
from eda.space.space import Point, Space
from eda.walsh.model import WalshModel


@dataclass(frozen=True)
class Problem:
    """A function of n variables, with what is known about it. An optimiser sees only values."""

    name: str
    n: int
    function: Callable[[Any], Any]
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
    space: Space | None = None
    """The variables' levels, in a problem whose function takes a dict. Otherwise it takes bits."""
    baseline: Mapping[str, Any] | Sequence[int] | None = None
    """The setting in use, which others are compared with."""
    constraints: tuple[Constraint, ...] = ()
    candidates: Any = None
    """The only points that the function knows, where it does not know all."""
    goal: Goal | None = None
    """The objectives and requirements, if the function returns named outcomes."""

    def __call__(self, x: Point) -> Any:
        return self.function(x)

    @property
    def variables(self) -> Space:
        """The space of any problem, to be given to `eda.maximize` in place of n."""
        return self.space or Space.of(self.n, self.names)

    @property
    def target(self) -> float | None:
        """The value at which a search may stop: the optimum, or else the bound."""
        return self.bound if self.optimum is None else self.optimum
