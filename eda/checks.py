"""The checks of arguments and stored fields that several parts share."""

import secrets
from collections import Counter
from collections.abc import Iterable
from numbers import Integral, Real

from eda.limits import MAX_VARIABLES

SEED_BITS = 32
"""A drawn seed is short enough to type again."""


def whole_number(name: str, value: object, *, least: int = 1, most: int | None = None) -> int:
    """Check an argument that counts something. A whole float such as 1e4 is accepted."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    number = int(value)
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number:,}")
    if most is not None and number > most:
        raise ValueError(f"{name} is {number:,}, past the limit of {most:,}")
    return number


def seconds(name: str, value: object) -> float:
    """Check an argument that is a length of time."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number of seconds, not {value!r}")
    if not float(value) > 0:
        raise ValueError(f"{name} must be more than 0 seconds, not {value}")
    return float(value)


def check_n(n: object) -> int:
    """Check a number of variables."""
    return whole_number("n, the number of bits,", n, most=MAX_VARIABLES)


def seed_or_drawn(seed: object) -> int:
    """Check a seed, or draw one for None."""
    return secrets.randbits(SEED_BITS) if seed is None else whole_number("seed", seed, least=0)


def as_names(names: Iterable[object] | None, n: int) -> tuple[str, ...] | None:
    """One distinct name for each variable."""
    if names is None:
        return None
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise TypeError(f"names must be a list with one name a variable, not {names!r}")
    texts = tuple(map(str, names))
    if len(texts) != n:
        raise ValueError(f"there are {len(texts)} names for {n} variables")
    [(commonest, count)] = Counter(texts).most_common(1)
    if count > 1:
        raise ValueError(f"names must differ, but {commonest!r} is given {count} times")
    return texts


class NewerFormatError(ValueError):
    """A stored file is sound, but only a later release can read it."""


def check_version(version: int, newest: int) -> None:
    """Refuse a stored file that a later release wrote."""
    if version > newest:
        raise NewerFormatError(
            f"it is of format version {version}, and this walsh-eda reads versions up to "
            f"{newest}; upgrade walsh-eda"
        )
