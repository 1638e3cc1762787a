"""The rows that a table lacks and its model rates highest."""

import numpy as np

from eda.arrays import Bits
from eda.sampling.sample import sample_optima
from eda.walsh.model import WalshModel
from eda.walsh.transform import settings

COUNT = 10
"""How many rows are suggested."""

LISTABLE = 16
"""Up to this many varied columns, every possible row is rated."""

WIDENINGS = 3
"""Past that, the best rows so far are replaced by the best of their neighbours this often."""


def promising_rows(model: WalshModel, measured: Bits, rng: np.random.Generator) -> Bits:
    """The best unmeasured rows, best first. A column that was never varied stays as it is."""
    varied = np.flatnonzero(np.ptp(measured, axis=0))
    seen = {row.tobytes() for row in measured}

    def best_unmeasured(rows: Bits) -> Bits:
        new = rows[np.array([row.tobytes() not in seen for row in rows], dtype=bool)]
        new = np.unique(new, axis=0)
        return new[np.argsort(-model.predict(new), kind="stable")[:COUNT]]

    if len(varied) <= LISTABLE:
        rows = np.tile(measured[0], (1 << len(varied), 1))
        rows[:, varied] = settings(len(varied))
        return best_unmeasured(rows)
    starts = measured[np.argsort(-model.predict(measured))[:COUNT]]
    rows = np.concatenate([sample_optima(model, rng, starts=starts), starts])
    flips = np.eye(model.n, dtype=np.uint8)[varied]
    for _ in range(WIDENINGS):
        rows = best_unmeasured(np.concatenate([rows, *(row ^ flips for row in rows)]))
    return rows
