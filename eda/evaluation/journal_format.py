"""The lines of a journal: a header, then one JSON object for each evaluation or `ask(count)`."""

import json
import math
from typing import Any, NamedTuple

import numpy as np

from eda.arrays import Points
from eda.checks import check_version
from eda.evaluation.journal_spaces import SpaceHistory
from eda.search.goal import Goal, Measurement
from eda.space.space import Space
from eda.text import bit_string

FORMAT = "walsh-eda journal"
"""What a journal calls itself."""

VERSION = 3
"""The newest version of that format. 2 added named levels and asks, and 3 ranges, conditions,
outcomes and changes of the space."""

OPENING = json.dumps({"format": FORMAT}).encode()[:-1]
"""How every header starts, which tells a torn one from another kind of file."""

MAX_ERROR_LENGTH = 2000
"""How much of a failure's message is kept."""


class Header(NamedTuple):
    """What a journal says about its run."""

    space: Space
    goal: Goal
    seed: int
    baseline: Points | None = None
    stated: dict[str, Any] | None = None
    """The baseline's levels by name, with any that it gives for its inactive variables."""


class Record(NamedTuple):
    """One evaluation, in the function's own sign."""

    packed: bytes
    repeat: int
    value: Measurement
    unasked: int | None = None
    """For a point that was not asked for, how many were handed out or told before it."""
    merged: bool = False
    """The run that wrote this line had left the path of the lines above it."""
    redone: bool = False
    """This replaces a failure of the same point and repeat."""

    @property
    def failed(self) -> bool:
        """Whether the point has no value."""
        values = self.value.values() if isinstance(self.value, dict) else [self.value]
        return all(map(math.isnan, values))


class Ask(NamedTuple):
    """One call of `ask(count)`, which replay must make again to reach the same state."""

    size: int
    after: int
    """How many points were handed out or told before it."""
    checksum: int
    merged: bool = False


class Codec:
    """Writes and reads the lines of one run."""

    def __init__(self, header: Header) -> None:
        self.header, self._space = header, header.space
        for row in header.space.to_json().get("variables", ()):
            if len(set(map(json.dumps, levels := row.get("levels", [])))) < len(levels):
                raise ValueError(f"two levels of {row['name']!r} are written alike, among {levels}")

    def pack(self, point: Points) -> bytes:
        """A point as a compact key."""
        return (np.packbits(point) if self._space.binary else point).tobytes()

    def unpack(self, packed: bytes) -> Points:
        """The point of a key."""
        numbers = np.frombuffer(packed, dtype=self._space.dtype)
        return np.unpackbits(numbers, count=self._space.n) if self._space.binary else numbers

    def header_line(self) -> bytes:
        """The first line, of the oldest version that can hold the space."""
        space, goal, seed, *_ = self.header
        is_plain = space.closed and not (space.conditional or goal.named)
        return _line(
            format=FORMAT,
            version=(2 if space.named else 1) if is_plain else VERSION,
            n=space.n,
            **goal.to_json() if goal.named else {"direction": _direction(goal)},
            seed=seed,
            **self._space_fields(),
        )

    def space_line(self) -> bytes:
        """The line by which a later run says that it has another space."""
        return _line(**self._space_fields())

    def _space_fields(self) -> dict[str, Any]:
        space, baseline = self._space, self.header.baseline
        start = {} if baseline is None else {"baseline": self.header.stated or bit_string(baseline)}
        return (space.to_json() if space.named else {}) | start

    def goal_line(self) -> bytes:
        """The line by which a later run says that it has another goal."""
        return _line(**self.header.goal.to_json())

    def line(self, entry: Record | Ask, error: str | None = None) -> bytes:
        """Any later line. JSON has no NaN or infinity, so those are null and a string."""
        extras: dict[str, object] = {"merged": entry.merged or None}
        if isinstance(entry, Ask):
            fields = {"ask": entry.size, "after": entry.after, "checksum": entry.checksum}
            return _line(**fields, **_given(extras))
        value = entry.value
        outcomes = (
            {name: _number(each) for name, each in value.items()}
            if isinstance(value, dict)
            else None
        )
        extras |= {"unasked": entry.unasked, "redone": entry.redone or None}
        return _line(
            x=self._written(self.unpack(entry.packed)),
            repeat=entry.repeat,
            **{"outcomes": outcomes} if isinstance(value, dict) else {"value": _number(value)},
            **_given({"error": error and error[:MAX_ERROR_LENGTH], **extras}),
        )

    def read(self, line: bytes, history: SpaceHistory | None) -> Record | Ask | Goal | Space:
        """Parse a line after the header, or raise ValueError with the cause.

        `history` is given for a line that was written in another space.
        """
        fields = as_object(line)
        merged = bool(fields.get("merged"))
        if "variables" in fields:
            return Space.from_json(fields)
        if "objectives" in fields:
            return _read_goal(fields)
        if "ask" in fields:
            counts = (_count(fields, key) for key in ("ask", "after", "checksum"))
            return Ask(next(counts), next(counts), next(counts), merged)
        packed = self.pack(self.read_point(fields, "x", history))
        return Record(
            packed,
            _count(fields, "repeat"),
            self._read_measurement(fields),
            _count(fields, "unasked") if "unasked" in fields else None,
            merged,
            bool(fields.get("redone")),
        )

    def _read_measurement(self, fields: dict[str, Any]) -> Measurement:
        goal, outcomes = self.header.goal, fields.get("outcomes")
        if not goal.named or (outcomes is None and "value" in fields):
            return _read_number(fields, "value", "inf" if goal.sign < 0 else "-inf")
        if not isinstance(outcomes, dict):
            raise ValueError('"outcomes" must be an object of numbers')
        return {name: _read_number(outcomes, name, "inf", "-inf") for name in outcomes}

    def read_point(
        self, fields: dict[str, Any], key: str, history: SpaceHistory | None = None
    ) -> Points:
        """The point in one field of a line."""
        space, x = self._space, fields.get(key, {})
        if not space.named:
            if not isinstance(x, str) or len(x) != space.n or x.strip("01"):
                raise ValueError(f'"{key}" must be a string of {space.n} 0s and 1s')
            return np.frombuffer(x.encode(), dtype=np.uint8) & np.uint8(1)
        if not isinstance(x, dict):
            raise ValueError(f'"{key}" must give each variable one of its levels')
        if history is None:
            return np.asarray(space.encode([x], f'"{key}"')[0])
        including, points = space.read_earlier([history.filled(x)], f'"{key}"', self.header.stated)
        if including is not space:
            raise ValueError("another run has just added it; try again")
        return np.asarray(points[0])

    def _written(self, point: Points) -> str | dict[str, Any]:
        return self._space.plain_point(point) if self._space.named else bit_string(point)


