"""What a journal's file holds, read in the space of the run that opens it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from eda.evaluation import journal_format as lines
from eda.evaluation.journal_format import Ask, Codec, Header, Record
from eda.evaluation.journal_spaces import SpaceHistory, is_same_space
from eda.search.goal import Goal
from eda.space.space import Space

MAX_LINE_BYTES = 2**26
"""Far above any line that we write, so that a huge file of another kind is refused unread."""

Failures = dict[tuple[bytes, int], tuple[int, Record]]
"""Each failed record with its place among the entries, by point and repeat."""


class Contents(NamedTuple):
    """What a journal's file holds."""

    codec: Codec | None
    """None if there is no header yet."""
    entries: list[Record | Ask]
    sound: int
    """How many bytes precede a last line that was cut short."""
    goal: Goal | None
    """That of the latest run."""
    space_changed: bool
    """Whether the latest run had another space."""


def space_for_journal(
    path: str | os.PathLike[str], space: Space, baseline: dict[str, Any]
) -> Space:
    """The space, including the levels that only a journal's earlier runs have."""
    file = Path(path).expanduser()
    with suppress(OSError, ValueError):  # opening the journal reports these
        if space.named and file.is_file():
            with file.open("rb") as opened:
                return SpaceHistory(_named_lines(opened)).widened(space, baseline)
    return space


def _lines(file: BinaryIO) -> Iterator[bytes]:
    file.seek(0)
    return iter(lambda: file.readline(MAX_LINE_BYTES), b"")


def _named_lines(file: BinaryIO) -> Iterator[dict[str, Any]]:
    """The fields of the lines up to the first that is damaged, if the header has variables."""
    with suppress(ValueError):
        for number, fields in enumerate(map(lines.as_object, filter(bytes.strip, _lines(file)))):
            if not (number or "variables" in fields):
                return
            yield fields


def _codec(stored: Header, wanted: Header | None, history: SpaceHistory) -> Codec:
    if wanted is not None:
        lines.check_same_problem(stored, wanted)
        history.widened(wanted.space, wanted.stated)
        return Codec(wanted._replace(seed=stored.seed))
    if history.latest is None:
        return Codec(stored)
    space = history.widened(history.latest, None)
    baseline = space.encode([history.baseline], '"baseline"')[0] if history.baseline else None
    return Codec(stored._replace(space=space, baseline=baseline))


def read_contents(file: BinaryIO, wanted: Header | None = None) -> Contents:
    """Read a journal, in the wanted space or else its latest. Raises ValueError with the cause."""
    history = SpaceHistory(_named_lines(file))
    codec, sound, goal, changed = None, 0, None, False
    entries: list[Record | Ask] = []
    failures: Failures = {}
    for number, line in enumerate(_lines(file), 1):
        try:
            if line.strip() and codec is None:
                stored = lines.read_header(line)
                codec, goal = _codec(stored, wanted, history), stored.goal
                changed = not is_same_space(stored.space, codec.header.space)
            elif line.strip() and codec:
                if isinstance(entry := codec.read(line, history if changed else None), Goal):
                    goal = entry
                elif isinstance(entry, Space):
                    changed = not is_same_space(entry, codec.header.space)
                else:
                    _enter(entry, entries, failures)
        except ValueError as cause:
            if _is_torn(line, is_header=codec is None):
                break
            raise ValueError(f"line {number} is damaged: {cause}" if codec else cause) from None
        sound += len(line)
    return Contents(codec, entries, sound, goal, changed)


def _enter(entry: Record | Ask, entries: list[Record | Ask], failures: Failures) -> None:
    """Add an entry at the end, or put its value in the place of the failure that it redoes."""
    if isinstance(entry, Record):
        key = entry.packed, entry.repeat
        if entry.redone and key in failures:
            row, failure = failures[key]
            entries[row] = failure._replace(value=entry.value)
            return
        if entry.failed:
            failures[key] = len(entries), entry
    entries.append(entry)


def _is_torn(line: bytes, *, is_header: bool) -> bool:
    """Whether an unreadable line is only a last write that was cut short."""
    if line.endswith(b"\n") or len(line) == MAX_LINE_BYTES:
        return False
    begins_a_header = line[: len(lines.OPENING)] == lines.OPENING[: len(line)]
    return not is_header or (begins_a_header and line.count(b"{") > line.count(b"}"))
