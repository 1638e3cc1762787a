import numpy as np
import pytest

from eda.search.archive import Archive
from eda.search.deum import Deum
from eda.search.protocol import Batch, Context


def _drive(learner, function, n, *, budget, until=lambda search: False, seed=0, **options):
    """The smallest possible driver. Returns the search and each evaluation's phase."""
    context = Context(n, np.random.default_rng(seed), Archive(n), **options)
    archive, search, phases = context.archive, Deum(learner, context), []
    steps, values = search.run(), None
    while True:
        try:
            asked = steps.send(values)
        except StopIteration:
            break
        if until(search):
            break
        points, phase, _ = asked if isinstance(asked, Batch) else Batch(asked, "learning")
        for row, point in enumerate(points):
            if len(archive) == budget:
                return search, phases
            if context.noisy or point not in archive:
                archive.add(point, float(function(point)))
                phases.append(phase if isinstance(phase, str) else phase[row])
        values = archive.values[[archive.rows_of(point)[-1] for point in points]]
    return search, phases


@pytest.fixture
def drive():
    return _drive
