"""The archive keeps bits packed, also while a model is tried on all of them."""

import tracemalloc

import numpy as np

import eda
from eda.search.archive import Archive


def test_a_long_run_is_predicted_without_unpacking_it_whole():
    n, rows = 20_000, np.arange(4000)
    archive, model = Archive(n), eda.WalshModel(n, {(7,): 1.0, (0, n - 1): 2.0})
    rng = np.random.default_rng(0)
    for _ in rows:
        archive.add(rng.integers(2, size=n, dtype=np.uint8), 0.0)
    expected = model.at(archive.points(rows))
    tracemalloc.start()
    predictions = archive.predictions(model, rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert predictions.tolist() == expected.tolist()
    assert peak < len(rows) * n / 4
    assert len(archive.predictions(model, rows[:0])) == 0
