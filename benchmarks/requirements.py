"""Under noise, how often an answer truly meets its requirements, against the chance it states.

Each function is a seeded sum of singles and pairs on 8 variables, whose outcomes pull against each
other, with normal noise of `--noise` times each outcome's deviation over the space. A stated effect
is false if its sign is wrong, or if a change that is said to help harms by a quarter of a
deviation.
"""

import argparse
from itertools import pairwise, product

import numpy as np

import eda
from eda.explaining.influences import Part
from eda.run.outcomes_result import OutcomesResult

LEVELS = [2, 2, 2, 2, 3, 3, 4, 4]
SPACE = {f"v{i}": list(range(size)) for i, size in enumerate(LEVELS)}
ALL = np.array(list(product(*SPACE.values())))
NAMES = ["gain", "load", "cost"]
BINS = [0.5, 0.8, 0.95, 0.99, 1.01]


def tables(rng: np.random.Generator) -> np.ndarray:
    """Three outcomes at every point, each with mean 10 and deviation 1. v3 and v7 do nothing."""

    def one() -> np.ndarray:
        edges = [(i,) for i in (0, 1, 2, 4, 5, 6)] + [(0, 4), (1, 2)]
        parts = [rng.normal(size=[LEVELS[i] for i in e])[tuple(ALL[:, e].T)] for e in edges]
        return np.asarray(sum(parts))

    gain = one()
    values = np.array([gain, gain + one(), gain + one()])
    return np.asarray(10 + (values - values.mean(1, keepdims=True)) / values.std(1, keepdims=True))


def trial(seed: int, budget: int, noise: float) -> tuple[float, ...]:
    """The stated chance, the truth, the answer's quality and error, and the effects stated."""
    rng = np.random.default_rng(seed)
    truth, start = tables(rng), int(rng.integers(len(ALL)))
    relative, two, baseline = seed % 2, seed % 4 > 1, seed % 8 != 0
    bound = truth[1, start] if relative else np.quantile(truth[1], 0.3)

    def place(x: dict[str, int]) -> int:
        return int(np.ravel_multi_index(tuple(x.values()), LEVELS))

    result = eda.optimize(
        lambda x: dict(zip(NAMES, rng.normal(truth[:, place(x)], noise), strict=True)),
        SPACE,
        objectives={"gain": "max"} | ({"cost": "min"} if two else {}),
        require=f"load <= {'baseline' if relative else bound}",
        baseline=dict(zip(SPACE, ALL[start].tolist(), strict=True)) if baseline else None,
        noisy=True,
        budget=budget,
        seed=seed,
    )
    if result.x is None or result.chance is None:
        return (np.nan,) * 7
    gain, load, _ = truth[:, place(result.x)]
    allowed = truth[0, truth[1] <= bound]
    regret = np.nan if two else allowed.max() - gain
    error = result.fitness - gain
    assert isinstance(result, OutcomesResult) and result.trade_off.influences
    right, harmful = [], False
    for variable, part, step in result.trade_off.influences.each:
        if step:
            ends = [place(result.x | {f"v{variable}": level}) for level in step[:2]]
            changes = dict(zip(NAMES, np.diff(truth[:, ends])[:, 0], strict=True))
            right += [changes[name] * own.value > 0 for name, own in step.changes.items()]
            signs = result.trade_off.goal.signs.items()
            harmful |= part is Part.HELPS and min(s * changes[name] for name, s in signs) < -0.25
    covered = abs(error) <= 2 * (result.standard_error or 0)
    return (
        result.chance,
        load <= bound,
        regret,
        error,
        covered,
        sum(right),
        harmful or not all(right),
    )


def main() -> None:
    """Print the share of answers that meet the requirement, by the chance that was stated."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--budget", type=int, default=60)
    parser.add_argument("--noise", type=float, default=0.3)
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    rows = np.array([trial(seed, given.budget, given.noise) for seed in seeds])
    chance, met, regret, error, covered, right, wrong = rows[~np.isnan(rows[:, 0])].T
    print(f"{len(chance)} of {len(rows)} runs gave an answer, and {met.mean():.0%} of those met it")
    for low, high in pairwise(BINS):
        if (own := (low <= chance) & (chance < high)).any():
            print(
                f"{own.sum():4} runs stated {chance[own].mean():.1%}; {met[own].mean():.1%} met it"
            )
    print(f"One objective: {np.nanmean(regret):.2f} deviations short of the best that is allowed")
    print(f"Bias of the objective: {error.mean():+.3f}; {covered.mean():.0%} within two errors")
    print(f"Effects: {right.mean():.1f} right a run; {wrong.mean():.1%} of runs have a false one")


if __name__ == "__main__":
    main()
