"""Telling a function that is down from one that fails at some points."""

from eda.evaluation.driver import Request

SUSPICIOUS_STREAK = 32
"""Failures in a row. If half of all points fail, chance gives this once in 4 billion tries."""


class Streak:
    """The failures since the last success, in the order in which the jobs started.

    That is not the order in which they end, because a failure is often the quicker.
    """

    def __init__(self) -> None:
        self.failures: dict[Request, int] = {}
        self._last_success = -1
        self._longest_ended = 0

    def note(self, request: Request, started: int, *, failed: bool) -> None:
        """Take the outcome of a request whose job was the `started`-th."""
        if started <= self._last_success:
            return
        if failed:
            self.failures[request] = started
            return
        self._last_success = started
        if self.failures:
            later = {each: start for each, start in self.failures.items() if start > started}
            self._longest_ended = max(self._longest_ended, len(self.failures) - len(later))
            self.failures = later

    def is_suspicious(self, *, testable: bool) -> bool:
        """Whether the streak is too long for chance, and twice any that ended by itself.

        Unless it can be tested, at a point that is known to work, it must be twice as long again.
        """
        least = max(SUSPICIOUS_STREAK, 2 * self._longest_ended)
        return len(self.failures) >= (least if testable else 2 * least)
