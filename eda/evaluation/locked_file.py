"""A file that one run writes at a time."""

import os
import sys
import time
import warnings
from contextlib import suppress
from io import FileIO
from pathlib import Path
from weakref import WeakSet, finalize

from filelock import lock_descriptor, unlock_descriptor

SYNC_SECONDS = 1.0
"""Each write reaches the system at once, and is forced to disk unless one just was."""

LOCKS_BLOCK_READERS = sys.platform == "win32"
"""Where they do, a file beside the one that is written holds the lock."""

_open_files: WeakSet[FileIO] = WeakSet()


def _close_inherited() -> None:
    """A forked child shares its parent's locks, and would hold them after the parent's death."""
    for file in _open_files:
        file.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_inherited)


class LockedFile:
    """An unbuffered file, created if need be, and locked where the file system allows it."""

    def __init__(self, path: Path) -> None:
        """Raises BlockingIOError if another holds the lock."""
        self.raw = self._opened(path)
        self._lock = self._opened(f"{path.resolve()}.lock") if LOCKS_BLOCK_READERS else self.raw
        self._synced: float | None = None
        try:
            free = lock_descriptor(self._lock.fileno(), blocking=False)
        except OSError as error:
            free = True
            warnings.warn(
                f"the file system cannot lock {path} ({error.strerror}), so make sure yourself "
                "that only one run uses it",
                stacklevel=1,
            )
        if not free:
            self.raw.close()
            self._lock.close()
            raise BlockingIOError("another run is using it")

    def append(self, text: bytes) -> int:
        """Write at the end, and return where the text begins."""
        start = self.raw.seek(0, os.SEEK_END)
        try:
            while text:
                text = text[self.raw.write(text) :]
        except OSError:  # such as a full disk: half a line would damage the next one
            self.raw.truncate(start)
            raise
        if self._synced is None or time.monotonic() - self._synced >= SYNC_SECONDS:
            os.fsync(self.raw.fileno())
            self._synced = time.monotonic()
        return start

    def close(self) -> None:
        """Release the lock, also for any child that still shares it, and the file."""
        if not self.raw.closed:
            with self.raw, self._lock, suppress(OSError):
                unlock_descriptor(self._lock.fileno())

    def _opened(self, path: Path | str) -> FileIO:
        file = FileIO(path, "r+", opener=_create)
        finalize(self, file.close)
        _open_files.add(file)
        return file


def _create(name: str, flags: int) -> int:
    return os.open(name, flags | os.O_CREAT, 0o666)
