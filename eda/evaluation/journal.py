"""A file of every finished evaluation, so that none is paid for twice."""

import math
import os
import time
from collections import deque
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from weakref import WeakValueDictionary, finalize

from filelock import lock_descriptor

from eda.arrays import Bits
from eda.evaluation import journal_format as lines
from eda.evaluation.journal_format import Header, Record, pack

SYNC_SECONDS = 1.0
"""Each line reaches the system at once, and is forced to disk unless one just was."""

MAX_LINE_BYTES = 2**20
"""Far above any line that we write, so that a huge file of another kind is refused unread."""

Evaluation = tuple[Bits, float]

_idle: WeakValueDictionary[Path, "Journal"] = WeakValueDictionary()
"""This process's journals that belong to an `Optimizer`, and so to no call in progress."""


class Journal:
    """An open, locked journal. Values go in and come out in the sign that is maximised."""

    def __init__(self, path: str | os.PathLike[str], n: int, *, minimize: bool, seed: int) -> None:
        self.path = Path(path).expanduser()
        self.resumed = False
        """Whether the file already held a run."""
        self._header = Header(n, minimize, seed)
        self._sign = -1.0 if minimize else 1.0
        self._unused: dict[tuple[bytes, int], Record] = {}  # in the order of the file
        self._unasked: deque[Record] = deque()
        self._merged = False
        self._synced = -math.inf
        if self.path.exists() and not self.path.is_file():
            raise ValueError(f"cannot use the journal {self.path}: it is not a file")
        if earlier := _idle.pop(self.path.resolve(), None):
            earlier.close()
        self._file = self.path.open("a+b")
        self._close = finalize(self, self._file.close)
        try:
            if not lock_descriptor(self._file.fileno(), blocking=False):
                raise OSError(f"cannot use the journal {self.path}: another run is using it")
            self._mend(self._read())
        except BaseException:
            self.close()
            raise
        self.recorded = len(self._unused) + len(self._unasked)
        """How many evaluations the file held when it was opened."""

    @property
    def seed(self) -> int:
        """The seed of the run that began the journal."""
        return self._header.seed

    @property
    def closed(self) -> bool:
        """Whether the file has been let go."""
        return self._file.closed

    def allow_takeover(self) -> None:
        """Yield to the next run of this process, as when a notebook cell is run again."""
        _idle[self.path.resolve()] = self

    def append(
        self,
        point: Bits,
        repeat: int,
        value: float,
        *,
        error: str | None = None,
        unasked: int | None = None,
    ) -> None:
        """Write one evaluation."""
        record = Record(pack(point), repeat, self._sign * value, unasked)
        if unasked is None:
            record, self._merged = record._replace(merged=self._merged), False
        self._write(lines.record_line(record, self._header.n, error))

    def replay(self, wanted: list[tuple[Bits, int]]) -> tuple[list[float | None], list[Evaluation]]:
        """The recorded value of each (point, repeat), and the records that join the archive now.

        At a miss the search has left the recorded path, so all unused records join. The next
        line says so, which lets a later replay do the same at the same moment.
        """
        if not self._unused:
            return [None] * len(wanted), []
        keys = [(pack(point), repeat) for point, repeat in wanted]
        found = [self._unused.get(key) for key in keys]
        joining: list[tuple[bytes, int]] = []
        if marked := [key for key, hit in zip(keys, found, strict=True) if hit and hit.merged]:
            order = list(self._unused)
            joining = order[: order.index(marked[0])]
        if None in found:
            joining = list(self._unused)
        for key in keys:
            self._unused.pop(key, None)
        left_over = [self._unused.pop(key) for key in joining if key in self._unused]
        self._merged = bool(left_over) and None in found
        values = [None if hit is None else self._sign * hit.value for hit in found]
        return values, self._evaluations(left_over)

    def take_unasked(self, row: float = math.inf) -> list[Evaluation]:
        """The points that were told unasked and are due, if the archive's next row is `row`."""
        taken: list[Record] = []
        while self._unasked and (self._unasked[0].unasked or 0) <= row + len(taken):
            taken.append(self._unasked.popleft())
        return self._evaluations(taken)

    def take_unused(self) -> list[Evaluation]:
        """The records that replay has not reached."""
        records, self._unused = self._unused.values(), {}
        return self._evaluations(records)

    def close(self) -> None:
        """Release the file and its lock."""
        self._close()

    def _evaluations(self, records: Iterable[Record]) -> list[Evaluation]:
        return [(record.point(self._header.n), self._sign * record.value) for record in records]

    def _read(self) -> int:
        """Load the file, and return how many of its bytes are sound."""
        self._file.seek(0)
        sound = 0
        for number, line in enumerate(iter(lambda: self._file.readline(MAX_LINE_BYTES), b""), 1):
            try:
                if line.strip():
                    self._load(line)
            except ValueError as cause:
                if self._is_torn(line):
                    break
                where = f"line {number} is damaged: " if self.resumed else ""
                raise ValueError(f"cannot use the journal {self.path}: {where}{cause}") from None
            sound += len(line)
        return sound

    def _load(self, line: bytes) -> None:
        if not self.resumed:
            self._adopt(lines.read_header(line))
            return
        record = lines.read_record(line, self._header)
        if record.unasked is not None:
            self._unasked.append(record)
            return
        # A kill can leave a gap in a point's repeats, after which one number is written twice.
        keys = ((record.packed, repeat) for repeat in count(record.repeat))
        self._unused[next(key for key in keys if key not in self._unused)] = record

    def _adopt(self, header: Header) -> None:
        if header.n != self._header.n:
            raise ValueError(f"it was written for n = {header.n}, not n = {self._header.n}")
        if header.minimize != self._header.minimize:
            theirs, ours = ("minimize", "maximize")[:: 1 if header.minimize else -1]
            raise ValueError(f"it was written for the direction {theirs}, not {ours}")
        self._header, self.resumed = header, True

    def _is_torn(self, line: bytes) -> bool:
        """Whether an unreadable line is only a last write that was cut short."""
        if line.endswith(b"\n") or len(line) == MAX_LINE_BYTES:
            return False
        begins_a_header = line[: len(lines.OPENING)] == lines.OPENING[: len(line)]
        return self.resumed or (begins_a_header and b"}" not in line)

    def _mend(self, sound: int) -> None:
        """Make the file ready for more lines, now that it has been accepted."""
        if not self.resumed:
            self._file.truncate(0)
            self._write(lines.header_line(self._header))
            return
        if sound < self._file.seek(0, os.SEEK_END):
            self._file.truncate(sound)
        self._file.seek(sound - 1)
        if self._file.read(1) != b"\n":
            self._write(b"\n")

    def _write(self, line: bytes) -> None:
        self._file.write(line)
        self._file.flush()
        if time.monotonic() - self._synced >= SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced = time.monotonic()
