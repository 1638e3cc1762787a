"""The evaluations of a subset Walsh transform."""

from collections.abc import Sequence

import numpy as np

from eda.arrays import Bits, Floats
from eda.search.protocol import Batch, Probing
from eda.walsh.transform import settings

BATCH_BYTES = 1 << 24
"""Points are asked for in batches of about this size."""


def subset_values(
    subset: Sequence[int], backgrounds: Bits, phase: str = "measuring"
) -> Probing[Floats]:
    """Step 4 of Algorithm 1: a row of 2^k values for each background, one for each setting."""
    rows = settings(len(subset))
    values = np.empty(len(backgrounds) * len(rows))
    step = max(1, BATCH_BYTES // backgrounds.shape[1])
    for start in range(0, len(values), step):
        background, row = np.divmod(np.arange(start, min(start + step, len(values))), len(rows))
        points = backgrounds[background]
        points[:, list(subset)] = rows[row]
        values[start : start + step] = yield Batch(points, phase)
    return values.reshape(len(backgrounds), len(rows))
