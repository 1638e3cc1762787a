"""Child processes that end with all that they started, even if their owner is killed.

A process is signalled only if it is known to be ours: it is a child that we started, carries that
child's mark in its environment, is in the session that the child leads, or descends from one of
these. psutil checks before each signal that the pid has not passed to another process.

The guard process runs this file as a script, so it imports nothing else from the package.
"""

import atexit
import os
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import psutil

EXIT_SECONDS = 5.0
"""How long killed processes are waited for. One that is stuck in the kernel may take longer."""

POLL_SECONDS = 0.005
"""How often a process that is about to exit is looked at."""


class Child(NamedTuple):
    """A process that a guard started, and the mark that its descendants inherit."""

    process: psutil.Popen
    mark: str


class Guard:
    """Starts children, and keeps a small process that kills them once its input closes.

    That happens at `close`, and when the owner exits or is killed. A thread in each child would
    not do: the child may be any program, or a function that hangs while it holds the GIL.
    """

    def __init__(self) -> None:
        self._variable = f"WALSH_EDA_{uuid.uuid4().hex.upper()}"
        reading, writing = os.pipe()
        self._lifeline = os.fdopen(writing, "wb", buffering=0)
        with os.fdopen(reading) as far_end:
            self._watcher = subprocess.Popen(
                [sys.executable, "-P", __file__, self._variable],
                stdin=far_end,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # so that it outlives a signal to the owner's whole group
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        atexit.register(self.close)
        if sys.platform != "win32":  # a fork of the owner must not keep the guard waiting
            os.register_at_fork(after_in_child=self._lifeline.close)

    def start(self, words: Sequence[str], env: Mapping[str, str], **options: Any) -> Child:
        """Start a child, with `env` added to its environment. The options are those of `Popen`."""
        mark = uuid.uuid4().hex
        process = psutil.Popen(words, env={**os.environ, **env, self._variable: mark}, **options)
        # The child may be gone already, and a guard that was killed must not end the run.
        with suppress(psutil.NoSuchProcess, BrokenPipeError):
            self._lifeline.write(f"{process.pid} {process.create_time()}\n".encode())
        return Child(process, mark)

    def kill(self, *children: Child) -> None:
        """End these children and all that they started, and wait until they are gone."""
        marks = {child.mark for child in children}
        _kill([child.process for child in children], lambda env: env.get(self._variable) in marks)
        for child in children:
            child.process.poll()  # reaped only now, since its pid names its session

    def close(self) -> None:
        """End whatever is left."""
        atexit.unregister(self.close)
        self._lifeline.close()
        self._watcher.wait()


def shared_guard() -> Guard:
    """The guard that lasts as long as this process."""
    return _guard_of(os.getpid())


@cache
def _guard_of(pid: int) -> Guard:
    return Guard()


def has_exited(process: psutil.Process) -> bool:
    """Whether a process is dead. Unlike `Popen.poll`, this does not free its pid."""
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def wait_for_exit(processes: Iterable[psutil.Process], seconds: float) -> None:
    """Wait until the processes are dead, or for so many seconds."""
    deadline = time.monotonic() + seconds
    for process in processes:
        while not has_exited(process) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)


def _kill(children: list[psutil.Process], marked: Callable[[dict[str, str]], bool]) -> None:
    """All are stopped before any is killed, so that none can start another unseen."""
    stopped: set[psutil.Process] = set()
    killed = []
    try:
        while found := _ours(children, marked) - stopped:
            stopped |= found
            for process in found:
                with suppress(psutil.Error):
                    process.suspend()
    finally:
        for process in stopped:
            with suppress(psutil.Error):
                process.kill()
                killed.append(process)
    wait_for_exit(killed, EXIT_SECONDS)


def _ours(
    children: list[psutil.Process], marked: Callable[[dict[str, str]], bool]
) -> set[psutil.Process]:
    roots, leaders = list(children), {child.pid: child for child in children}
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            leader = None if sys.platform == "win32" else leaders.get(os.getsid(pid))
            if (leader and leader.is_running()) or marked(process.environ()):
                roots.append(process)
    ours: set[psutil.Process] = set()
    for root in roots:
        if root not in ours and not has_exited(root):
            with suppress(psutil.Error):
                ours.update([root, *root.children(recursive=True)])
    return ours


def _watch(variable: str) -> None:
    """Note each child that the owner reports, and kill what is left when it reports no more."""
    children: list[psutil.Process] = []
    for pid, created in map(str.split, sys.stdin):
        children = [child for child in children if child.is_running()]
        with suppress(psutil.Error):
            if (child := psutil.Process(int(pid))).create_time() == float(created):
                children.append(child)
    _kill(children, lambda env: variable in env)


if __name__ == "__main__":
    _watch(sys.argv[1])
