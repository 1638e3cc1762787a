"""A lab that asks for a plate of recipes on one day, and tells their yields on another."""

from pathlib import Path
from tempfile import TemporaryDirectory

import eda

ADDITIVES = ["salt", "sugar", "zinc", "iron", "yeast", "urea", "biotin", "malt", "oil", "lime"]
WEEKS, PLATE = 6, 12


def measure(x):
    """Stands for the experiment: zinc and iron work only together, and oil spoils yeast."""
    salt, sugar, zinc, iron, yeast, *_, oil, _ = x
    return 10 + salt + 2 * sugar + 5 * zinc * iron + 3 * yeast * (1 - oil) - 0.5 * x.sum()


def open_notebook(folder):
    """The journal is the only thing that has to last from one day to the next."""
    journal = Path(folder, "lab.jsonl")
    plan = {"budget": WEEKS * PLATE, "batch_size": PLATE, "seed": 0}
    return eda.Optimizer(len(ADDITIVES), names=ADDITIVES, journal=journal, **plan)


with TemporaryDirectory() as folder:
    for week in range(1, WEEKS + 1):
        with open_notebook(folder) as monday:
            plate = monday.ask()
        yields = [measure(recipe) for recipe in plate]
        with open_notebook(folder) as friday:
            friday.tell(plate, yields)
        print(f"Week {week}: {len(plate)} recipes, best yield so far {friday.result.fitness}")
    print(f"\n{friday.result}")
