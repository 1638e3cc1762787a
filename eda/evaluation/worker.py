"""One worker process, which can be killed with all that it started."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import loky

from eda.evaluation.shipping import Reply, unpack

GRACE_SECONDS = 2.0
"""How long an idle worker may take to exit by itself, flushing its files, before it is killed."""

POSIX = os.name == "posix"
"""Whether there are process groups, by which a worker's descendants are killed too."""

WATCH = "read line; kill -s KILL 0"
"""Waits for its input to close, then kills its own process group."""

# The state of a worker process.
_pickled = b""
_watcher: "subprocess.Popen[bytes] | None" = None


class Worker:
    """A loky executor with a single process, so that a death or a timeout spoils one job only."""

    def __init__(self, pickled: bytes, environment: dict[str, str]) -> None:
        self._far_end, self._lifeline = loky.backend.get_context().Pipe(duplex=False)
        self._executor = loky.ProcessPoolExecutor(
            1, initializer=_start, initargs=(pickled, self._far_end), env=environment
        )
        self.ready: Future[int] = self._executor.submit(_load)
        """Gives the process id, once the function is loaded."""
        self.future: Future[Any] = self.ready
        """The latest task."""
        self._leaving: threading.Thread | None = None

    def submit(self, job: object) -> None:
        """Start a job, whose `Reply` will be the result of `future`."""
        self.future = self._executor.submit(_perform, job)

    def has_exited(self) -> bool:
        """Whether the process is dead, which loky misses while a child of it holds its pipes."""
        if self._pid is None or not hasattr(os, "waitid"):
            return False
        with suppress(ChildProcessError):
            return bool(os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))
        return False

    def dismiss(self) -> None:
        """Let the process begin to exit by itself, if it is idle."""
        if self.future.done():
            self._leaving = threading.Thread(target=self._executor.shutdown, daemon=True)
            self._leaving.start()

    def kill(self) -> None:
        """End the process and its descendants, and wait until it is gone."""
        if self._leaving:
            self._leaving.join(GRACE_SECONDS)
        if POSIX and self._pid is not None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._pid, signal.SIGKILL)
        self._lifeline.close()
        if self._leaving:
            self._leaving.join()
        else:
            self._executor.shutdown(kill_workers=True)
        self._far_end.close()

    @property
    def _pid(self) -> int | None:
        return self.ready.result() if self.ready.done() and not self.ready.exception() else None


def _start(pickled: bytes, lifeline: Connection) -> None:
    """Lead a new process group, which ends when the run's process does, even by `kill -9`."""
    global _pickled, _watcher
    _pickled = pickled
    if POSIX:
        os.setsid()
        # A process watches, not a thread, because a function that hangs may hold the GIL.
        _watcher = subprocess.Popen(WATCH, shell=True, stdin=lifeline.fileno())


def _load() -> int:
    unpack("", _pickled)
    return os.getpid()


def _perform(job: object) -> Reply:
    reply = unpack("", _pickled).perform(job)
    sys.stdout.flush()  # what the function printed must not be lost to a later kill
    return reply
