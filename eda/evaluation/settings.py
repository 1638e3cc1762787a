"""A run's options, checked before any evaluation."""

import math
import os
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from eda import checks, limits
from eda.evaluation.values import as_points
from eda.search.protocol import Learner

if TYPE_CHECKING:
    from eda.run.result import Result

USUAL_BATCH_SIZE = 16
"""For a vectorized function, and for an executor that does not tell its size."""


@dataclass(kw_only=True)
class Settings:
    """The options of `eda.maximize`, where each is described, and the kind of run."""

    n: int
    minimize: bool = False
    optimising: bool = True
    budget: int | None = None
    target: float | None = None
    seed: int | None = None
    learner: str | Learner = "subset-walsh"
    progress: bool = True
    noisy: bool = False
    on_error: str = "raise"
    workers: int = 1
    executor: Executor | None = None
    batch_size: int | None = None
    vectorized: bool = False
    journal: str | os.PathLike[str] | None = None
    x0: ArrayLike | None = None
    max_time: float | None = None
    timeout: float | None = None
    names: Iterable[object] | None = None
    callback: "Callable[[Result], object] | None" = None

    def __post_init__(self) -> None:
        self.n = checks.check_n(self.n)
        self.names = checks.as_names(self.names, self.n)
        if self.x0 is not None:
            self.x0 = as_points(self.x0, self.n, "x0")
        if self.seed is not None:
            self.seed = checks.whole_number("seed", self.seed, least=0)
        if not isinstance(self.journal, str | os.PathLike | None):
            raise TypeError(f"journal must be a path, not {self.journal!r}")
        self._check_stopping()
        self._check_execution()

    @property
    def sign(self) -> float:
        """What turns the user's values into ones to maximise, and back."""
        return -1.0 if self.minimize else 1.0

    @property
    def points_at_once(self) -> int:
        """The batch size, given or implied."""
        if self.batch_size is not None:
            return self.batch_size
        if self.vectorized:
            return USUAL_BATCH_SIZE * self.workers
        if self.executor is not None and self.workers == 1:
            return int(getattr(self.executor, "_max_workers", USUAL_BATCH_SIZE))
        return self.workers

    @property
    def most_evaluations(self) -> int:
        """The budget, or the cap that stands in for it."""
        return min(self.budget or limits.default_budget(self.n), limits.most_evaluations(self.n))

    def _check_stopping(self) -> None:
        if self.target is not None:
            if not isinstance(self.target, Real) or not math.isfinite(self.target):
                raise ValueError(f"target must be a finite number, not {self.target!r}")
            self.target = float(self.target)
        if self.max_time is not None:
            self.max_time = checks.seconds("max_time", self.max_time)
        if self.callback is not None and not callable(self.callback):
            raise TypeError(f"callback must be a function of the result, not {self.callback!r}")
        if self.budget is not None:
            self.budget = checks.whole_number("budget", self.budget)
            self._check_memory(self.budget if self.noisy else min(self.budget, 2**self.n))

    def _check_memory(self, evaluations: int) -> None:
        # Beside another way to stop, a huge budget only means "do not stop for the count".
        open_ended = not self.optimising or self.target is not None
        if open_ended or self.max_time or self.callback:
            return
        if evaluations > (most := limits.most_evaluations(self.n)):
            raise ValueError(
                f"a budget of {self.budget:,} is past the limit of {most:,} evaluations of "
                f"{self.n:,} bits, which fill {limits.MAX_ARCHIVE_BYTES >> 30} GiB of memory"
            )

    def _check_execution(self) -> None:
        if self.on_error not in ("raise", "skip"):
            raise ValueError(f"on_error must be 'raise' or 'skip', not {self.on_error!r}")
        self.workers = checks.whole_number("workers", self.workers, most=limits.MAX_WORKERS)
        if self.batch_size is not None:
            self.batch_size = checks.whole_number(
                "batch_size", self.batch_size, most=limits.MAX_BATCH_SIZE
            )
        if self.timeout is not None:
            self.timeout = checks.seconds("timeout", self.timeout)
        if self.executor is None:
            return
        if hasattr(self.executor, "get_executor"):  # a Dask client
            self.executor = self.executor.get_executor()
        if not hasattr(self.executor, "submit"):
            raise TypeError(f"executor must be a concurrent.futures one, not {self.executor!r}")
        if self.timeout is not None:
            raise ValueError(
                "timeout needs a process that the run may kill: give workers=N, not executor"
            )
