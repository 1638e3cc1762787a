"""The search as one of IOHprofiler's algorithms."""

from typing import Any

import numpy as np

from eda.api import solve
from eda.checks import seed_or_drawn, whole_number
from eda.evaluation.ioh_problems import read_ioh_problem
from eda.run.options import known_options
from eda.run.result import Result


class IOHAlgorithm:
    """The search as an algorithm for `ioh.Experiment`.

    Each call runs on one problem, until the budget is spent or `ioh` sees the optimum, and then
    advances the seed by one. An experiment copies the algorithm for each problem, so a copy mixes
    the problem's number, instance and size into its seeds. Other options are those of `maximize`.
    """

    def __init__(self, budget: int | None = None, *, seed: int | None = None, **options: Any):
        self.budget = None if budget is None else whole_number("budget", budget)
        self.seed = seed_or_drawn(seed)
        self.options = known_options(options)
        self._copied = False

    def __call__(self, problem: Any) -> Result:
        """Optimise one problem."""
        options = {"progress": False, **self.options}
        callback = options.pop("callback", None)

        def done(result: Result) -> bool:
            return bool((callback and callback(result)) or problem.state.optimum_found)

        seed, self.seed = self.seed, self.seed + 1
        if self._copied:
            about = problem.meta_data
            identity = [about.problem_id, about.instance, about.n_variables]
            seed = int(np.random.SeedSequence([seed, *map(abs, identity)]).generate_state(1)[0])
        f, space, minimize = read_ioh_problem(problem, None, minimize=None)
        return solve(
            f, space, minimize=minimize, budget=self.budget, seed=seed, callback=done, **options
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _copied=True)

    def __repr__(self) -> str:
        return "walsh-eda"
