from itertools import product

import numpy as np
import pytest

import problems


@pytest.fixture
def all_values():
    """Every value of a small problem, in the order 00..0, 00..1, ..., 11..1."""
    return lambda problem: [problem(np.array(x)) for x in product((0, 1), repeat=problem.n)]


@pytest.fixture
def read(tmp_path):
    """Save some text or bytes under a name, and load that file."""

    def save_and_load(name, content, loader=problems.load, **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return loader(path, **options)

    return save_and_load
