"""Evaluations and wall-clock time to the optimum, beside gomea in the same run.

pip install ".[gomea]"
python benchmarks/evaluations.py [NAME...] [--seeds 0 1 2] [--yardstick FOLDER]
"""

import time
from collections import Counter
from statistics import geometric_mean, median

from suite import SEED_OFFSET, Suite

import eda
from eda.extras import require

BUDGET = 1_000_000


def ours(instance, seed):
    """One run's result and seconds."""
    start = time.perf_counter()
    result = eda.maximize(
        instance.f, instance.n, budget=BUDGET, target=instance.target, seed=seed, progress=False
    )
    return result, time.perf_counter() - start


def peer(instance, seed):
    """gomea's distinct evaluations, its seconds and whether it succeeded.

    It is driven bare, with no cache or checks of ours to slow it, and counted afterwards.
    """
    gomea, seen = require("gomea", "gomea"), []

    class Fitness(gomea.fitness.BBOFitnessFunctionDiscrete):
        def objective_function(self, objective, variables):
            value = instance.f(variables)
            seen.append(variables.tobytes())
            if value >= instance.target or len(seen) >= BUDGET:
                raise StopIteration(value >= instance.target)
            return value

    # gomea holds no reference to either object, so both must stay in variables.
    fitness, tree = Fitness(instance.n), gomea.linkage.LinkageTree(similarity_measure="MI")
    start, solved = time.perf_counter(), False
    try:
        gomea.DiscreteGOMEA(fitness=fitness, linkage_model=tree, random_seed=seed).run()
    except StopIteration as stop:
        solved = stop.value
    seconds = time.perf_counter() - start
    return len(set(seen)), seconds, solved


def main() -> None:
    """Print medians for each instance, then geometric means and where our evaluations went."""
    suite, leads, records, times, phases = Suite(__doc__), [], [], [], Counter()
    ours(suite.instance("max3sat-100", 0), 0)  # loads the compiled code
    print(f"{'':17}{'ours':>7}{'s':>6}{'gomea':>9}{'s':>7}  missed  best on record")
    for name in suite.names:
        instances = [(suite.instance(name, seed), seed + SEED_OFFSET) for seed in suite.seeds]
        results, seconds = zip(*(ours(*pair) for pair in instances), strict=True)
        counts, peer_seconds, solved = zip(*(peer(*pair) for pair in instances), strict=True)
        count = median(result.evaluations for result in results)
        missed = sum(result.stop_reason != "target" for result in results)
        leads.append(median(counts) / count)
        times.append(median(peer_seconds) / median(seconds))
        for result in results:
            phases.update({k: v / result.evaluations for k, v in result.phases.items()})
        row = f"{name:17}{count:7,.0f}{median(seconds):6.2f}{median(counts):9,.0f}"
        row += f"{median(peer_seconds):7.2f}  {missed} / {solved.count(False)}"
        if record := suite.recorded_peer(name):
            records.append(record[0] / count)
            row += f"   {record[1]} {record[0]:,}: {records[-1]:.1f}x"
        print(row, flush=True)
    print(f"against gomea: {geometric_mean(leads):.1f}x fewer evaluations,", end=" ")
    print(f"{geometric_mean(times):.1f}x less time")
    if records:
        print(f"against the best on record: {geometric_mean(records):.2f}x fewer evaluations")
    print(*(f"{phase} {share / phases.total():.0%}" for phase, share in phases.most_common()))


if __name__ == "__main__":
    main()
