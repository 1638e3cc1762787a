import pytest

from eda.tables.measurements import measurements
from eda.tables.sheet import read_sheet


@pytest.fixture
def saved(tmp_path):
    def save(content, name="t.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.fixture
def read(saved):
    """The measurements of a header and some rows of cells."""

    def read(header, rows, **choices):
        lines = [header, *(",".join(map(str, row)) for row in rows)]
        return measurements(read_sheet(saved("\n".join(lines))), **choices)

    return read
