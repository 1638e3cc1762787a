"""Points and their outcomes as a table."""

import csv
import math
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from eda.space.levels import text
from eda.space.space import Space

DELIMITERS = {".csv": ",", ".tsv": "\t"}


def write_points(
    path: str | PathLike[str],
    space: Space,
    names: Sequence[str],
    points: Iterable[tuple[Any, Mapping[str, float]]],
) -> Path:
    """Write a row for each point. What is inactive or was not measured has an empty cell."""
    from eda.tables.escaping import escaped

    path = Path(path).expanduser()
    if path.suffix.lower() not in DELIMITERS:
        raise ValueError(f"{path} must end in {' or '.join(DELIMITERS)}")
    rows = [[*space.labels, *(name + " (outcome)" * (name in space.labels) for name in names)]]
    for x, outcomes in points:
        levels = x if space.named else dict(zip(space.labels, x.tolist(), strict=True))
        row = [text(levels[label]) if label in levels else "" for label in space.labels]
        rows.append(row + ["" if math.isnan(outcomes[n]) else repr(outcomes[n]) for n in names])
    # Without a byte-order mark, Excel takes UTF-8 for the system's own encoding.
    encoding = "utf-8" if all(cell.isascii() for row in rows for cell in row) else "utf-8-sig"
    with path.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
        csv.writer(file, delimiter=DELIMITERS[path.suffix.lower()]).writerows(
            [escaped(cell, first=not column) for column, cell in enumerate(row)] for row in rows
        )
    return path
