"""Runs for IOHanalyzer, replayed through ioh's own logger."""

import math
import re
import shutil
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from eda.extras import require
from runners.experiments.records import RunRecord, slug
from runners.experiments.summary import by_learner

FIRST_PROBLEM_ID = 1001
"""Past the numbers of ioh's own suites, so that their data can be loaded beside ours."""


def export(folder: Path, runs: Sequence[RunRecord]) -> Path:
    """Write the folder iohanalyzer/ afresh, and return the path of a zip archive of it."""
    ioh = require("ioh", "ioh")
    root = folder / "iohanalyzer"
    if root.exists():
        shutil.rmtree(root)
    root.mkdir()
    runs = [run for run in runs if run.history]
    if len({run.minimize for run in runs}) > 1:  # IOHanalyzer takes one direction at a time
        runs = [_negated(run) if run.minimize else run for run in runs]
    families = _plain_names(run.family for run in runs)
    learners = _plain_names(run.learner for run in runs)
    ids = {family: number for number, family in enumerate(families, FIRST_PROBLEM_ID)}
    for learner, own in by_learner(runs).items():
        logger = ioh.logger.Analyzer(
            root=str(root),
            folder_name=slug(learner),
            algorithm_name=learners[learner],
            algorithm_info="walsh-eda compare",
        )
        for run in own:
            problem = _playback(ioh, run)
            problem.set_id(ids[run.family])
            problem.set_name(families[run.family])
            problem.attach_logger(logger)
            best_point = np.array(run.level_numbers, dtype=np.int32)
            for _ in range(run.evaluations or 0):
                problem(best_point)
            problem.reset()
            problem.detach_logger()
        logger.close()
    shutil.make_archive(str(root), "zip", root)
    return root.with_suffix(".zip")


def _negated(run: RunRecord) -> RunRecord:
    """A minimising run as one that maximises, under a name that says so."""
    history = [(evaluations, -value) for evaluations, value in run.history]
    return replace(run, family=f"{run.family}-negated", minimize=False, history=history)


def _playback(ioh: Any, run: RunRecord) -> Any:
    """An ioh problem whose k-th answer, at any point, is the run's best value after k."""
    counts, values = zip(*run.history, strict=True)
    calls = count(1)
    unseen = math.inf if run.minimize else -math.inf

    def best_so_far(_: object) -> float:
        improvements = bisect_right(counts, next(calls))
        return values[improvements - 1] if improvements else unseen

    return ioh.wrap_problem(
        best_so_far,
        "walsh-eda playback",
        ioh.ProblemClass.INTEGER,
        dimension=run.n,
        instance=run.seed + 1,
        optimization_type=ioh.OptimizationType.MIN if run.minimize else ioh.OptimizationType.MAX,
    )


def _plain_names(labels: Iterable[str]) -> dict[str, str]:
    """Distinct names that ioh can put into paths and JSON as they are."""
    names: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        name = re.sub(r"[^A-Za-z0-9=.,+-]+", "_", label)[-80:]
        names[label] = slug(label) if name in names.values() else name
    return names
