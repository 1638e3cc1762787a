"""Dictionaries of results that answer to a variable's name as well as to its number."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

from eda.space.space import Space

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class ByVariables(dict[K, V]):
    """A dict of variables, or of tuples of them, that takes any order, names or numbers."""

    def __init__(self, space: Space, items: Iterable[tuple[K, V]]) -> None:
        super().__init__(items)
        self._space = space

    def __missing__(self, key: object) -> V:
        with suppress(TypeError, ValueError):
            several = isinstance(key, tuple)
            numbers = sorted(map(self._space.index, key if isinstance(key, tuple) else [key]))
            for spelt in (tuple(numbers), tuple(self._space.labels[i] for i in numbers)):
                stored: Any = spelt if several else spelt[0]
                if super().__contains__(stored):
                    return self[stored]
        raise KeyError(key)

    def __contains__(self, key: Any) -> bool:
        return self.get(key) is not None

    def get(self, key: Any, default: Any = None) -> Any:
        """The entry for these variables, or the default."""
        try:
            return self[key]
        except KeyError:
            return default
