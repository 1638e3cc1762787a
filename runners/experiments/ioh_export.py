"""Runs for IOHanalyzer, replayed through ioh's own logger."""

import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from eda.extras import require
from runners.experiments.records import Run, slug
from runners.experiments.summary import by_learner

FIRST_PROBLEM_ID = 1001
"""Past the numbers of ioh's own suites, so that their data can be loaded beside ours."""


def export(folder: Path, runs: Sequence[Run]) -> Path:
    """Write the folder iohanalyzer/ afresh, and return the path of a zip archive of it."""
    ioh = require("ioh", "ioh")
    root = folder / "iohanalyzer"
    if root.exists():
        shutil.rmtree(root)
    root.mkdir()
    runs = [run for run in runs if run.history]
    families = _plain_names(run.family for run in runs)
    learners = _plain_names(run.learner for run in runs)
    ids = {family: number for number, family in enumerate(families, FIRST_PROBLEM_ID)}
    for learner, own in by_learner(runs).items():
        logger = ioh.logger.Analyzer(
            [ioh.logger.trigger.ON_IMPROVEMENT],
            root=str(root),
            folder_name=slug(learner),
            algorithm_name=learners[learner],
            algorithm_info="walsh-eda compare",
        )
        for run in own:
            direction = ioh.OptimizationType.MIN if run.minimize else ioh.OptimizationType.MAX
            name = families[run.family]
            problem = ioh.MetaData(ids[run.family], run.seed + 1, name, run.n, direction)
            logger.attach_problem(problem)
            _replay(ioh, logger, run)
            logger.reset()
        logger.close()
    return Path(shutil.make_archive(str(root), "zip", root))


def _replay(ioh: Any, logger: Any, run: Run) -> None:
    """Log each improvement, and then the last evaluation, so that the run's length is right."""
    assert run.x is not None and run.evaluations is not None
    x = [float(bit) for bit in run.x]
    last, best = run.history[-1]
    optimum = ioh.RealSolution(x, best if run.optimum is None else run.optimum)
    steps = [(count, value, True) for count, value in run.history]
    if last < run.evaluations:
        steps.append((run.evaluations, best, False))
    for count, value, improved in steps:
        logger.call(ioh.LogInfo(count, *[value] * 6, x, [], [], optimum, improved))


def _plain_names(labels: Iterable[str]) -> dict[str, str]:
    """Distinct names that ioh can put into paths and JSON as they are."""
    names: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        name = re.sub(r"[^A-Za-z0-9=.,+-]+", "_", label)[-80:]
        names[label] = slug(label) if name in names.values() else name
    return names
