"""A file of every finished evaluation, so that none is paid for twice."""

import io
import os
import re
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple
from weakref import WeakValueDictionary

from eda.evaluation import journal_format as lines
from eda.evaluation.driver import Request
from eda.evaluation.journal_format import Ask, Codec, Header, Record
from eda.evaluation.locked_file import LockedFile
from eda.search.goal import Goal, Measurement

MAX_LINE_BYTES = 2**26
"""Far above any line that we write, so that a huge file of another kind is refused unread."""

Failures = dict[tuple[bytes, int], tuple[int, Record]]
"""Each failed record with its place among the entries, by point and repeat."""

_idle: WeakValueDictionary[Path, "Journal"] = WeakValueDictionary()
"""This process's journals that belong to an `Optimizer`, and so to no call in progress."""


class Contents(NamedTuple):
    """What a journal's file holds."""

    codec: Codec | None
    """None if there is no header yet."""
    entries: list[Record | Ask]
    sound: int
    """How many bytes precede a last line that was cut short."""
    goal: Goal | None
    """That of the latest run."""


def read_contents(file: BinaryIO, wanted: Header | None = None) -> Contents:
    """Read a journal, in the wanted space or else its own. Raises ValueError with the cause."""
    codec, sound, goal = None, 0, None
    entries: list[Record | Ask] = []
    failures: Failures = {}
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
        try:
            if line.strip() and codec is None:
                stored = lines.read_header(line)
                lines.check_same_problem(stored, wanted or stored)
                codec = Codec((wanted or stored)._replace(seed=stored.seed))
                goal = stored.goal
            elif line.strip() and codec:
                if isinstance(entry := codec.read(line), Goal):
                    goal = entry
                else:
                    _enter(entry, entries, failures)
        except ValueError as cause:
            if _is_torn(line, is_header=codec is None):
                break
            raise ValueError(f"line {number} is damaged: {cause}" if codec else cause) from None
        sound += len(line)
    return Contents(codec, entries, sound, goal)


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


class Journal:
    """An open, locked journal."""

    def __init__(self, path: str | os.PathLike[str], header: Header) -> None:
        self.path = Path(path).expanduser()
        if earlier := _idle.pop(self.path.resolve(), None):
            earlier.close()
        try:
            if self.path.exists() and not self.path.is_file():
                raise ValueError("it is not a file")
            self.codec = Codec(header)
            self._file = LockedFile(self.path)
            try:
                contents = self._read()
                self._mend(contents)
            except BaseException:
                self.close()
                raise
        except (ValueError, BlockingIOError) as cause:
            kind = OSError if isinstance(cause, OSError) else ValueError
            raise kind(f"cannot use the journal {self.path}: {cause}") from None
        self.codec = contents.codec or self.codec
        self.resumed = contents.codec is not None
        """Whether the file already held a run."""
        self.entries = deque(contents.entries)
        """What replay has not reached yet."""
        self.recorded = sum(isinstance(entry, Record) for entry in self.entries)
        """How many evaluations the file held when it was opened."""
        self.off_path = False
        """Whether replay ended off the recorded path, which the next line will say."""
        self._failures: dict[Request, int] = {}  # where the line of each new failure begins

    @property
    def closed(self) -> bool:
        """Whether the file has been let go."""
        return self._file.raw.closed

    def allow_takeover(self) -> None:
        """Yield to the next run of this process, as when a notebook cell is run again."""
        _idle[self.path.resolve()] = self

    def record(
        self, request: Request, value: Measurement, error: str | None, *, redone: bool = False
    ) -> None:
        """Write one evaluation, whose value is in the function's own sign."""
        packed, unasked = self.codec.pack(request.point), None if request.asked else request.number
        start = self._append(Record(packed, request.repeat, value, unasked, redone=redone), error)
        if self.codec.header.goal.has_failed(value):
            self._failures[request] = start

    def note(self, ask: Ask) -> None:
        """Write an ask, and raise the file's version to one that has them."""
        raw = self._file.raw
        raw.seek(0)
        old = re.search(rb'"version"\s*:\s*1\b', raw.read(io.DEFAULT_BUFFER_SIZE))
        if old and not self.codec.header.space.named:  # else it is a variable named "version"
            raw.seek(old.end() - 1)
            raw.write(b"2")
        self._append(ask)

    def failures(self) -> list[Request]:
        """A new request for each failed evaluation that replay has not reached yet."""
        failed = (each for each in self.entries if isinstance(each, Record) and each.failed)
        return [Request(self.codec.unpack(each.packed), "journal", each.repeat) for each in failed]

    def reload(self) -> None:
        """Read the entries again, now that failures have been redone."""
        self.entries = deque(self._read().entries)

    def forget(self, failures: Iterable[Request]) -> None:
        """Remove the lines of these new failures. Nothing may be written afterwards."""
        starts = {self._failures[request] for request in failures}
        position = self._file.raw.seek(min(starts))
        kept = []
        for line in self._file.raw.readall().splitlines(keepends=True):
            kept += [] if position in starts else [line]
            position += len(line)
        self._file.raw.truncate(min(starts))
        self._file.append(b"".join(kept))

    def close(self) -> None:
        """Release the file and its lock."""
        self._file.close()

    def _append(self, entry: Record | Ask, error: str | None = None) -> int:
        start = self._file.append(self.codec.line(entry._replace(merged=self.off_path), error))
        self.off_path = False
        return start

    def _read(self) -> Contents:
        with open(self._file.raw.fileno(), "rb", closefd=False) as buffered:
            buffered.seek(0)
            return read_contents(buffered, self.codec.header)

    def _mend(self, contents: Contents) -> None:
        """Make the file ready for more lines, now that it has been accepted."""
        raw = self._file.raw
        if contents.codec is None:
            raw.truncate(0)
            self._file.append(self.codec.header_line())
            return
        if contents.sound < raw.seek(0, os.SEEK_END):
            raw.truncate(contents.sound)
        raw.seek(contents.sound - 1)
        if raw.read(1) != b"\n":
            self._file.append(b"\n")
        if contents.goal != self.codec.header.goal:
            self._file.append(self.codec.goal_line())