def read_header(line: bytes) -> Header:
    """Parse the first line, or raise ValueError with the cause."""
    try:
        fields = as_object(line)
    except ValueError:
        fields = {}
    if fields.get("format") != FORMAT:
        raise ValueError("it is not a walsh-eda journal")
    check_version(_count(fields, "version"), VERSION)
    space = Space.from_json(fields) if "variables" in fields else Space.of(_count(fields, "n"))
    header = Header(space, _read_goal(fields), _count(fields, "seed"))
    if "baseline" not in fields:
        return header
    return header._replace(baseline=Codec(header).read_point(fields, "baseline"))


def check_same_problem(stored: Header, wanted: Header) -> None:
    """Refuse the journal of another kind of function. Named variables may have changed."""
    if stored.space.named != wanted.space.named:
        kinds = ("named levels", "bits")[:: 1 if stored.space.named else -1]
        raise ValueError("it was written for {}, not for {}".format(*kinds))
    if not stored.space.named and stored.space.n != wanted.space.n:
        raise ValueError(f"it was written for n = {stored.space.n}, not n = {wanted.space.n}")
    if stored.goal.named != wanted.goal.named:
        kinds = ("named outcomes", "one value")[:: 1 if stored.goal.named else -1]
        raise ValueError("it was written for a function of {}, not of {}".format(*kinds))
    if not stored.goal.named and stored.goal != wanted.goal:
        directions = _direction(stored.goal), _direction(wanted.goal)
        raise ValueError("it was written for the direction {}, not {}".format(*directions))


def _direction(goal: Goal) -> str:
    return "minimize" if goal.sign < 0 else "maximize"


def _read_goal(fields: dict[str, Any]) -> Goal:
    if "objectives" in fields:
        try:
            return Goal.of(fields["objectives"], fields.get("require"))
        except TypeError as error:
            raise ValueError(str(error)) from None
    if fields.get("direction") not in ("maximize", "minimize"):
        raise ValueError('"direction" must be "maximize" or "minimize"')
    return Goal.single(minimize=fields["direction"] == "minimize")


def _number(value: float) -> float | str | None:
    return value if math.isfinite(value) else None if math.isnan(value) else str(value)


def _read_number(fields: dict[str, Any], key: str, *infinities: str) -> float:
    value = fields.get(key, "missing")
    if value is None:
        return math.nan
    if value not in infinities and not (type(value) in (int, float) and abs(value) < 2**1024):
        raise ValueError(f'"{key}" must be a number, null or "{infinities[0]}"')
    return float(value)


def _given(fields: dict[str, object]) -> dict[str, object]:
    return {key: field for key, field in fields.items() if field is not None}


def _line(**fields: object) -> bytes:
    return json.dumps(fields).encode() + b"\n"


def as_object(line: bytes) -> dict[str, Any]:
    """The fields of a line."""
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
