"""The state of a run at one moment, from which its result is made."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from eda.arrays import Indices
from eda.evaluation.driver import Driver, Request
from eda.search.archive import Archive
from eda.search.report import Estimate


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """It shares the run's archive. That only grows, so its present length stands for a copy."""

    archive: Archive
    rows: int
    best_row: int | None
    front: Indices
    held: Sequence[Request]
    """Evaluations that have not entered the archive yet, in the order asked."""
    evaluations: int
    phases: dict[str, int]
    noisy: bool
    optimising: bool
    origin_is_feasible: bool
    seed: int
    stop_reason: str | None
    converged: bool
    hints: tuple[str, ...]
    confirmed: Estimate | None
    """Under noise, the point that repeats have shown to reach the target."""

    @staticmethod
    def of(driver: Driver[Any], **fields: Any) -> "Snapshot":
        """The driver's books, with the fields that it does not know."""
        context, archive = driver.context, driver.archive
        held = sorted(driver.held, key=attrgetter("number"))
        if held and archive.goal.named:  # only an archive can say which outcomes are best
            archive = deepcopy(archive, {id(archive.space): archive.space})
            for request in held:
                archive.add(request.point, request.outcomes or request.value)
            held = []
        origin = np.zeros(archive.n, dtype=archive.space.dtype)
        return Snapshot(
            archive=archive,
            rows=len(archive),
            best_row=archive.best_row,
            front=archive.front,
            held=held,
            evaluations=driver.evaluations,
            phases=dict(driver.phases),
            noisy=context.noisy,
            optimising=context.optimising,
            origin_is_feasible=bool(context.feasible.contains(origin)[0]),
            **fields,
        )
