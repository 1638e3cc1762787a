"""Digests that change when a user's problem or learner does, and are the same in every process."""

import hashlib
import inspect
import pickle
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import NamedTuple

from problems.user_code import forget

DIGITS = 16
"""The hexadecimal digits kept. A digest guards against accidents, not forgery."""

_pinned: dict[Path, str] = {}
"""The digest of each Python file as this process runs it."""


class SourceFile(NamedTuple):
    """A user's file as it was when the comparison began."""

    path: Path
    digest: str

    def pin(self) -> None:
        """Make sure that loading the file gives this version, in a worker that has run another."""
        if _pinned.get(self.path) == self.digest:
            return
        if of_file(self.path) != self.digest:
            raise ValueError(f"{self.path} is no longer as it was when the comparison began")
        if self.path.suffix == ".py":  # a data file is read anew each time
            forget(self.path.resolve())
            _pinned[self.path] = self.digest


def of_file(path: Path) -> str:
    """The digest of a file's contents."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGITS]


def of_object(thing: object) -> str:
    """The digest of a function's or object's code and data. One with no pickle has only a name."""
    stream = BytesIO()
    with suppress(Exception):  # pickling runs the user's code, which may raise anything
        _Describer(stream, {"__main__", getattr(thing, "__module__", "__main__")}).dump(thing)
    return hashlib.sha256(stream.getvalue()).hexdigest()[:DIGITS]


class _Describer(pickle.Pickler):
    """Walks an object as pickle does, but looks inside the functions of the given modules.

    The stream is only ever hashed.
    """

    def __init__(self, stream: BytesIO, modules: set[str]) -> None:
        super().__init__(stream, protocol=5)
        self._modules = modules
        self._seen: set[FunctionType | type] = set()

    def persistent_id(self, thing: object) -> list[object] | None:
        if isinstance(thing, ModuleType):
            return [thing.__name__]
        if isinstance(thing, set | frozenset):
            return [*sorted(thing, key=repr)]  # a set's order varies by process
        if isinstance(thing, CodeType):
            return [thing.co_code, thing.co_consts, thing.co_names]
        if isinstance(thing, FunctionType | type):
            return [thing.__qualname__, *self._contents(thing)]
        return None

    def _contents(self, thing: FunctionType | type) -> list[object]:
        if thing in self._seen or thing.__module__ not in self._modules:
            return []
        self._seen.add(thing)
        if isinstance(thing, type):
            members = [v for k, v in vars(thing).items() if _is_written(k, v)]
            return [thing.__bases__, members]
        used = {name: thing.__globals__.get(name) for name in _names(thing.__code__)}
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, used, cells]


def _names(code: CodeType) -> list[str]:
    """The names that some code may look up, also in its comprehensions and inner functions."""
    inner = [name for c in code.co_consts if isinstance(c, CodeType) for name in _names(c)]
    return [*code.co_names, *inner]


def _is_written(name: str, member: object) -> bool:
    """Whether a class's member is a method or a plain value, and not Python's own bookkeeping."""
    plain = isinstance(member, int | float | str | tuple | list | dict)
    return inspect.isfunction(member) or (plain and not name.startswith("_"))
