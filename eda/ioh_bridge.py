"""The search as one of IOHprofiler's algorithms."""

from typing import Any

from eda.api import solve
from eda.checks import seed_or_drawn, whole_number
from eda.evaluation.ioh_problems import read_ioh_problem
from eda.run.options import known_options
from eda.run.result import Result


class IOHAlgorithm:
    """The search as an algorithm for `ioh.Experiment`.

    Each call runs on one problem, until the budget is spent or `ioh` sees the optimum, and then
    advances the seed by one. Other options are those of `eda.maximize`.
    """

    def __init__(self, budget: int | None = None, *, seed: int | None = None, **options: Any):
        self.budget = None if budget is None else whole_number("budget", budget)
        self.seed = seed_or_drawn(seed)
        self.options = known_options(options)

    def __call__(self, problem: Any) -> Result:
        """Optimise one problem."""
        options = {"progress": False, **self.options}
        callback = options.pop("callback", None)

        def done(result: Result) -> bool:
            return bool((callback and callback(result)) or problem.state.optimum_found)

        seed, self.seed = self.seed, self.seed + 1
        _, minimize = read_ioh_problem(problem, None, minimize=None)
        return solve(
            problem, minimize=minimize, budget=self.budget, seed=seed, callback=done, **options
        )

    def __repr__(self) -> str:
        return "walsh-eda"
