"""The sizes past which a job is refused before any evaluation, and the checks of such numbers."""

from numbers import Integral, Real

MAX_VARIABLES = 100_000
"""The longest string of bits."""

MAX_SUBSET = 20
"""The most variables in one subset Walsh transform, which takes 2^k evaluations a sample."""

MAX_WORKERS = 512
"""The most processes that a run starts. More belong on a cluster, behind `executor`."""

MAX_BATCH_SIZE = 10_000
"""The most points that are evaluated at once."""

MAX_ARCHIVE_BYTES = 16 * 2**30
"""The most memory that a run's evaluations may take."""


def most_evaluations(n: int) -> int:
    """How many evaluations of n bits fit in the archive."""
    copies, bookkeeping = 3, 250  # a key, a packed row and room to grow; Python's own bytes
    return MAX_ARCHIVE_BYTES // (copies * ((n + 7) // 8) + bookkeeping)


def default_budget(n: int) -> int:
    """Where a run without a budget ends if its model never settles."""
    return min(10_000 + 200 * n, most_evaluations(n))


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
