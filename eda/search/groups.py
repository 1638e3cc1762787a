"""Choosing how many variables to test at once, where most tests find nothing."""

from math import log

MEMORY = 0.75
"""With each variable that matters, the evidence before it counts for this much."""


class GroupSize:
    """Group testing: a group is as large as leaves an even chance that nothing in it matters."""

    def __init__(self) -> None:
        self._hits = self._tested = 1.0

    def __call__(self) -> int:
        """The size of the next group."""
        return max(1, int(log(2) * self._tested / self._hits))

    def note(self, count: int, *, hit: bool) -> None:
        """Record that so many variables did not matter, or that one did."""
        self._tested += count
        if hit:
            self._hits, self._tested = MEMORY * self._hits + 1, MEMORY * self._tested
