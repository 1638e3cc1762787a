"""Loading `file.py:name`, here or in a worker process."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Any

import cloudpickle

from eda.space.space import Point, Space
from problems.problem import Problem

MODULE_PREFIX = "walsh_eda_user_"
"""A user's file gets a module name of its own, so that it may be called problems.py."""

COMMON_NAMES = ("problems", "runners")
"""Our packages whose names a neighbour of the user's file may well have."""

_modules: dict[Path, ModuleType] = {}


def is_user_code(spec: str) -> bool:
    """Whether a spec has the form `file.py:name`, or is a Python file alone."""
    return ".py:" in spec or spec.endswith(".py")


def load_object(spec: str) -> Any:
    """The function, class or other object that `file.py:name` names. A file is run only once."""
    path, name = _locate(spec)
    if path not in _modules:
        _modules[path] = _run_file(path)
    module = _modules[path]
    if not hasattr(module, name):
        own = [
            key
            for key, value in vars(module).items()
            if isinstance(value, Problem) or getattr(value, "__module__", "") == module.__name__
        ]
        cause = f"{path.name} has no {name!r}" if name else f"write {path.name}:NAME"
        raise ValueError(f"{cause}; it defines {', '.join(own) or 'no function or class'}")
    return getattr(module, name)


def forget(path: Path) -> None:
    """Have a file run again when it is next loaded, as it should after an edit."""
    _modules.pop(path.resolve(), None)


@dataclass(frozen=True)
class FileFunction:
    """A user's function that travels to a worker as its address, and is loaded again there."""

    spec: str

    @cached_property
    def _function(self) -> Any:
        return load_object(self.spec)

    def __call__(self, x: Point) -> Any:
        return self._function(x)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return FileFunction, (self.spec,)


def user_problem(spec: str, n: int | None, space: Space | None = None) -> Problem:
    """What `file.py:name` names: a function of n bits or on a space, or a whole `Problem`."""
    found = load_object(spec)
    path, name = _locate(spec)
    function = FileFunction(f"{path}:{name}")
    if isinstance(found, Problem):
        return replace(found, function=function)
    if not callable(found):
        raise TypeError(f"{spec} is of type {type(found).__name__}, not a function or a Problem")
    return bare_problem(f"{path.name}:{name}", function, n, space)


def bare_problem(
    name: str, function: Callable[[Any], float], n: int | None, space: Space | None
) -> Problem:
    """The problem of a function that does not say what variables it has."""
    if space is not None:
        return Problem(name, space.n, function, names=space.names, space=space)
    if n is None:
        raise ValueError(
            f"say how many bits {name} takes, as in --n 40, or list its variables with --space"
        )
    return Problem(name, n, function)


def users_part(trace: TracebackType | None) -> TracebackType | None:
    """A traceback from where it first enters a user's code, if it does."""
    while trace and not trace.tb_frame.f_globals.get("__name__", "").startswith(MODULE_PREFIX):
        if trace.tb_frame.f_code is FileFunction.__call__.__code__:
            return trace.tb_next
        trace = trace.tb_next
    return trace


def _locate(spec: str) -> tuple[Path, str]:
    stem, _, name = (f"{spec}:" if spec.endswith(".py") else spec).rpartition(".py:")
    path = Path(f"{stem}.py").expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {path}")
    return path.resolve(), name


def _run_file(path: Path) -> ModuleType:
    name = MODULE_PREFIX + sha256(bytes(path)).hexdigest()[:12]
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    cloudpickle.register_pickle_by_value(module)  # no other process could import it by that name
    sys.meta_path.append(_Neighbours(path.parent))
    with _neighbours_first(path):
        # Not imported, since cached bytecode can miss an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


@contextmanager
def _neighbours_first(path: Path) -> Iterator[None]:
    """Resolve imports as `python file.py` would, but only meanwhile.

    Workers inherit sys.path, where a lasting entry would let a problems.py hide our package.
    """
    folder = path.parent
    clashes = [file.stem for file in folder.glob("*.py") if file != path and _is_hidden(file)]
    hiding = {name: sys.modules.pop(name) for name in clashes}
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        sys.modules.update(hiding)


def _is_hidden(neighbour: Path) -> bool:
    """Whether a package of ours, or another user file's neighbour, has taken a file's name."""
    taken_by = getattr(sys.modules.get(neighbour.stem), "__file__", None)
    if taken_by is None or Path(taken_by) == neighbour:
        return False
    return neighbour.stem in COMMON_NAMES or _Neighbours(Path(taken_by).parent) in sys.meta_path


@dataclass(frozen=True)
class _Neighbours:
    """Finds the neighbours that a user's function imports only when it is called."""

    folder: Path

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return None if path else PathFinder.find_spec(name, [str(self.folder)])
