"""The lines of a journal: a header, then one JSON object for each evaluation."""

import json
import math
from typing import Any, NamedTuple

import numpy as np

from eda.arrays import Bits
from eda.checks import check_version
from eda.text import bit_string

FORMAT = "walsh-eda journal"
"""What a journal calls itself."""

VERSION = 1
"""The newest version of that format, and the one written."""

OPENING = json.dumps({"format": FORMAT}).encode()[:-1]
"""How every header starts, which tells a torn one from another kind of file."""

MAX_ERROR_LENGTH = 2000
"""How much of a failure's message is kept."""


class Header(NamedTuple):
    """What a journal says about its run."""

    n: int
    minimize: bool
    seed: int


class Record(NamedTuple):
    """One evaluation, in the function's own sign."""

    packed: bytes
    repeat: int
    value: float
    unasked: int | None = None
    """For a point that was told without being asked for, how many evaluations precede it."""
    merged: bool = False
    """Before this evaluation, replay missed and all unused records joined the archive."""

    def point(self, n: int) -> Bits:
        """The point that was evaluated."""
        return np.unpackbits(np.frombuffer(self.packed, dtype=np.uint8), count=n)


def pack(point: Bits) -> bytes:
    """A point as a compact key."""
    return np.packbits(point).tobytes()


def header_line(header: Header) -> bytes:
    """The first line of a journal."""
    direction = "minimize" if header.minimize else "maximize"
    return _line(format=FORMAT, version=VERSION, n=header.n, direction=direction, seed=header.seed)


def record_line(record: Record, n: int, error: str | None) -> bytes:
    """One evaluation as a line. JSON has no NaN or infinity, so those are null and a string."""
    value = record.value
    extras = {
        "error": error and error[:MAX_ERROR_LENGTH],
        "unasked": record.unasked,
        "merged": record.merged or None,
    }
    return _line(
        x=bit_string(record.point(n)),
        repeat=record.repeat,
        value=value if math.isfinite(value) else None if math.isnan(value) else str(value),
        **{key: extra for key, extra in extras.items() if extra is not None},
    )


def read_header(line: bytes) -> Header:
    """Parse the first line, or raise ValueError with the cause."""
    try:
        fields = _object(line)
    except ValueError:
        fields = {}
    if fields.get("format") != FORMAT:
        raise ValueError("it is not a walsh-eda journal")
    check_version(_count(fields, "version"), VERSION)
    if fields.get("direction") not in ("maximize", "minimize"):
        raise ValueError('"direction" must be "maximize" or "minimize"')
    return Header(_count(fields, "n"), fields["direction"] == "minimize", _count(fields, "seed"))


def read_record(line: bytes, header: Header) -> Record:
    """Parse any later line, or raise ValueError with the cause."""
    fields = _object(line)
    x, value = fields.get("x"), fields.get("value", "missing")
    if not isinstance(x, str) or len(x) != header.n or x.strip("01"):
        raise ValueError(f'"x" must be a string of {header.n} 0s and 1s')
    infeasible = "inf" if header.minimize else "-inf"
    if value not in (None, infeasible) and not (
        type(value) in (int, float) and abs(value) < 2**1024
    ):
        raise ValueError(f'"value" must be a number, null or "{infeasible}"')
    return Record(
        pack(np.frombuffer(x.encode(), dtype=np.uint8) & np.uint8(1)),
        _count(fields, "repeat"),
        math.nan if value is None else float(value),
        _count(fields, "unasked") if "unasked" in fields else None,
        bool(fields.get("merged")),
    )


def _line(**fields: object) -> bytes:
    return json.dumps(fields).encode() + b"\n"


def _object(line: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise ValueError("the line is not a JSON object")
    return fields


def _count(fields: dict[str, Any], key: str) -> int:
    number = fields.get(key)
    if type(number) is not int or number < 0:
        raise ValueError(f'"{key}" must be a whole number')
    return number
