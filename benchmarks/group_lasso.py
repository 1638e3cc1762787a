"""The time that `GroupLasso`, skglm, celer and adelie take for one path at equal accuracy.

    pip install ".[peers]"
    python -m venv adelie-env && adelie-env/bin/pip install adelie
    python benchmarks/group_lasso.py --adelie-python adelie-env/bin/python

adelie needs NumPy 1, hence its own environment. The design is 2000×5000 standard normal, in
groups of 5 of which 20 are active, with unit noise; the path has 30 strengths down to a hundredth
of the critical one. Each solver runs in its own process, on one thread, at ever tighter
tolerances. Its time is the least warm CPU time of a tolerance that is accurate at every strength.
"""

import argparse
import json
import os
import subprocess
import sys
import time

import numpy as np

CASES, COLUMNS, GROUP_SIZE, ACTIVE_GROUPS, STRENGTHS = 2000, 5000, 5, 20, 30
ACCURACY = 1e-6
TOLERANCES = 10.0 ** -np.arange(1, 16.1, 0.5)
STARTS = np.arange(0, COLUMNS, GROUP_SIZE)


def group_norms(weights: np.ndarray) -> np.ndarray:
    """The 2-norm of each group, along the last axis."""
    return np.sqrt(np.add.reduceat(weights**2, STARTS, axis=-1))


def problem(seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """X, in the column order that every solver prefers, y, and the strengths on our scale."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((COLUMNS, CASES)).T
    active = np.repeat(rng.permutation(len(STARTS)) < ACTIVE_GROUPS, GROUP_SIZE)
    y = X @ (active * rng.standard_normal(COLUMNS)) + rng.standard_normal(CASES)
    return X, y, 2 * group_norms(y @ X).max() * np.geomspace(1, 0.01, STRENGTHS)


def ours(X: np.ndarray, y: np.ndarray, strengths: np.ndarray, tol: float) -> np.ndarray:
    """One row of weights for each strength, as from all four solvers."""
    import eda

    lasso = eda.GroupLasso(np.arange(COLUMNS) // GROUP_SIZE, fit_intercept=False, tol=tol)
    return lasso.path(X, y, strengths=strengths).weights


def skglm(X: np.ndarray, y: np.ndarray, strengths: np.ndarray, tol: float) -> np.ndarray:
    """Warm-started fits. The peers' loss is a mean and has a ½, so their strengths are smaller."""
    from skglm import GroupLasso

    lasso = GroupLasso(GROUP_SIZE, tol=tol, fit_intercept=False, warm_start=True)
    alphas = strengths / (2 * CASES)
    return np.array([lasso.set_params(alpha=alpha).fit(X, y).coef_.copy() for alpha in alphas])


def celer(X: np.ndarray, y: np.ndarray, strengths: np.ndarray, tol: float) -> np.ndarray:
    """Its own path function, with the pruning that its estimator uses."""
    from celer import celer_path

    options = {"groups": GROUP_SIZE, "tol": tol, "max_iter": 100, "prune": True}
    return celer_path(X, y, "grouplasso", alphas=strengths / (2 * CASES), **options)[1].T


def adelie(X: np.ndarray, y: np.ndarray, strengths: np.ndarray, tol: float) -> np.ndarray:
    """Its own path function, told not to weight the groups or to stop early."""
    from adelie import glm, grpnet

    options = {"tol": tol, "intercept": False, "early_exit": False, "progress_bar": False}
    penalty, alphas = np.ones(len(STARTS)), strengths / (2 * CASES)
    state = grpnet(X, glm.gaussian(y), groups=STARTS, penalty=penalty, lmda_path=alphas, **options)
    return state.betas.toarray()


SOLVERS = {"GroupLasso": ours, "skglm": skglm, "celer": celer, "adelie": adelie}


def bounds(
    X: np.ndarray, y: np.ndarray, strengths: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The objective at each strength, and the dual value of the rescaled residual."""
    residuals = y - weights @ X.T
    primal = (residuals**2).sum(axis=1) + strengths * group_norms(weights).sum(axis=1)
    duals = (
        residuals / np.maximum(2 * group_norms(residuals @ X).max(axis=1) / strengths, 1)[:, None]
    )
    return primal, y @ y - ((y - duals) ** 2).sum(axis=1)


def measure(name: str, seed: int, repeats: int) -> list[dict]:
    """Tighten the tolerance until the duality gap is small enough."""
    data, runs = problem(seed), []
    SOLVERS[name](*data, TOLERANCES[0])  # compiles
    for tol in TOLERANCES:
        seconds = []
        for _ in range(repeats):
            start = time.process_time()
            weights = SOLVERS[name](*data, tol)
            seconds.append(time.process_time() - start)
        primal, dual = bounds(*data, weights)
        gap = float((1 - dual / primal).max())
        runs.append({"seconds": min(seconds), "objectives": primal.tolist(), "gap": gap})
        if gap <= ACCURACY:
            break
    return runs


def in_own_process(python: str, name: str, seed: int, repeats: int) -> list[dict]:
    """`measure`, on one thread."""
    command = [python, __file__, "--only", name, f"--seed={seed}", f"--repeats={repeats}"]
    one_thread = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
    return json.loads(subprocess.check_output(command, env=os.environ | one_thread))


def report(results: dict[str, list[dict]]) -> None:
    """Print each solver's seconds to both kinds of accuracy, and ours as a multiple of them."""
    best = np.min([run["objectives"] for runs in results.values() for run in runs], axis=0)
    print(f"{'CPU seconds to':16}{'objective error ≤ 1e-6':>26}{'duality gap ≤ 1e-6':>26}")
    reference = None
    for name, runs in results.items():
        close = [run for run in runs if (run["objectives"] / best - 1).max() <= ACCURACY]
        certain = [run for run in runs if run["gap"] <= ACCURACY]
        times = [min((run["seconds"] for run in rs), default=np.inf) for rs in (close, certain)]
        reference = reference or times
        cells = (f"{t:.2f} (ours {r / t:.2f}×)" for t, r in zip(times, reference, strict=True))
        print(f"{name:16}" + "".join(f"{cell:>26}" for cell in cells))


def main() -> None:
    """Run the comparison, or one solver's part of it."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument(
        "--adelie-python", help="an interpreter that has adelie; else it is left out"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=SOLVERS, help="print one solver's runs as JSON")
    args = parser.parse_args()
    if args.only:
        print(json.dumps(measure(args.only, args.seed, args.repeats)))
        return
    from eda.extras import require

    for peer in ("skglm", "celer"):
        require(peer, "peers")
    pythons = dict.fromkeys(SOLVERS, sys.executable) | {"adelie": args.adelie_python}
    report({n: in_own_process(p, n, args.seed, args.repeats) for n, p in pythons.items() if p})


if __name__ == "__main__":
    main()
