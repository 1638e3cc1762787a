"""A file of every finished evaluation, so that none is paid for twice."""

import os
import re
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from weakref import WeakValueDictionary

from eda.evaluation.driver import Request
from eda.evaluation.journal_format import VERSION, Ask, Codec, Header, Record, as_object
from eda.evaluation.journal_reading import Contents, read_contents
from eda.evaluation.locked_file import LockedFile
from eda.search.goal import Measurement

_idle: WeakValueDictionary[Path, "Journal"] = WeakValueDictionary()
"""This process's journals that belong to an `Optimizer`, and so to no call in progress."""


class Journal:
    """An open, locked journal."""

    def __init__(self, path: str | os.PathLike[str], header: Header) -> None:
        self.path, self._least_version = Path(path).expanduser(), 1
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
        self._raise_version(2)
        self._append(ask)

    def _raise_version(self, version: int) -> None:
        """Change the header's one digit, so that older programs know why they cannot read on."""
        if version <= self._least_version:
            return
        self._file.raw.seek(0)
        header = b""
        while b"{" not in header:
            header += self._file.raw.readline()
        self._least_version = max(version, stored := as_object(header)["version"])
        for found in re.finditer(rb'"version"\s*:\s*\d', header):  # a variable may have that name
            place, digit = found.end() - 1, str(version).encode()
            if as_object(header[:place] + digit + header[place + 1 :])["version"] > stored:
                self._file.raw.seek(place)
                self._file.raw.write(digit)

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
        if contents.space_changed:
            self._raise_version(VERSION)
            self._file.append(self.codec.space_line())
        if contents.goal != self.codec.header.goal:
            self._file.append(self.codec.goal_line())
