"""What a structure learner is given, and what it gives back.

A learner never calls the fitness function. It writes `values = yield points`, and the driver
answers with one value a row: higher is better, NaN is a failure and -inf is infeasible. A point
that was evaluated before is answered free, except in a noisy run, where it is evaluated again.
The run may end at any `yield`.
"""

import math
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol, TypeVar, cast

import numpy as np

from eda.arrays import Edge, Floats, Points
from eda.network.fit import Network
from eda.search.archive import Archive
from eda.search.models import OutcomeModel
from eda.space.feasible import FeasibleSet
from eda.space.space import Space
from eda.walsh.link import Link
from eda.walsh.model import WalshModel

T = TypeVar("T")


class Batch(NamedTuple):
    """Points to evaluate, with the phase that they are charged to: one for all, or one each."""

    points: Points
    phase: str | Sequence[str]
    partial: bool = False
    """An asynchronous run may answer before every value is known, with NaN for the others."""


Probing = Generator[Batch | Points, Floats, T]
"""A computation that asks for values and returns a T. Bare points are charged to "learning"."""


@dataclass
class Context:
    """All that a learner may know about the run."""

    n: int
    rng: np.random.Generator
    """The only source of randomness, so that a seed fixes the run."""
    archive: Archive
    noisy: bool = False
    batch_size: int = 1
    """How many points are evaluated at once. Asking for fewer leaves workers idle."""
    optimising: bool = True
    """False when only the model is wanted, as in `learn_structure`."""
    surprises: list[int] = field(default_factory=list)
    """The archive rows that the last generation's model mispredicted."""
    effects: Floats | None = None
    """For `probe`: what changing each variable of the best point did in the climb, or NaN."""
    space: Space = cast(Space, None)  # noqa: RUF009
    """The variables and their levels; by default, the archive's."""
    feasible: FeasibleSet = cast(FeasibleSet, None)  # noqa: RUF009
    """The points that may be evaluated; by default, all."""
    budget: int | None = None
    """How many rows the archive is planned to have at the end."""
    prior: tuple[Edge, ...] = ()
    """The edges of a related problem, to be tried first."""
    target: float | None = None
    """The value at which the run ends, in the sign that is maximised."""
    plain: bool = False
    """Run the learner in DEUM as published, without the other proposers."""
    pending: dict[bytes, Points] = field(default_factory=dict)
    """The points that are handed out and have no value yet, by `point.tobytes()`."""
    left_in_time: float = math.inf
    """About how many more evaluations a time limit allows, once half of it has passed."""
    link: Link | None = None
    """For `probe`: the scale on which pairs of variables add up, if not the function's own."""

    def __post_init__(self) -> None:
        self.space = self.space or self.archive.space
        self.feasible = self.feasible or FeasibleSet(self.space)

    @cached_property
    def models(self) -> dict[str, OutcomeModel]:
        """The Bayesian fit of each outcome that the goal names, which the search samples."""
        archive, planned = self.archive, self.budget or 0
        return {
            name: OutcomeModel(archive.of(name), noisy=self.noisy, planned=planned)
            for name in archive.goal.signs
        }

    @property
    def model(self) -> OutcomeModel:
        """That of the first objective."""
        return self.models[self.archive.goal.first]

    @property
    def network(self) -> Network:
        """The network of that fit."""
        return self.model.network

    @property
    def sweep(self) -> int:
        """The evaluations that try each other level of each variable once: n, for n bits."""
        return self.space.sweep

    @property
    def left(self) -> float:
        """The evaluations still planned. A run without a plan, or past it, has no end."""
        left = (self.budget or 0) - len(self.archive)
        return left if left > 0 else math.inf

    def random_points(self, count: int) -> Points:
        """Random feasible points, one a row."""
        return self.feasible.random_points(self.rng, count)


class Reason(NamedTuple):
    """Why an edge was added: the coefficient of `partial` changed with `variable`."""

    partial: Edge
    variable: int


@dataclass
class Structure:
    """What a learner believes after one generation."""

    edges: Iterable[Edge] = ()
    """The interactions. The loop fits them, with all single variables."""
    model: WalshModel | None = None
    """The coefficients too, from a learner that has measured them; `edges` is then not read."""
    exact: bool = False
    """The model is meant to reproduce every value, so that any misprediction is a signal."""
    tolerance: float | None = None
    """The largest error of an exact model that is only rounding; by default, float64's."""
    settled: bool = True
    """False while the learner has signals left to follow. Checks wait until it is true."""
    reasons: Mapping[Edge, Reason] = field(default_factory=dict)
    logarithm: bool = False
    """Sample a fit of ln f on `edges`, as published DEUM does. It needs f > 0."""
    fixed: Sequence[int] = ()
    """The variables that the sampler must hold at their levels in the best point."""
    progress: float | None = None
    """The share of its probing that the learner has done, where it can tell."""
    grow: bool = False
    """Let the network grow its own hypergraph. `edges` are then hints, which it tests first."""


class Learner(Protocol):
    """A way to find which variables interact. Each run works on its own copy of the object.

    A learner whose generations are long may also have a method `snapshot() -> Structure`, which
    is asked what it has so far when a run ends in the middle of one.

    It may also have a generator `probe(context)`, which grows an exact model from the best point.
    The schedule calls that in place of `learn`, after a climb, while exact growth looks
    affordable. It may use what the climb has found: `context.link`, and `context.effects`, which
    are on that link's scale. `probe` gives up by returning a structure that is not exact.
    """

    def learn(self, context: Context) -> Structure | Probing[Structure]:
        """Do one generation's learning, from the archive alone or by asking for points."""
