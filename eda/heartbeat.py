"""How a long computation lets the run around it show signs of work and keep its time limit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[], None] | None] = ContextVar("listener", default=None)


class OutOfTimeError(BaseException):
    """The run's time is up. Like Ctrl-C, this passes a learner's `except Exception`."""


def beat() -> None:
    """Call this a few times a second in a long loop. Inside a run it may raise OutOfTimeError."""
    if listener := _listener.get():
        listener()


@contextmanager
def listening(listener: Callable[[], None]) -> Iterator[None]:
    """Pass each beat within the block on to a listener."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
